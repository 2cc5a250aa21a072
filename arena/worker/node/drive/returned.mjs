// What a function gave its caller, as each plain value in it under its path.

import { isAStandIn } from "./mark.mjs";

const MOST_VALUES = 2000;
const DEEPEST = 10;
const LONGEST = 2000;

/** The value, with a web response or a stream read to its end. */
export async function drained(value) {
  if (value instanceof Response) return { status: value.status, body: parsed(await value.text()) };
  if (typeof value?.[Symbol.asyncIterator] !== "function") return value;
  const items = [];
  for await (const item of value) {
    if (
      items.push(item instanceof Uint8Array ? Buffer.from(item).toString() : item) === MOST_VALUES
    )
      break;
  }
  return items;
}

/** The plain values by their paths, such as `{"result.lines.0.price": "7"}`. */
export function flattened(whole) {
  const leaves = [];
  const seen = new Set();

  function visit(value, path, depth) {
    if (leaves.length >= MOST_VALUES || depth > DEEPEST || seen.has(value)) return;
    const members = membersOf(value);
    if (members?.length > 0) seen.add(value);
    else leaves.push([path, members ? "" : String(value ?? null).slice(0, LONGEST) || '""']);
    for (const [name, member] of members ?? []) visit(member, `${path}.${name}`, depth + 1);
  }

  visit(whole, "result", 0);
  return Object.fromEntries(leaves);
}

function membersOf(value) {
  if (typeof value === "function") return [];
  if (Object(value) !== value || value instanceof Date || isAStandIn(value)) return undefined;
  if (value instanceof Map || value instanceof Set) return [...value.entries()];
  const members = Object.entries(Object.getOwnPropertyDescriptors(value)); // a getter could do anything
  return members
    .filter(([, each]) => each.enumerable && each.value !== undefined)
    .map(([name, each]) => [name, each.value]);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
