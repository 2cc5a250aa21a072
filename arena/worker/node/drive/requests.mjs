// Tells an observer of each request that `fetch`, `http` or `http2` is about to send.

import http from "node:http";
import http2 from "node:http2";
import { syncBuiltinESMExports } from "node:module";

/**
 * `observe` is given the request's host. It returns the `headers` to add, and a function to call
 * when the request is `done`. If it returns nothing, the request stays unanswered for ever.
 */
export function observeRequests(observe) {
  observeFetch(observe);
  observeHttp(observe);
  observeHttp2(observe);
  syncBuiltinESMExports();
}

function observeFetch(observe) {
  const send = globalThis.fetch;
  globalThis.fetch = async function fetch(input, options) {
    const watch = observe(new URL(input?.url ?? input).host);
    if (!watch) return new Promise(() => {});
    const headers = new Headers(options?.headers ?? input?.headers);
    for (const [name, value] of Object.entries(watch.headers)) headers.set(name, value);
    return send(input, { ...options, headers }).finally(watch.done);
  };
}

function observeHttp(observe) {
  const { addRequest } = http.Agent.prototype;
  http.Agent.prototype.addRequest = function (request, ...rest) {
    const watch = observe(request.getHeader("host") ?? request.host);
    if (!watch) return;
    for (const each of request.headersSent ? [] : Object.entries(watch.headers))
      request.setHeader(...each);
    request.once("close", watch.done);
    addRequest.call(this, request, ...rest);
  };
}

function observeHttp2(observe) {
  const { connect } = http2;
  http2.connect = (authority, ...rest) => {
    const session = connect(authority, ...rest);
    const request = session.request.bind(session);
    session.request = (headers, options) => {
      const watch = observe(new URL(authority).host);
      if (!watch) return new http.OutgoingMessage();
      return request({ ...headers, ...watch.headers }, options).once("close", watch.done);
    };
    return session;
  };
}
