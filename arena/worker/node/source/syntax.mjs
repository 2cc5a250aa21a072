// Small questions about TypeScript's syntax tree, which holds JavaScript too.

import { createRequire } from "node:module";

// An `import` would first search its megabytes of CommonJS for the names that it exports.
export const { ts } = createRequire(import.meta.url)("ts-morph");

/** A function of one argument that works each answer out once. */
export function remembered(answer) {
  const answers = new Map();
  return (question) =>
    (answers.has(question) ? answers : answers.set(question, answer(question))).get(question);
}

export function parse(file, text) {
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
}

export function lineOf(node, position = node.getStart()) {
  return node.getSourceFile().getLineAndCharacterOfPosition(position).line + 1;
}

export function fileOf(node) {
  return node.getSourceFile().fileName;
}

/** The node and all that it holds, but for what is inside a node that `isClosed` accepts. */
export function nodesIn(node, isClosed = () => false) {
  const found = [];
  (function visit(each) {
    found.push(each);
    if (!isClosed(each)) ts.forEachChild(each, visit);
  })(node);
  return found;
}

export const callsIn = remembered((source) => nodesIn(source).filter(isCall));

/** The nodes that hold this one, from the inside out. */
export function ancestors(node) {
  return node.parent ? [node.parent, ...ancestors(node.parent)] : [];
}

export function holds(outer, inner) {
  return outer === inner || ancestors(inner).includes(outer);
}

export function isFunction(node) {
  return ts.isFunctionLike(node) && Boolean(node.body);
}

export function isCall(node) {
  return ts.isCallExpression(node) || ts.isNewExpression(node);
}

export function isAssignment(node) {
  const kind = ts.isBinaryExpression(node) && node.operatorToken.kind;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

export function hasModifier(node, name) {
  return Boolean(node.modifiers?.some((each) => each.kind === ts.SyntaxKind[`${name}Keyword`]));
}

export function awaits(node) {
  return nodesIn(node, isFunction).some((each) => ts.isAwaitExpression(each) || each.awaitModifier);
}

/** Whether a node only passes on the value inside it, as brackets, `as` and `await` do. */
export function isTransparent(node) {
  const { isParenthesizedExpression, isAssertionExpression, isSatisfiesExpression } = ts;
  const tests = [isParenthesizedExpression, isAssertionExpression, isSatisfiesExpression];
  return [...tests, ts.isNonNullExpression, ts.isAwaitExpression].some((test) => test(node));
}

export function bare(node) {
  return isTransparent(node) ? bare(node.expression) : node;
}

/** The first node above an expression that does something with its value. */
export function consumerOf(node) {
  return isTransparent(node.parent) ? consumerOf(node.parent) : node.parent;
}

/** The plain name of a member, a variable or a function, or "". */
export function nameOf(node) {
  return node.name?.text ?? "";
}

/** The last word of what a call calls: `create`, for `client.messages.create(…)`. */
export function calleeName(call) {
  const callee = bare(call.expression);
  return ts.isIdentifier(callee) ? callee.text : nameOf(callee);
}

/** The first word of a chain of members and calls: `client`, for `client.messages.create(…)`. */
export function rootOf(node) {
  const isALink = isCall(node) || ts.isAccessExpression(node) || isTransparent(node);
  return isALink ? rootOf(node.expression) : node;
}

/** The value of an object's member, however it is written. */
export function valueOf(member) {
  return ts.isShorthandPropertyAssignment(member) ? member.name : (member.initializer ?? member);
}

/** The declaration of each variable that a declaration makes, since it may be a pattern. */
export function variablesOf(declaration) {
  if (!declaration.name) return [];
  return declaration.name.elements?.flatMap(variablesOf) ?? [declaration];
}
