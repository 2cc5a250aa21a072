// Sends each HTTP request to arena's provider. The `Host` header keeps the address that was meant.
// This only delivers requests. What keeps code from other hosts is the system's confinement.

import http2 from "node:http2";
import net from "node:net";
import tls from "node:tls";

import { matchesGlob } from "../globs.mjs";
import { STACK_HEADER, callers, followCallers } from "./callers.mjs";
import { observeRequests } from "./requests.mjs";

const WEB_PORTS = [80, 443, 11434]; // the last is Ollama's

export class Redirect {
  requestsLeft = Infinity;
  underWay = new Set();
  #local;
  #roots;
  #hosts;

  /** `hosts` are globs for the models' hosts of the user's own. */
  constructor({ port, root, original, hosts }) {
    this.#local = { host: "127.0.0.1", port };
    this.#roots = [root, original];
    this.#hosts = new Set(hosts);
  }

  install() {
    this.#patchSockets();
    const { connect } = http2;
    const options = { createConnection: () => net.connect(this.#local) };
    http2.connect = (authority, ...rest) =>
      connect(
        authority,
        options,
        rest.find((each) => typeof each === "function"),
      );
    followCallers();
    observeRequests((host) => this.#watch(host));
  }

  #watch(host) {
    this.requestsLeft -= 1;
    if (this.requestsLeft < 0) return undefined; // an error could be caught, and the loop go on
    if (host) this.#hosts.add(host);
    const request = {};
    this.underWay.add(request);
    return {
      headers: { [STACK_HEADER]: callers(this.#roots) },
      done: () => this.underWay.delete(request),
    };
  }

  #isWeb(options) {
    const { host = "localhost", port } = options ?? {};
    const isListed = (name) => [...this.#hosts].some((glob) => matchesGlob(name, glob));
    return (
      Boolean(port) &&
      (WEB_PORTS.includes(Number(port)) || isListed(`${host}:${port}`) || isListed(host))
    );
  }

  #patchSockets() {
    const redirect = this;
    const { connect } = net.Socket.prototype;
    net.Socket.prototype.connect = function (...given) {
      const [options, listener] = given.flat();
      if (!redirect.#isWeb(options)) return connect.apply(this, given);
      return connect.call(this, redirect.#local, listener);
    };
    const connectSecurely = tls.connect;
    tls.connect = (...given) => {
      if (!this.#isWeb(given[0])) return connectSecurely(...given);
      const socket = net.connect(this.#local, () => socket.emit("secureConnect"));
      if (typeof given.at(-1) === "function") socket.once("secureConnect", given.at(-1));
      return Object.assign(socket, { authorized: true });
    };
  }
}
