import { Agent, MCPServerStreamableHttp, OpenAIProvider, run, tool } from "@openai/agents";

import { UnknownDialectError } from "./arena/task.ts";
import type { Endpoint, Task, Tool } from "./arena/task.ts";

function provider({ dialect, base_url, api_key: apiKey }: Endpoint) {
  switch (dialect) {
    case "openai-responses":
      return new OpenAIProvider({ baseURL: base_url, apiKey });
    case "openai-chat":
      return new OpenAIProvider({ baseURL: base_url, apiKey, useResponses: false });
    case "ollama":
      return new OpenAIProvider({ baseURL: `${base_url}/v1`, apiKey, useResponses: false });
  }
  throw new UnknownDialectError(dialect);
}

function zodTool(each: Tool) {
  const { name, description, run: execute } = each;
  return tool({ name, description, parameters: each.zod() as any, execute });
}

function schemaTool({ name, description, schema, run: execute }: Tool) {
  return tool({ name, description, parameters: schema, strict: false, execute });
}

async function ask(task: Task, settings: object) {
  if (!task.mcpUrl) return runAgent(task, settings);
  const server = new MCPServerStreamableHttp({ url: task.mcpUrl });
  await server.connect();
  return runAgent(task, { ...settings, mcpServers: [server] }).finally(() => server.close());
}

async function runAgent(task: Task, settings: object) {
  const agent = new Agent({
    name: "Assistant",
    instructions: task.instructions,
    model: await provider(task.endpoint).getModel(task.endpoint.model),
    modelSettings: task.modelOptions,
    ...settings,
    ...task.options,
  });
  if (!task.endpoint.stream) return (await run(agent, task.prompt)).finalOutput;
  const result = await run(agent, task.prompt, { stream: true });
  for await (const _event of result);
  await result.completed;
  return result.finalOutput;
}

export async function control(task: Task) {
  return ask(task, { tools: task.tools.map(zodTool) });
}

export async function typed(task: Task) {
  return ask(task, { tools: task.tools.map(zodTool), outputType: task.zod() });
}

export async function typedDict(task: Task) {
  const outputType = { type: "json_schema", name: "answer", strict: false, schema: task.schema };
  return ask(task, { tools: task.tools.map(schemaTool), outputType });
}
