// Keeps a worker on this machine, as arena/worker/loopback.py does.

import dgram from "node:dgram";
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";

export function isLocal(host) {
  return /^(localhost|::1|127(\.\d+){3})$/.test(host);
}

/** Returns a list that gains each host that is refused from now on. */
export function allowNothingElse(allowed = isLocal) {
  const blocked = [];

  function guard(owner, name, hostOf, fail) {
    const original = owner[name];
    owner[name] = function (...given) {
      const host = hostOf(given);
      if (!host || allowed(host)) return original.apply(this, given);
      blocked.push(host);
      const error = new Error(`arena's workers talk to loopback only, not ${host}`);
      if (fail) return fail(this, error);
      throw error;
    };
  }

  const named = (given) => given.slice(1).find((each) => typeof each === "string");
  const peer = (given) => given.flat()[0]?.host ?? named(given);
  guard(Socket.prototype, "connect", peer, (socket, error) => socket.destroy(error));
  guard(dgram.Socket.prototype, "connect", named);
  guard(dgram.Socket.prototype, "send", named);
  guard(dns, "lookup", ([host]) => host);
  guard(dns.promises, "lookup", ([host]) => host);
  syncBuiltinESMExports();
  return blocked;
}
