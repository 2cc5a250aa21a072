// Tells the harness about a user's Zod schemas: a question a line in, an answer a line out.

import { createInterface } from "node:readline";

import { register } from "tsx/esm/api";

import { allowNothingElse } from "./loopback.mjs";
import { loadModule } from "./user_module.mjs";

register();
const write = process.stdout.write.bind(process.stdout); // stdout is kept for the answers
process.stdout.write = process.stderr.write.bind(process.stderr);
process.on("unhandledRejection", (reason) => console.log(reason));
allowNothingElse();
const { reading } = await import("./readings.mjs");

function isSchema(value) {
  return value?.["~standard"]?.vendor === "zod" || Boolean(value?._def?.typeName);
}

async function describe({ spec }) {
  const { members, files, packages, converter } = await loadModule(spec);
  const schemas = {};
  for (const [name, value] of Object.entries(members)) {
    if (!isSchema(value)) continue;
    schemas[name] = await converter(value).then(
      (schema) => ({ schema }),
      (error) => ({ error: String(error) }),
    );
  }
  return { schemas, files, packages };
}

async function read({ spec, replies }) {
  const schema = (await loadModule(spec)).members[spec.name];
  const readings = [];
  for (const reply of replies) readings.push(await reading(schema, reply));
  return { readings };
}

function explained(error) {
  const [first] = error?.errors ?? [];
  if (!first?.text) return { error: String(error) };
  const place = first.location ? `${first.location.file}:${first.location.line}: ` : "";
  return { error: place + first.text, missing: error.errors.flatMap(unresolved) };
}

/** The package that one of the bundler's errors says is not installed, in a list. */
function unresolved({ text }) {
  return text.match(/^Could not resolve "((?:@[^/]+\/)?[^/"]+)/)?.slice(1) ?? [];
}

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  const question = JSON.parse(line);
  const answer = await (question.replies ? read : describe)(question).catch(explained);
  write(`${JSON.stringify(answer)}\n`);
}
process.exit(0); // the harness is done, or dead
