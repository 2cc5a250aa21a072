// The worker's loop: a task a line in, a result a line out, as in arena/worker/serve.py.
// This folder is copied beside an adapter's files as arena/, so that it finds their packages.

import { AsyncLocalStorage } from "node:async_hooks";
import { Console } from "node:console";
import * as module from "node:module";
import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { format } from "node:util";

import { register } from "tsx/esm/api";

import { encode } from "./encode.mjs";
import { allowNothingElse } from "./loopback.mjs";

const PROTOCOL = 1;

register(); // Node 20 does not read TypeScript by itself
if (process.env.ARENA_OWN_PACKAGES) {
  const data = JSON.parse(process.env.ARENA_OWN_PACKAGES);
  module.register("./own_packages.mjs", import.meta.url, { data });
}
globalThis.console = new Console(process.stderr); // stdout is kept for the protocol
const blocked = allowNothingElse();
const adapter = await import("../adapter.ts");
const { InexpressibleError, UnknownDialectError, meaning, readTask } = await import("./task.ts");
const { readings } = await import("./readings.mjs");

const warned = new AsyncLocalStorage();
console.warn = (...said) => warned.getStore()?.push(`WARNING console: ${format(...said)}`);
console.error = (...said) => warned.getStore()?.push(`ERROR console: ${format(...said)}`);
process.on("warning", ({ name, message }) => warned.getStore()?.push(`${name}: ${message}`));

async function attempt(message) {
  const result = { lane: message.lane, tool_runs: [], warnings: [], class_schema: null };
  const call = adapter[message.call];
  if (!call) return { ...result, error: `adapter.ts exports no function "${message.call}"` };
  try {
    for (const name of message.mcp?.imports ?? []) await import(name);
  } catch (error) {
    const fix = `Install ${message.mcp.install} (${error.code ?? error.message})`;
    return { ...result, error: `its MCP client cannot be imported here. ${fix}` };
  }
  let task;
  try {
    const own = await usersOwn(message);
    task = readTask(message, result.tool_runs, own?.schema);
    result.reported = task.reported;
    if (message.handed) Object.assign(result, await aboutTheZod(task, message, own));
  } catch (error) {
    if (error instanceof InexpressibleError) return { ...result, unsupported: error.message };
    return { ...result, error: error?.stack ?? String(error) };
  }
  try {
    return { ...result, value: encode(await warned.run(result.warnings, call, task)) };
  } catch (error) {
    if (error instanceof InexpressibleError) return { ...result, unsupported: error.message };
    if (error instanceof UnknownDialectError) return { ...result, error: error.message };
    const misfit = adapter.misfits?.[error?.name];
    if (misfit) return { ...result, error: `${misfit} (${error.message})` };
    return { ...result, exception: described(error) };
  }
}

/** The user's own Zod object, if that is what the framework is handed. */
async function usersOwn(message) {
  const spec = message.handed === "output_class" ? message.class : message.tools[0]?.class;
  if (!message.handed || spec?.language !== "zod") return undefined;
  const { loadModule } = await import("./user_module.mjs");
  const { members, converter } = await loadModule(spec);
  return { schema: members[spec.name], converter };
}

/** What the object means and does by itself, so that the framework is not blamed for it. */
async function aboutTheZod(task, message, own) {
  const schema = (message.handed === "output_class" ? task : task.tools[0]).zod();
  return {
    class_schema: own ? await own.converter(schema) : meaning(schema),
    users_class: Boolean(own),
    readings: await readings(schema, message.to_read ?? [], { isUsers: Boolean(own) }),
  };
}

function described(error) {
  const chain = new Set();
  for (let link = error; link && !chain.has(link); link = link.cause ?? link.lastError) {
    chain.add(link);
  }
  const stacks = [...chain].map((link) => link.stack ?? String(link)).join("\nCaused by: ");
  return {
    name: error?.name ?? "Error",
    message: error?.message ?? String(error),
    traceback: stacks.replace(/(?:file:\/\/)?\/[^\s(]*\/(?=node_modules\/|[^\s/]+:\d+:\d+)/g, ""),
    causes: [...chain].map((link) => link.name).filter(Boolean),
  };
}

function send(message) {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

// A failed stream rejects every promise of its result, and the adapter awaits only one.
process.on("unhandledRejection", (reason) => console.log(reason));

send({ protocol: PROTOCOL });
// The harness gives a lane one task at a time, so tasks that overlap are of different lanes.
for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  attempt(JSON.parse(line)).then(async (result) => {
    await setImmediate(); // Node announces a warning only after the code that emitted it
    send({ ...result, blocked: [...new Set(blocked.splice(0))] });
  });
}
process.exit(0); // the harness is done, or dead
