// Follows an expression to what it may be, through variables, imports, members and own functions.

import { declarationOf } from "./codebase.mjs";
import {
  ancestors,
  bare,
  calleeName,
  callsIn,
  consumerOf,
  hasModifier,
  isAssignment,
  isCall,
  isFunction,
  nameOf,
  nodesIn,
  remembered,
  ts,
  valueOf,
} from "./syntax.mjs";

const DEEPEST = 24;
const ADDS = ["push", "unshift", "assign"];
const { QuestionQuestionToken, BarBarToken, AmpersandAmpersandToken } = ts.SyntaxKind;
const { ExtendsKeyword, SuperKeyword, ThisKeyword } = ts.SyntaxKind;

/**
 * A value is `{ node, name, path }`. The node is as far as it could be followed, and `name` is the
 * last variable on the way. Where the node is a parameter, `path` has the members taken from it.
 */
export class Flow {
  #depth = 0;

  constructor(code) {
    this.code = code;
  }

  valuesOf(node, name = "") {
    if (this.#depth > DEEPEST) return [];
    this.#depth += 1;
    try {
      return this.#stepFrom(bare(node), name) ?? [{ node: bare(node), name, path: [] }];
    } finally {
      this.#depth -= 1;
    }
  }

  /** The values of one member of a value. With no `key`, those of all its members. */
  membersOf(value, key) {
    const inAClass = this.#classesOf(value).flatMap((each) => this.#inAClass(each, key));
    if (inAClass.length > 0) return inAClass;
    if (ts.isParameter(value.node))
      return [{ ...value, name: key ?? value.name, path: [...value.path, key] }];
    if (ts.isSourceFile(value.node))
      return this.#meant(this.code.exportOf(value.node, key), key) ?? [];
    return this.writtenIn(value.node, key).flatMap((each) => this.valuesOf(each, key));
  }

  /** The expressions that an object or a list is written with for a key, in what it spreads too. */
  writtenIn(node, key, above = []) {
    if (above.includes(node)) return [];
    return (partsOf(node) ?? []).flatMap((part) => {
      if (!part.spreads) return key === undefined || part.key === key ? [part.value] : [];
      return this.valuesOf(part.value).flatMap((each) =>
        this.writtenIn(each.node, key, [...above, node]),
      );
    });
  }

  /** The project's own functions that a call may run. */
  calledBy(call) {
    return this.calleesOf(call)
      .map((each) => each.members?.find(ts.isConstructorDeclaration) ?? each)
      .filter(isFunction);
  }

  /** What a call may call. A wrapper that traces or caches a function is taken to call it. */
  calleesOf(call) {
    const unwrapped = ({ node }) =>
      ts.isCallExpression(node)
        ? node.arguments.slice(0, 1).flatMap((each) => this.valuesOf(each))
        : [{ node }];
    return this.valuesOf(call.expression)
      .flatMap(unwrapped)
      .map((each) => each.node);
  }

  /** What `new` comes to in a class that extends a package's: that `base`, and what it is `given`. */
  inheritedBy(call, made = call.expression, given = call.arguments, depth = 0) {
    const own = this.valuesOf(made).find((each) => ts.isClassLike(each.node))?.node;
    if (!own) return depth > 0 ? { base: made, given } : undefined;
    const base = own.heritageClauses?.find((each) => each.token === ExtendsKeyword)?.types[0];
    if (!base || depth > DEEPEST) return undefined;
    const isSuper = (each) => isCall(each) && each.expression.kind === SuperKeyword;
    const passed = own.members
      .filter(ts.isConstructorDeclaration)
      .flatMap((each) => nodesIn(each))
      .find(isSuper);
    return this.inheritedBy(call, base.expression, passed?.arguments ?? given, depth + 1);
  }

  /** The calls of one of the project's functions. */
  callsOf(target) {
    const name = ownName(ts.isConstructorDeclaration(target) ? target.parent : target);
    const wrappings = this.#callsNear(name).filter(
      (call) => call.arguments?.[0]?.getText() === name,
    );
    const names = [name, ...[...wrappings, target.parent].filter(isCall).map(ownName)];
    const aliases = this.code.aliasesOf(name, target.getSourceFile());
    const named = [...new Set([...names, ...aliases])].flatMap((each) =>
      this.#callsNear(each).filter((call) => calleeName(call) === each),
    );
    return named.filter((call) => this.calledBy(call).includes(target));
  }

  /** What is assigned to a variable, or to a member of `this`, anywhere in a scope. */
  assignedIn(scope, target) {
    const own = nodesIn(scope).filter(
      (each) => isAssignment(each) && each.left.getText() === target,
    );
    return own.map((each) => each.right);
  }

  /** All calls in the files that have a name. */
  #callsNear(name) {
    return name ? this.code.sourcesWith(name).flatMap(callsIn) : [];
  }

  #stepFrom(node, name) {
    const all = (nodes, called = name) => nodes.flatMap((each) => this.valuesOf(each, called));
    const operator = node.operatorToken?.kind;
    if (ts.isIdentifier(node)) return this.#meant(this.code.meaningOf(node), node.text);
    if (ts.isConditionalExpression(node)) return all([node.whenTrue, node.whenFalse]);
    if (operator === QuestionQuestionToken || operator === BarBarToken)
      return all([node.left, node.right]);
    if (operator === AmpersandAmpersandToken) return all([node.right]);
    if (node.kind === ThisKeyword) return all(ancestors(node).filter(ts.isClassLike).slice(0, 1));
    if (ts.isAccessExpression(node))
      return orNothing(all([node.expression]).flatMap((each) => this.membersOf(each, keyOf(node))));
    if (!ts.isCallExpression(node)) return undefined;
    const returned = all(this.calledBy(node).flatMap(returnedBy), name || calleeName(node));
    // What a function only passes through is not known from its own text.
    return returned.some((each) => ts.isParameter(each.node)) ? undefined : orNothing(returned);
  }

  #meant({ node }, name) {
    if (!node) return undefined;
    if (ts.isBindingElement(node)) {
      const key = ts.isObjectBindingPattern(node.parent)
        ? (node.propertyName ?? node.name).text
        : undefined;
      const wholes = this.#meant({ node: node.parent.parent }, name) ?? [];
      const taken = node.dotDotDotToken
        ? wholes
        : wholes.flatMap((each) => this.membersOf(each, key));
      return orNothing([
        ...taken,
        ...(node.initializer ? this.valuesOf(node.initializer, name) : []),
      ]);
    }
    if (!ts.isVariableDeclaration(node)) return this.valuesOf(node, name);
    const holder = node.parent.parent;
    if (ts.isForOfStatement(holder))
      return orNothing(this.valuesOf(holder.expression).flatMap((each) => this.membersOf(each)));
    const isConstant = node.parent.flags & ts.NodeFlags.Const;
    const given = [
      node.initializer,
      ...(isConstant ? [] : this.assignedIn(holder.parent, nameOf(node))),
    ];
    return orNothing(
      given.filter(Boolean).flatMap((each) => this.valuesOf(each, nameOf(node) || name)),
    );
  }

  /** The project's classes that a value is, or is an instance of. */
  #classesOf({ node, path }) {
    if (ts.isClassLike(node)) return [node];
    const named = ts.isNewExpression(node)
      ? node.expression
      : path.length === 0 && node.type?.typeName;
    const declared = named ? this.valuesOf(named).map((each) => each.node) : [];
    const isOpen = (each) => ts.isInterfaceDeclaration(each) || hasModifier(each, "Abstract");
    return [...declared.filter(ts.isClassLike), ...declared.filter(isOpen).flatMap(this.#heirsOf)];
  }

  /** The classes that implement an interface, or extend an abstract class. */
  #heirsOf = remembered((type) => {
    const namesIt = (clause) => clause.types.some((each) => each.expression.text === nameOf(type));
    const statements = this.code.sourcesWith(nameOf(type)).flatMap((each) => [...each.statements]);
    return statements.filter((each) => ts.isClassLike(each) && each.heritageClauses?.some(namesIt));
  });

  #inAClass(owner, key) {
    const parameters = owner.members.find(ts.isConstructorDeclaration)?.parameters ?? [];
    const declared = [...owner.members, ...parameters.filter((each) => each.modifiers)].filter(
      (each) => nameOf(each) === key,
    );
    const given = [...declared.flatMap(definitionsOf), ...this.assignedIn(owner, `this.${key}`)];
    if (given.length > 0) return given.flatMap((each) => this.valuesOf(each, key));
    // What is injected has only its type.
    const typed = declared.filter((each) => ts.isPropertyDeclaration(each) && each.type?.typeName);
    if (typed.length > 0) return typed.map((node) => ({ node, name: key, path: [] }));
    const bases = owner.heritageClauses?.flatMap((clause) =>
      clause.types.flatMap((each) => this.valuesOf(each.expression)),
    );
    return (bases ?? [])
      .filter((each) => ts.isClassLike(each.node))
      .flatMap((each) => this.#inAClass(each.node, key));
  }
}

/**
 * The parts of an object or a list, each as `{ key, value, spreads }`. What is later put into its
 * variable counts too. Any other node has none.
 */
export const partsOf = remembered((node) => {
  if (!ts.isObjectLiteralExpression(node) && !ts.isArrayLiteralExpression(node)) return undefined;
  return [...(node.properties ?? node.elements).map(asAPart), ...addedTo(consumerOf(node))];
});

function asAPart(node) {
  if (isSpread(node)) return { key: "", value: node.expression, spreads: true };
  return { key: ts.isObjectLiteralElement(node) ? nameOf(node) : "", value: valueOf(node) };
}

/** The parts that `variable.key = …`, `variable.push(…)` and `Object.assign(variable, …)` add. */
function addedTo(variable) {
  if (!ts.isVariableDeclaration(variable)) return [];
  const isIt = (node) =>
    bare(node).text === nameOf(variable) && declarationOf(bare(node)) === variable;
  const isItsMember = (node) => ts.isAccessExpression(node) && isIt(node.expression);
  return changesIn(variable.getSourceFile()).flatMap((change) => {
    if (isAssignment(change))
      return isItsMember(change.left)
        ? [{ key: keyOf(change.left) ?? "", value: change.right }]
        : [];
    if (calleeName(change) !== "assign")
      return isItsMember(change.expression) ? change.arguments.map(asAPart) : [];
    const [target, ...others] = change.arguments;
    return target && isIt(target) ? others.map((value) => ({ key: "", value, spreads: true })) : [];
  });
}

const changesIn = remembered((source) =>
  nodesIn(source).filter(
    (each) => isAssignment(each) || (ts.isCallExpression(each) && ADDS.includes(calleeName(each))),
  ),
);

/** The key in `a.key` or `a["key"]`. One that is worked out is undefined. */
function keyOf({ name, argumentExpression: index }) {
  return name?.text ?? (ts.isLiteralExpression(index) ? index.text : undefined);
}

export function isSpread(node) {
  return ts.isSpreadAssignment(node) || ts.isSpreadElement(node);
}

/** The name by which code calls a function or a class, or "". */
export function ownName(node) {
  const holder = node.parent;
  const isKept =
    ts.isVariableDeclaration(holder) ||
    ts.isPropertyAssignment(holder) ||
    ts.isPropertyDeclaration(holder);
  return (isKept && nameOf(holder)) || nameOf(node);
}

function definitionsOf(member) {
  if (ts.isGetAccessor(member)) return returnedBy(member);
  if (hasModifier(member, "Abstract")) return [];
  return ts.isPropertyDeclaration(member) ? [member.initializer].filter(Boolean) : [member];
}

function returnedBy({ body }) {
  if (!ts.isBlock(body)) return [body];
  return nodesIn(body, isFunction)
    .filter(ts.isReturnStatement)
    .map((each) => each.expression)
    .filter(Boolean);
}

function orNothing(values) {
  return values.length > 0 ? values : undefined;
}
