// The changes that let a file's text run as a function, with no environment of the user's.

import { edited, replacing } from "../source/edits.mjs";
import { consumerOf, isAssignment, nameOf, nodesIn, ts } from "../source/syntax.mjs";

const { AmpersandAmpersandToken, ExclamationToken, ImportKeyword, StringKeyword } = ts.SyntaxKind;

/** The file's text, with each line where it was. */
export function rewritten(source) {
  const edits = nodesIn(source).flatMap((node) => {
    const text = replacementFor(node);
    return text ? [replacing(node, text)] : [];
  });
  return edited(source, edits);
}

function replacementFor(node) {
  if (ts.isMetaProperty(node) && node.keywordToken === ImportKeyword) return "__arenaMeta";
  if (node.kind === ImportKeyword) return "__arenaMeta.load";
  if (!ts.isPropertyAccessExpression(node) || node.expression.getText() !== "process.env") return;
  const name = nameOf(node);
  if (isTested(node)) return name.endsWith("_KEY") && `__arenaRun.key("${name}")`;
  const isInsistedOn =
    ts.isNonNullExpression(node.parent) ||
    (node.parent.type?.kind === StringKeyword && ts.isAsExpression(node.parent));
  const isNeeded = isInsistedOn || /MODEL|DEPLOYMENT/.test(name);
  return isNeeded && isTakenAsItIs(node) && `__arenaRun.variable("${name}")`;
}

/** Whether the code asks if the value is there, as it does to choose a provider by its key. */
function isTested(node) {
  const user = consumerOf(node);
  if (ts.isPrefixUnaryExpression(user)) return user.parent.operator === ExclamationToken;
  return (
    ts.isIfStatement(user) ||
    (ts.isConditionalExpression(user) && user.condition.end >= node.end) ||
    (user.operatorToken?.kind === AmpersandAmpersandToken &&
      (user.left.end >= node.end || isTested(user))) ||
    (ts.isCallExpression(user) && user.expression.getText() === "Boolean")
  );
}

/** Whether the value is only read, with no comparison and no fallback of the code's own. */
function isTakenAsItIs(node) {
  const user = consumerOf(node);
  if (!ts.isBinaryExpression(user))
    return !(
      ts.isDeleteExpression(user) ||
      ts.isPrefixUnaryExpression(user) ||
      ts.isTypeOfExpression(user) ||
      user.questionDotToken
    );
  const operator = user.operatorToken.getText();
  if (operator === "+") return true;
  if (user.left.end >= node.end) return false;
  return isAssignment(user) || (["??", "||"].includes(operator) && isTakenAsItIs(user));
}
