// Has each request of an audited application name the line that sent it, by way of NODE_OPTIONS.

import { STACK_HEADER, callers, followCallers } from "./callers.mjs";
import { observeRequests } from "./requests.mjs";

// `only` is arena's own host. It is given where a request may also reach a real one.
const { root, only } = Object.fromEntries(new URL(import.meta.url).searchParams);

followCallers();
observeRequests((host) => ({
  headers: only && host !== only ? {} : { [STACK_HEADER]: callers([root]) },
  done() {},
}));
