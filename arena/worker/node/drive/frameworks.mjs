// What the adapters know of their frameworks' objects, each in its `calls.mjs`.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(import.meta.url);

export class Frameworks {
  #hooks;

  /** `adapters` has each one's `folder`, by its name. */
  constructor(adapters) {
    const files = Object.entries(adapters).map(([name, { folder }]) => [
      name,
      join(folder, "calls.mjs"),
    ]);
    this.#hooks = new Map(
      files.filter(([, file]) => existsSync(file)).map(([name, file]) => [name, require(file)]),
    );
  }

  of(adapter) {
    return this.#hooks.get(adapter) ?? {};
  }

  /** The first answer that a hook of this name gives. */
  first(name, ...given) {
    for (const hooks of this.#hooks.values()) {
      const answer = hooks[name]?.(...given);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }
}
