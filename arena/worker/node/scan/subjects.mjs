// The types or tools in an expression that is handed to a model, as far as reading can tell.

import { HOLD_A_SCHEMA, HOLD_TOOLS, SIGNS_OF_A_SCHEMA } from "../holders.mjs";
import { partsOf } from "../source/flow.mjs";
import {
  bare,
  calleeName,
  isCall,
  isFunction,
  nameOf,
  nodesIn,
  rootOf,
  ts,
} from "../source/syntax.mjs";

const CONVERTERS = /^(zodTo\w*Schema|toJSONSchema|toJsonSchema)$/;
const SAYS_NOTHING = /^(output|response_?format|options|params|request|body|config)$/i; // as a schema's name
const MOST_MEMBERS_NAMED = 3;

/** A subject is a value of `Flow`'s, with `isKnown`, and the node of its `schema` if it has one. */
export class Subjects {
  #flow;
  #apis;
  #holders;

  constructor(flow, apis) {
    this.#flow = flow;
    this.#apis = apis;
    this.#holders = [...HOLD_A_SCHEMA, ...apis.pooled("type_attributes")];
  }

  in(expression, slot, above = []) {
    const values = this.#flow.valuesOf(expression).filter((each) => !above.includes(each.node));
    const found = values.flatMap((each) =>
      slot === "tool" ? this.#tools(each, expression, above) : this.#types(each),
    );
    return [...new Map(found.map((each) => [each.name, each])).values()];
  }

  #types(value, depth = 0) {
    const { node } = value;
    const inner = (nodes) => {
      const values =
        depth > 6 ? [] : nodes.flatMap((each) => this.#flow.valuesOf(each, value.name));
      return values.flatMap((each) => this.#types(each, depth + 1));
    };
    if (isNothing(node)) return [];
    if (isCall(node) && (this.#apis.isAWrapper(node) || CONVERTERS.test(calleeName(node)))) {
      return inner(node.arguments?.filter((each) => !isFunction(each)).slice(0, 1) ?? []);
    }
    if (ts.isArrayLiteralExpression(node)) return inner([...node.elements]);
    const isAnObject = ts.isObjectLiteralExpression(node);
    if (isAnObject && !SIGNS_OF_A_SCHEMA.some((key) => this.#has(node, key))) {
      return inner(this.#holders.flatMap((key) => this.#flow.writtenIn(node, key)));
    }
    const isKnown = isAnObject || this.#isZod(node);
    const name =
      isKnown && (this.#holders.includes(value.name) || SAYS_NOTHING.test(value.name))
        ? ""
        : value.name;
    return [{ ...value, name: name || this.#byItsMembers(node), isKnown, schema: node }];
  }

  /** The tools of a list or a table of them. */
  #tools(value, written, above) {
    const { node } = value;
    if (isNothing(node)) return [];
    const parts = partsOf(node);
    // One that starts empty is filled as the code runs.
    if (!parts || (parts.length === 0 && ts.isIdentifier(bare(written)))) return [unknown(value)];
    return parts.flatMap((part) => {
      if (part.spreads) return this.in(part.value, "tool", [...above, node]);
      return this.#flow.valuesOf(part.value).flatMap((each) => this.#tool(each, part.key));
    });
  }

  #tool(value, key) {
    const { node } = value;
    if (isNothing(node)) return [];
    const given = isCall(node) && this.#apis.isAWrapper(node) ? (node.arguments ?? []) : [node];
    const options = given
      .flatMap((each) => this.#flow.valuesOf(each))
      .find((each) => ts.isObjectLiteralExpression(each.node));
    if (!options) return [unknown({ ...value, name: key || value.name })];
    const held = HOLD_TOOLS.flatMap((each) => this.#flow.writtenIn(options.node, each));
    if (held.length > 0) return held.flatMap((each) => this.in(each, "tool"));
    const [type] = this.#types(options);
    const name = key || this.#nameIn(options) || value.name;
    if (!type && !isCall(node)) return []; // the provider hosts it, or it takes no arguments
    return [{ ...value, name: name || "tool", isKnown: Boolean(name), schema: type?.schema }];
  }

  #nameIn(options) {
    const holders = [
      options,
      ...this.#holders.flatMap((key) => this.#flow.membersOf(options, key)),
    ];
    const keys = ["name", ...this.#apis.pooled("name_attributes")];
    const names = holders.flatMap((holder) =>
      keys.flatMap((key) => this.#flow.membersOf(holder, key)),
    );
    return names.find((each) => ts.isStringLiteralLike(each.node))?.node.text;
  }

  /** A name such as `{reply, tags}`, for a schema that has none. */
  #byItsMembers(node) {
    const [properties] = this.#flow.writtenIn(node, "properties");
    const shape = nodesIn(properties ?? node).find(ts.isObjectLiteralExpression);
    const names = shape?.properties.map(nameOf).filter(Boolean) ?? [];
    if (names.length === 0) return shortText(node);
    const more = names.length > MOST_MEMBERS_NAMED ? ["…"] : [];
    return `{${[...names.slice(0, MOST_MEMBERS_NAMED), ...more].join(", ")}}`;
  }

  #isZod(node, depth = 0) {
    const root = rootOf(node);
    if (!isCall(node) || !ts.isIdentifier(root) || depth > 6) return false;
    if (/^zod\b/.test(this.#flow.code.meaningOf(root).specifier)) return true;
    return this.#flow.valuesOf(root).some((each) => this.#isZod(each.node, depth + 1));
  }

  #has(object, key) {
    return this.#flow.writtenIn(object, key).length > 0;
  }
}

function isNothing(node) {
  const isAConstant = ["undefined", "null", "true", "false"].includes(node.getText());
  return isAConstant || ts.isLiteralExpression(node) || ts.isTemplateExpression(node);
}

function unknown(value) {
  return { ...value, name: value.name || shortText(value.node), isKnown: false };
}

function shortText(node) {
  return isCall(node) ? `${calleeName(node)}()` : node.getText().replace(/\s+/g, " ").slice(0, 40);
}
