// The words by which code hands a model a type or a tool: the adapters' `[api]` tables, and the
// keys of the providers' own requests, which every vendor's SDK and plain HTTP share.

import { matchesGlob } from "../globs.mjs";
import { bare, fileOf, isAssignment, nameOf, remembered, ts } from "../source/syntax.mjs";

const SENDS_A_BODY = [
  ...["create", "parse", "stream", "runTools", "toolRunner", "chat", "complete", "fetch", "post"],
  ...[
    "generateContent",
    "generateContentStream",
    "getGenerativeModel",
    "startChat",
    "ConverseCommand",
    "ConverseStreamCommand",
  ],
];
const BODY_KEYS = {
  output: [
    ...[
      "response_format",
      "responseFormat",
      "text.format",
      "format",
      "output_format",
      "output_config.format",
    ],
    ...[
      "config.responseSchema",
      "config.responseJsonSchema",
      "generationConfig.responseSchema",
      "generationConfig.responseJsonSchema",
      "outputConfig.textFormat",
    ],
  ],
  tool: ["tools", "functions", "config.tools", "toolConfig.tools"],
};
// The helpers that make a format or a tool, in the vendors' SDKs that have no adapter.
const VENDORS_WRAPPERS = /^(beta)?((zod|jsonSchema)OutputFormat|ZodTool)$|^betaTool$/i;
/** A request's body has one of these, and a database's `create` has none. */
export const SIGNS_OF_A_BODY = ["model", "modelId", "messages", "contents"];

export class Apis {
  #apis;
  #spellings;
  #flow;
  #code;

  /** `apis` is by the adapter's name. `dependencies` gives the packages that a file may import. */
  constructor(apis, flow, dependencies) {
    this.#apis = Object.entries(apis);
    this.#spellings = this.#apis.flatMap(([framework, api]) =>
      ["output", "tool"].flatMap((slot) =>
        api[slot].map((each) => ({ framework, api, slot, ...parsed(each) })),
      ),
    );
    this.#flow = flow;
    this.#code = flow.code;
    this.dependencies = dependencies;
  }

  /** One list of an `[api]` table, from all the adapters. */
  pooled(key) {
    return this.#apis.flatMap(([, api]) => api[key]);
  }

  /**
   * The ways in which a call may take a type or a tool: `{ slot, index, path, frameworks }`.
   * `base` is the package's class, where the call makes one of the project's that extends it.
   */
  spellingsOf(call, base) {
    const { name, specifier } = base ? this.#named(base) : this.#origin(call);
    const found = [];
    for (const { framework, api, ...spelling } of this.#spellings.filter(
      (each) => each.callee === name,
    )) {
      if (this.#mayBeOf(api, specifier, call)) found.push({ ...spelling, frameworks: [framework] });
    }
    for (const [slot, keys] of SENDS_A_BODY.includes(name) ? Object.entries(BODY_KEYS) : []) {
      found.push(
        ...keys.map((key) => ({
          slot,
          path: key.split("."),
          frameworks: this.#sdksIn(call),
          isABody: true,
        })),
      );
    }
    return found;
  }

  /** The framework whose call this is, if one of its lists under `key` has the call's name. */
  #frameworkWith(key, call) {
    const { name, specifier, owner } = this.#origin(call);
    const names = [name, `${owner}.${name}`];
    const fitting = ([, api]) =>
      api[key].some((each) => names.includes(each)) && this.#imports(api, specifier);
    return specifier && this.#apis.find(fitting)?.[0];
  }

  /** Whether a call makes a tool or a format of what it is given. */
  isAWrapper(call) {
    const { name, specifier } = this.#origin(call);
    return Boolean(
      this.#frameworkWith("wrappers", call) || (specifier && VENDORS_WRAPPERS.test(name)),
    );
  }

  /** The framework that a call or an assignment sets up for the whole program, if it does. */
  setUpBy(node) {
    if (!isAssignment(node)) return this.#frameworkWith("set_up", node);
    return this.#apis.find(([, api]) => api.set_up.includes(nameOf(node.left)))?.[0];
  }

  /** The name of what is called, and its package where an import shows that. */
  #origin = remembered((call) => {
    const isImported = (node) => ts.isIdentifier(node) && this.#code.meaningOf(node).specifier;
    const written = bare(call.expression);
    // A variable may hold a package's function under another name.
    const aliased = ts.isPropertyAccessExpression(written)
      ? undefined
      : this.#flow.calleesOf(call).find(isImported);
    return this.#named(aliased ?? written);
  });

  #named(callee) {
    const first = ts.isPropertyAccessExpression(callee) ? callee.expression : callee;
    const { specifier, name } = ts.isIdentifier(first) ? this.#code.meaningOf(first) : {};
    if (first !== callee) return { name: nameOf(callee), owner: name, specifier };
    return {
      name: specifier && !["default", "*"].includes(name) ? name : callee.text,
      specifier,
    };
  }

  /** The adapters whose calls take a request's body, and whose package the call's file imports. */
  #sdksIn(call) {
    const isImported = (api) =>
      this.#code.specifiersIn(fileOf(call)).some((each) => this.#imports(api, each));
    return this.#apis
      .filter(([, api]) => api.output.length === 0 && isImported(api))
      .map(([name]) => name);
  }

  #mayBeOf(api, specifier, call) {
    if (specifier) return this.#imports(api, specifier);
    const near = [...this.#code.specifiersIn(fileOf(call)), ...this.dependencies(fileOf(call))];
    return near.some((each) => this.#imports(api, each));
  }

  #imports(api, specifier) {
    return api.imports.some(
      (glob) => matchesGlob(specifier, glob) || matchesGlob(specifier, `${glob}/*`),
    );
  }
}

/** A spelling such as `call(0)`, `call(key=)`, or `call(1, key=)` for a key of one argument alone. */
function parsed(spelling) {
  const [, callee, index, key] = spelling.match(/^(\w+)\((\d+)?(?:, )?(?:(\w+)=)?\)$/) ?? [];
  return { callee, index: index && Number(index), path: key ? [key] : [] };
}
