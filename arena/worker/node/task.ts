/** What the adapter is handed for one trial: arena/worker/task.py, with Zod for Pydantic. */

import { z } from "zod";

import { encode } from "./encode.mjs";

type Json = any;
type ToolRun = { tool: string; arguments: string };

export interface Endpoint {
  dialect: string;
  base_url: string;
  api_key: string;
  model: string;
  stream: boolean;
}

export interface Tool {
  name: string;
  description: string;
  schema: Json;
  zod(): z.ZodType;
  run(input: unknown): string;
}

export interface Task {
  endpoint: Endpoint;
  instructions: string;
  prompt: string;
  schema: Json;
  zod(): z.ZodType;
  tools: Tool[];
  /** Set in place of `tools`, when the framework's own MCP client is to fetch them from there. */
  mcpUrl?: string;
  options: Json;
  modelOptions: Json;
  /** Records a field by which the framework's result says that it failed, if it is set. */
  report(field: string, value: unknown): void;
  reported: string[];
}

/** The schema has no form of the kind that this entry takes. Not the framework's doing. */
export class InexpressibleError extends Error {}

/** adapter.toml declares a dialect that the adapter has no code for. Not the framework's doing. */
export class UnknownDialectError extends Error {
  constructor(dialect: string) {
    super(`the adapter has no code for the dialect "${dialect}", which its adapter.toml declares`);
  }
}

/** `own` is the user's own Zod object, if that is what `message.handed` names. */
export function readTask(message: Json, runs: ToolRun[], own?: z.ZodType): Task {
  const ownFor = (handed: string) => (message.handed === handed ? own : undefined);
  const { endpoint, instructions, prompt, schema, options, model_options: modelOptions } = message;
  const tools = message.tools.map((tool: Json, index: number) => ({
    name: tool.name,
    description: tool.description,
    schema: tool.schema,
    zod: () => (index === 0 && ownFor("tool_class")) || zodOf(tool.class),
    run(input: unknown) {
      runs.push({ tool: tool.name, arguments: encode(input) });
      return tool.result;
    },
  }));
  const zod = () => ownFor("output_class") ?? zodOf(message.class);
  const reported: string[] = [];
  function report(field: string, value: unknown) {
    if (value) reported.push(`${field}: ${value}`);
  }
  const asked = { endpoint, instructions, prompt, schema, options, modelOptions };
  return { ...asked, zod, tools, mcpUrl: message.mcp?.url, report, reported };
}

/** Runs the declarations that arena/runtimes/node/zod_source.py wrote. */
function zodOf({ name, source }: Json): z.ZodType {
  return converted(() => new Function("z", `${source}\nreturn ${name};`)(z));
}

/** The JSON Schema of what the framework was handed: the base line for what it then loses. */
export function meaning(schema: z.ZodType): Json {
  return converted(() => z.toJSONSchema(schema, { io: "input" }));
}

function converted<T>(convert: () => T): T {
  try {
    return convert();
  } catch (error) {
    throw new InexpressibleError(`Zod cannot express this schema: ${error}`);
  }
}
