// What the code declared in a value that it hands over: each type or tool, and its schema.

import { createRequire } from "node:module";

import { HOLD_A_SCHEMA, HOLD_TOOLS, SIGNS_OF_A_SCHEMA } from "../holders.mjs";
import { isSchema } from "../schemas.mjs";
import { isAStandIn } from "./mark.mjs";

const DEEPEST = 6;

/**
 * A declared thing is `{ value, names, schema, isAList, making }`. Its schema is Zod's or JSON's.
 * `making` is the record of the wrapper that made it, and `error` is what any such wrapper raised.
 */
export class Declarations {
  makings = new WeakMap(); // by what a wrapper returned: `{ given, again, error }`
  #api;
  #holders;

  constructor(api) {
    this.#api = api;
    this.#holders = [...HOLD_A_SCHEMA, ...api.type_attributes];
  }

  in(value, slot) {
    if (isAStandIn(value)) return [{ value, names: [String(value)] }];
    if (slot === "tool") return isAnObject(value) ? this.#tools(value) : [];
    if (Array.isArray(value)) return value.flatMap((each) => this.in(each, slot));
    const found = this.#found(value);
    return found.schema || found.error ? [{ ...found, value }] : [];
  }

  /** The value with fewer tools, or with a trivial type in the same wrapping. `file` has its Zod. */
  swapped(value, slot, kept, file) {
    if (slot === "output") return this.#withATrivialType(value, file);
    const entries = Object.entries(value)
      .filter(([, each]) => each)
      .filter((_, index) => kept.includes(index));
    return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
  }

  #tools(tools) {
    if (typeof tools === "function") return [{ value: tools, names: [tools.name] }]; // which gives them later
    return Object.entries(tools).flatMap(([key, value]) => {
      if (!value) return [];
      if (isAStandIn(value)) return this.in(value, "tool");
      const held = HOLD_TOOLS.map((each) => value[each]).find(Boolean);
      if (held) return this.#tools(held);
      const found = this.#found(value);
      const names = Array.isArray(tools) ? found.names : [key, ...found.names];
      return [
        { ...found, value, names: names.length > 0 ? names : [String(value.type ?? "tool")] },
      ];
    });
  }

  #found(value, depth = 0) {
    if (!isAnObject(value) || isAStandIn(value) || depth > DEEPEST) return { names: [] };
    const making = this.makings.get(value);
    if (!making && isAWholeSchema(value)) return { names: [], schema: value };
    const key = this.#holders.find((each) => isAnObject(value[each]));
    const options = making?.given.find((each) => typeof each === "object");
    const inner = this.#found(making ? this.#unmade(options, value) : value[key], depth + 1);
    const named = making
      ? making.given
      : ["name", ...this.#api.name_attributes].map((each) => value[each]);
    return {
      ...inner,
      names: [...named.filter((each) => typeof each === "string"), ...inner.names],
      isAList: inner.isAList || (!making && key === "element"),
      making: making ?? inner.making,
      error: making?.error ?? inner.error,
    };
  }

  /** A wrapper may return the very object that it was given. */
  #unmade(options, made) {
    return options === made ? { ...options } : options;
  }

  #withATrivialType(value, file) {
    const making = this.makings.get(value);
    const swap = (each) => (isAnObject(each) ? this.#withATrivialType(each, file) : each);
    if (making)
      return making.again(
        making.given.map((each, index) => (index === 0 ? swap(this.#unmade(each, value)) : each)),
      );
    if (Array.isArray(value)) return value.slice(0, 1).map(swap);
    if (isSchema(value)) return trivialType(file);
    if (isAWholeSchema(value))
      return {
        type: "object",
        properties: { text: { type: "string" } },
        required: ["text"],
        additionalProperties: false,
      };
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [
        key,
        this.#holders.includes(key) ? swap(each) : each,
      ]),
    );
  }
}

/** A type that every framework and provider takes, in the Zod that a file has. */
export function trivialType(file) {
  const z = createRequire(file)("zod");
  return z.object({ text: z.string() });
}

function isAnObject(value) {
  return Object(value) === value;
}

function isAWholeSchema(value) {
  return isSchema(value) || SIGNS_OF_A_SCHEMA.some((key) => Object.hasOwn(value, key));
}
