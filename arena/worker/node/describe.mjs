// Tells the harness about a user's Zod schemas: a question a line in, an answer a line out.

import { createInterface } from "node:readline";

import { allowNothingElse } from "./loopback.mjs";
import { places } from "./places.mjs";
import { reading } from "./readings.mjs";
import { isZod } from "./schemas.mjs";
import { Codebase } from "./source/codebase.mjs";
import { sourceOf } from "./source/fields.mjs";
import { Flow } from "./source/flow.mjs";
import { loadModule } from "./user_module.mjs";

const write = process.stdout.write.bind(process.stdout); // stdout is kept for the answers
process.stdout.write = process.stderr.write.bind(process.stderr);
process.on("unhandledRejection", (reason) => console.log(reason));
allowNothingElse();

async function describe({ spec }) {
  const { members, files, packages, converter } = await loadModule(spec);
  const flow = new Flow(new Codebase());
  const schemas = {};
  for (const [name, value] of Object.entries(members)) {
    if (!isZod(value)) continue;
    const { node } = flow.code.exportOf(flow.code.source(spec.file), name);
    const { lines = {}, constants = [] } = node ? sourceOf(flow, node.initializer ?? node) : {};
    schemas[name] = await converter(value).then(
      (schema) => ({ schema, places: places(schema, lines), constants }),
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
  const errors = [...(error?.errors ?? [])];
  // Another error may be why a package was not found, as with a package.json that is not JSON.
  const first = errors.find((each) => each?.text && unresolved(each).length === 0) ?? errors[0];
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
