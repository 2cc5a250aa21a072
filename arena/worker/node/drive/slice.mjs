// Writes a function that makes one site's call, with only the statements that the call needs.
// What they cannot give, such as a parameter or a row of a database, is a stand-in.

import { declaredBy } from "../source/codebase.mjs";
import { isSpread } from "../source/flow.mjs";
import { around, edited, replacing } from "../source/edits.mjs";
import {
  ancestors,
  awaits,
  bare,
  consumerOf,
  holds,
  isAssignment,
  isCall,
  isFunction,
  lineOf,
  nameOf,
  nodesIn,
  ts,
  valueOf,
  variablesOf,
} from "../source/syntax.mjs";
import { STEERS } from "./stand_ins.mjs";

const NAMES_A_PROMPT = /(prompt|messages|input|contents?|system|instructions|text|query)$/i;
const ASSUME = "__arenaRun.assume();";

/**
 * The pieces of the function's body, each `{ text, line }`. `numbered` gives the number by which
 * the running code names a node. Of a tool's body, nothing runs that awaits or that has an effect.
 */
export function sliceFor(call, { isInATool, numbered }) {
  const needed = new Set();
  const innermost = ancestors(call).find(isFunction);
  const words = (text) => ({ text, line: lineOf(call) });
  const block = (...pieces) => [words("{"), ...pieces.flat(), words("}")];

  function copied(node, edits = []) {
    const isLeftOut = (each) =>
      edits.some(
        (edit) => edit.replaces && edit.start === each.getStart() && edit.end === each.end,
      );
    for (const each of nodesIn(node, isLeftOut).filter((one) => !isLeftOut(one)))
      needed.add(usedName(each));
    return { text: edited(node, edits).replace(/^export (default )?/, ""), line: lineOf(node) };
  }

  function standIns(declarations) {
    const wanted = declarations.filter((each) =>
      variablesOf(each).some((one) => needed.has(nameOf(one))),
    );
    return wanted.flatMap((each) => [
      words("let"),
      copied(each.name),
      ...(each.initializer && ts.isParameter(each)
        ? [words("="), copied(each.initializer)]
        : [words(`= __arenaRun.standIn(${numbered(each)})`)]),
      words(";"),
    ]);
  }

  function ifNeeded(statement) {
    if (declaredBy(statement).some((each) => needed.has(nameOf(each)))) {
      if (isInATool && ts.isVariableStatement(statement) && awaits(statement))
        return standIns(statement.declarationList.declarations);
      return [copied(statement, guardsFor(statement, numbered)), words(";")];
    }
    const changed = changedBy(statement).filter(
      (each) => usedName(each) && needed.has(usedName(each)),
    );
    if (changed.length === 0) return turnsAway(statement) ? [words(ASSUME)] : [];
    if (isInATool || jumpsOut(statement)) return [words(ASSUME)];
    const assigned = changed.filter(
      (each) => isAssignment(each.parent) && each.parent.left === each && ts.isIdentifier(each),
    );
    const otherwise = assigned
      .map((each) => `${each.text} ??= __arenaRun.named(${numbered(each)});`)
      .join("");
    return [
      words("if (!await __arenaRun.passes(async () => {"),
      copied(statement),
      words(`; return __arenaRun; })) {${otherwise}}`),
    ];
  }

  /** The pieces for what holds `node`, given those for the node. */
  function within(holder, node, pieces) {
    const isNear = !isInATool && innermost && holds(innermost, holder);
    if (holder.statements) {
      const index = holder.statements.indexOf(node);
      const later = holder.statements.slice(index + 1);
      const after = isNear ? later.map((each) => copied(each)) : [];
      const others = [
        ...holder.statements.slice(0, index),
        ...(isNear ? [] : later.filter(ts.isFunctionDeclaration)),
      ];
      return block(others.reverse().map(ifNeeded).reverse().flat(), pieces, after);
    }
    if (isFunction(holder)) return block(standIns(holder.parameters), pieces);
    if (ts.isCatchClause(holder))
      return block(standIns([holder.variableDeclaration].filter(Boolean)), pieces);
    if (ts.isTryStatement(holder) && node === holder.tryBlock && holder.catchClause && isNear) {
      return [words("try"), ...pieces, copied(holder.catchClause)];
    }
    const test =
      ts.isIfStatement(holder) || ts.isSwitchStatement(holder)
        ? holder.expression
        : holder.condition;
    const assuming = STEERS.test(test?.getText() ?? "") ? [words(ASSUME)] : [];
    if (!ts.isIterationStatement(holder) && !ts.isSwitchStatement(holder))
      return block(assuming, pieces);
    return block(
      standIns(holder.initializer?.declarations ?? []),
      assuming,
      words("do"),
      block(pieces),
      words("while (false);"),
    );
  }

  const path = [call, ...ancestors(call)];
  const first = isInATool
    ? call
    : path.find((each) => ts.isStatement(each) || each === innermost?.body);
  const own = copied(first, guardsForOptions(call, { isInATool, numbered }));
  let pieces = ts.isStatement(first) ? [own, words(";")] : [words("return ("), own, words(");")];
  for (const node of path.slice(path.indexOf(first), -2))
    pieces = within(node.parent, node, pieces);
  return pieces;
}

/** Edits by which each variable of a statement gets a stand-in if its value fails. */
export function guardsFor(statement, numbered) {
  const declarations = ts.isVariableStatement(statement)
    ? statement.declarationList.declarations
    : [];
  return declarations
    .filter((each) => mayFail(each.initializer))
    .map((each) => guard(each.initializer, "orStandIn", numbered(each)));
}

export function guard(expression, helper, number) {
  const [waiting, kind] = awaits(expression) ? ["await ", "async "] : ["", ""];
  return around(expression, `(${waiting}__arenaRun.${helper}(${number}, ${kind}() => (`, ")))");
}

export function mayFail(expression) {
  if (!expression || isFunction(bare(expression)) || ts.isLiteralExpression(expression))
    return false;
  return !nodesIn(expression, isFunction).some(ts.isYieldExpression);
}

/** Whether an option only says what to ask. So does an argument that is written out as text or a list. */
export function isAPrompt(option) {
  const name = ts.isIdentifier(option) ? option.text : nameOf(option);
  return (
    NAMES_A_PROMPT.test(name) ||
    ts.isTemplateExpression(option) ||
    ts.isArrayLiteralExpression(option)
  );
}

/** Edits by which no other option of the call can keep its type or its tools from being sent. */
function guardsForOptions(call, { isInATool, numbered }) {
  const options = (call.arguments ?? []).flatMap((each) => bare(each).properties ?? [each]);
  return options.flatMap((member) => {
    const value = isSpread(member) ? member.expression : valueOf(member);
    const key = ts.isShorthandPropertyAssignment(member) ? `${nameOf(member)}: ` : "";
    if (isFunction(member) || !mayFail(value) || value.getText().includes("__arena__.handed("))
      return [];
    if (isInATool && isAPrompt(member))
      return [replacing(value, `${key}__arenaRun.option(${numbered(member)}, () => {})`)];
    return [around(value, key, ""), guard(value, "option", numbered(member))];
  });
}

/** The variables and the members of `this` that a statement assigns, or may change by a call. */
function changedBy(statement) {
  if (declaredBy(statement).length > 0) return [];
  const own = nodesIn(statement, (each) => isFunction(each) && !isCall(each.parent));
  const calls = own.filter(
    (each) => ts.isCallExpression(each) && ts.isExpressionStatement(consumerOf(each)),
  );
  const effects = calls.filter((each) => !/^(console|log)/.test(each.getText()));
  const changed = effects.flatMap((each) => [each.expression.expression, ...each.arguments]);
  const deleted = own.filter(ts.isDeleteExpression).map((each) => each.expression);
  return [...own.filter(isAssignment).map((each) => each.left), ...deleted, ...changed]
    .filter(Boolean)
    .map(ownerOf);
}

/** Whether a statement may leave the function, on a condition that is about the model. */
function turnsAway(statement) {
  return (
    ts.isIfStatement(statement) &&
    STEERS.test(statement.expression.getText()) &&
    nodesIn(statement, isFunction).some(ts.isReturnStatement)
  );
}

function ownerOf(node) {
  return ts.isAccessExpression(node) && node.expression.kind !== ts.SyntaxKind.ThisKeyword
    ? ownerOf(node.expression)
    : node;
}

/** The variable or the member of `this` that a node uses, if it uses one. */
function usedName(node) {
  if (ts.isPropertyAccessExpression(node) && node.expression.kind === ts.SyntaxKind.ThisKeyword)
    return node.getText();
  const isAKey = node.parent.name === node && !ts.isShorthandPropertyAssignment(node.parent);
  return ts.isIdentifier(node) && !isAKey ? node.text : undefined;
}

function jumpsOut(statement) {
  const isClosed = (each) =>
    isFunction(each) || ts.isIterationStatement(each) || ts.isSwitchStatement(each);
  const jumps = nodesIn(statement, isClosed).some(ts.isBreakOrContinueStatement);
  return jumps || nodesIn(statement, isFunction).some(ts.isYieldExpression);
}
