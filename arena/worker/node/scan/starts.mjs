// Where the project's code can be started, so that it comes to a site.

import { relative, sep } from "node:path";

import { declarationOf } from "../source/codebase.mjs";
import { ownName } from "../source/flow.mjs";
import {
  ancestors,
  calleeName,
  consumerOf,
  fileOf,
  isCall,
  isFunction,
  lineOf,
  nameOf,
  nodesIn,
  ts,
  valueOf,
} from "../source/syntax.mjs";

const MOST_STARTS = 4; // of each kind
const SIGNS_OF_A_TOOL = ["description", "inputSchema", "parameters"];
const VENDORS_BODY = "run"; // in an SDK that has no adapter
const RUNS_AS_A_SCRIPT = /require\.main|import\.meta\.main|process\.argv\[1\]/;

/** A start is the node of a function, or of the statement that a module runs. */
export class Starts {
  #flow;
  #apis;
  #root;
  #toolBodies;

  /** `sources` are the files that may make a tool. */
  constructor(flow, apis, root, sources) {
    this.#flow = flow;
    this.#apis = apis;
    this.#root = root;
    const written = sources.flatMap((each) =>
      nodesIn(each).flatMap((node) => this.#bodiesIn(node)),
    );
    this.#toolBodies = new Set(
      written
        .flatMap((each) => flow.valuesOf(each))
        .map(({ node }) => node)
        .filter(isFunction),
    );
  }

  /** The outermost function that holds a node, or else its statement in the module. */
  holding(node) {
    const above = [node, ...ancestors(node)];
    return above.findLast(isFunction) ?? above.at(-2);
  }

  /** The closures between the start and the node, which only running the start can make. */
  inner(node) {
    return ancestors(node).filter(isFunction).reverse().slice(1);
  }

  /** The starts that use a variable of a module's or of an object's. */
  users(variable) {
    const isAMember = !ts.isVariableDeclaration(variable);
    if (!isAMember && ancestors(variable).some(isFunction)) return [];
    const name = nameOf(variable);
    const scopes = isAMember
      ? ancestors(variable).filter(ts.isClassLike)
      : this.#flow.code.sourcesWith(name);
    const words = scopes
      .flatMap((each) => nodesIn(each))
      .filter((each) => ts.isMemberName(each) && each.text === name);
    const uses = words.filter(
      (each) =>
        each.parent !== variable &&
        (isAMember || this.#flow.code.meaningOf(each).node === variable),
    );
    return this.#startsOf(uses.filter((each) => !ancestors(each).some(isAnImportOrExport))).slice(
      0,
      MOST_STARTS,
    );
  }

  /** The callers of these starts, and then theirs. */
  callers(starts) {
    const callersOf = (some) =>
      this.#startsOf(some.filter(isFunction).flatMap((each) => this.#flow.callsOf(each)));
    const near = callersOf(starts);
    const all = new Set([...near, ...callersOf(near)]);
    return [...all].filter((each) => !starts.includes(each)).slice(0, MOST_STARTS);
  }

  isInATool(node) {
    return [node, ...ancestors(node)].some((each) => this.#toolBodies.has(each));
  }

  /** The fields of `arena.project.sites.StartPoint`. */
  described(start) {
    const name = isFunction(start) ? ancestors(start).reduce(withItsHolder, labelOf(start)) : "";
    return {
      file: this.relative(fileOf(start)),
      line: lineOf(start),
      name,
      is_main: !name && RUNS_AS_A_SCRIPT.test(start.getText()),
      has_callers: Boolean(name) && (ancestors(start).some(isFunction) || this.#isCalled(start)),
    };
  }

  relative(file) {
    return relative(this.#root, file).replaceAll(sep, "/");
  }

  #startsOf(nodes) {
    return [
      ...new Set(nodes.filter((each) => !this.isInATool(each)).map((each) => this.holding(each))),
    ];
  }

  /** Whether code of the user's may get its result. A web route's goes straight out. */
  #isCalled(start) {
    const name = ownName(start);
    if (!name) return !start.parameters.some((each) => /^_?(req|request|c)$/.test(nameOf(each)));
    const isNamed = (each) =>
      ts.isMemberName(each) && each.text === name && !isAnImportOrExport(each.parent);
    const words = this.#flow.code
      .sourcesWith(name)
      .flatMap((each) => nodesIn(each).filter(isNamed));
    const isAVariable = ts.isFunctionDeclaration(start) || ts.isVariableDeclaration(start.parent);
    const isItsUse = (each) =>
      !isAVariable || this.#flow.valuesOf(each).some(({ node }) => node === start);
    return words.some((each) =>
      each.parent.name !== each ? isItsUse(each) : ts.isPropertyAccessExpression(each.parent),
    );
  }

  /** What may be a tool's body, if the node makes a tool. It may be a function's name. */
  #bodiesIn(node) {
    const isAWrapper = (each) => isCall(each) && this.#apis.isAWrapper(each);
    const under = (names, members) =>
      members.filter((each) => names.includes(nameOf(each))).map(valueOf);
    if (isAWrapper(node)) return [...(node.arguments ?? [])];
    if (ts.isClassLike(node)) return under(this.#apis.pooled("body_methods"), node.members);
    if (!ts.isObjectLiteralExpression(node)) return [];
    const bodies = this.#apis.pooled("body_attributes");
    if (isAWrapper(node.parent)) return under([...bodies, VENDORS_BODY], node.properties);
    return under(SIGNS_OF_A_TOOL, node.properties).length > 0 ? under(bodies, node.properties) : [];
  }
}

/** The variable or the member of `this` that keeps what a call gives, if one does. */
export function keeperOf(call) {
  const consumer = consumerOf(call);
  if (ts.isVariableDeclaration(consumer) || ts.isPropertyDeclaration(consumer)) return consumer;
  if (ts.isBinaryExpression(consumer))
    return ts.isIdentifier(consumer.left) ? declarationOf(consumer.left) : consumer.left;
  return undefined;
}

/** The last call of the chain that a call is in, as `.invoke()` is after the one that builds. */
export function endOfChain(call) {
  const consumer = consumerOf(call);
  if (ts.isPropertyAccessExpression(consumer) && isCall(consumer.parent))
    return endOfChain(consumer.parent);
  return isCall(consumer) && calleeName(consumer) === "pipe" ? endOfChain(consumer) : call;
}

function labelOf(node) {
  if (ts.isConstructorDeclaration(node)) return "constructor";
  const consumer = consumerOf(node);
  return (
    ownName(node) || (isCall(consumer) ? `<${calleeName(consumer) || "anonymous"}>` : "<anonymous>")
  );
}

function withItsHolder(name, node) {
  return isFunction(node) || ts.isClassLike(node) ? `${labelOf(node)}.${name}` : name;
}

function isAnImportOrExport(node) {
  return (
    ts.isImportSpecifier(node) ||
    ts.isImportDeclaration(node) ||
    ts.isExportSpecifier(node) ||
    ts.isExportAssignment(node)
  );
}
