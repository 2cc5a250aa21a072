// What `arena check` needs to know of this framework's objects.

/** The way to put a question to an agent. */
export function asker(made, prompt) {
  if (made.version?.startsWith?.("agent") || ("tools" in made && made.generate)) {
    return async () => (await made.generate({ prompt })).output;
  }
}

/** Undoes what an earlier module has chosen for all calls. */
export function reset() {
  delete globalThis.AI_SDK_DEFAULT_PROVIDER;
}
