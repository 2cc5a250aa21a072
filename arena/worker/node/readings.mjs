// What a Zod schema makes of a reply, with no framework in between, as in arena/worker/readings.py.

import { isDeepStrictEqual } from "node:util";

import { encode } from "./encode.mjs";

const VARIES = { $varies: true }; // stands for what differs each time, such as a new UUID

/** The fields of `arena.model.Reading`. */
export async function reading(schema, reply) {
  try {
    const first = await schema.safeParseAsync(JSON.parse(reply));
    if (!first.success) return { objections: first.error.issues.map(objection) };
    const second = await schema.safeParseAsync(JSON.parse(reply));
    const form = steady(asJson(first.data), asJson(second.data));
    return { value: encode(first.data), forms: [JSON.stringify(form)], aliases: {} };
  } catch (error) {
    return { objections: [objection({ path: [], code: "custom", message: String(error) })] };
  }
}

/** By reply. Of a schema that was made from the JSON Schema, only a loss is news. */
export async function readings(schema, replies, { isUsers }) {
  const found = {};
  for (const reply of replies.filter(isJson)) {
    const read = await reading(schema, reply);
    const isKept = read.forms && isDeepStrictEqual(JSON.parse(read.forms[0]), JSON.parse(reply));
    if (isUsers || !isKept) found[reply] = read;
  }
  return found;
}

/** Python writes NaN, which no Zod schema would ever be shown. */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function objection({ path, code, message }) {
  return { path, kind: code === "custom" ? "value_error" : code, message };
}

function asJson(value) {
  const text = encode(value);
  return isJson(text) ? JSON.parse(text) : VARIES;
}

function steady(one, other) {
  if (isDeepStrictEqual(one, other)) return one;
  const areAlike = [one, other].every((each) => each !== null && typeof each === "object");
  if (!areAlike || !isDeepStrictEqual(Object.keys(one), Object.keys(other))) return VARIES;
  if (Array.isArray(one)) return one.map((item, index) => steady(item, other[index]));
  return Object.fromEntries(Object.keys(one).map((key) => [key, steady(one[key], other[key])]));
}
