// The line on which the user wrote each field of a schema, in Zod or as JSON Schema.

import { isSpread } from "./flow.mjs";
import {
  calleeName,
  fileOf,
  isCall,
  isFunction,
  lineOf,
  nameOf,
  nodesIn,
  ts,
  valueOf,
} from "./syntax.mjs";

const DEEPEST = 8;
const MOST_CONSTANTS = 60;
const REFINEMENTS = ["refine", "superRefine", "check"];
const TAKE_A_SHAPE = ["object", "strictObject", "looseObject", "extend", "safeExtend"];

/**
 * What the source says of a schema. `lines` has `[file, line]` by a field's names, joined with
 * dots. `constants` are the short texts and the numbers in its refinements.
 */
export function sourceOf(flow, node) {
  const lines = { "": [fileOf(node), lineOf(node)] };
  const constants = new Set();

  function visit(expression, path, isAShape, above) {
    for (const { node: value } of flow.valuesOf(expression)) {
      if (above.includes(value) || path.length > DEEPEST) continue;
      const inner = (next, at = path, shape = false) => visit(next, at, shape, [...above, value]);
      if (ts.isObjectLiteralExpression(value)) {
        for (const member of value.properties) {
          const at = isAShape && !isSpread(member) ? [...path, nameOf(member)] : path;
          if (at !== path) lines[at.join(".")] ??= [fileOf(member), lineOf(member)];
          if (isSpread(member)) inner(member.expression, path, isAShape);
          else inner(valueOf(member), at, !isAShape && nameOf(member) === "properties");
        }
      } else if (isCall(value)) {
        const name = calleeName(value);
        for (const each of value.arguments ?? []) {
          if (REFINEMENTS.includes(name))
            literalsIn(flow, each).forEach((literal) => constants.add(literal));
          else inner(each, path, TAKE_A_SHAPE.includes(name)); // before the receiver, which they extend
        }
        if (ts.isPropertyAccessExpression(value.expression)) inner(value.expression.expression);
      } else if (ts.isPropertyAccessExpression(value)) inner(value.expression);
      else if (ts.isArrayLiteralExpression(value)) value.elements.forEach((each) => inner(each));
      else if (isFunction(value) && !ts.isBlock(value.body)) inner(value.body);
    }
  }

  visit(node, [], false, []);
  return { lines, constants: [...constants].slice(0, MOST_CONSTANTS) };
}

function literalsIn(flow, refinement) {
  const bodies = flow.valuesOf(refinement).flatMap((each) => nodesIn(each.node));
  const named = (each) =>
    ts.isIdentifier(each) ? flow.valuesOf(each).flatMap(({ node }) => nodesIn(node)) : [each];
  const short = bodies
    .flatMap(named)
    .filter((each) => each.text?.length > 0 && each.text.length <= 30);
  const values = short.map((each) =>
    ts.isNumericLiteral(each) ? Number(each.text) : ts.isStringLiteralLike(each) && each.text,
  );
  return values.filter((each) => each !== false && each !== Infinity);
}
