// Writes down what the source of an MCP server declares for a tool, beside what its SDK made of that.

import { appendFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";

import { isSchema, isZod, jsonSchemaOf } from "./schemas.mjs";
import { ownLines } from "./stack.mjs";

const require = createRequire(import.meta.url);

/** `given` is what the user passed for the arguments, and `stack` is from that call. */
export function writeDeclared(listed, given, stack) {
  const [file, line] = ownLines(stack)[0] ?? [];
  const record = {
    name: listed.name,
    description: listed.description ?? "",
    language: "zod",
    schema: declared(given ?? {}, file ?? realpathSync(process.argv[1])),
    by_sdk: listed.inputSchema,
    file,
    line,
  };
  appendFileSync(process.env.ARENA_MCP_RECORDS, `${JSON.stringify(record)}\n`);
}

function declared(given, file) {
  if (isSchema(given)) return jsonSchemaOf(given, file);
  if (given.type === "object" && given.properties) return given; // which the SDK takes for annotations
  const members = Object.values(given);
  const isAnnotation = (each) => ["string", "boolean"].includes(typeof each);
  if (typeof given === "object" && members.every(isAnnotation)) return { type: "object" };
  if (!members.every(isZod)) throw new Error("it is not known what this declares");
  // The SDK's own object for a raw shape will not do: it may be of another major version of Zod.
  const zod = members[0]._zod ? createRequire(file)("zod/v4") : require("zod/v3");
  return jsonSchemaOf(zod.object(given), file);
}
