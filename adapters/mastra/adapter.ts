import { Agent } from "@mastra/core/agent";
import { ModelRouterLanguageModel, ModelsDevGateway, PROVIDER_REGISTRY } from "@mastra/core/llm";
import { createTool } from "@mastra/core/tools";

import { UnknownDialectError } from "./arena/task.ts";
import type { Endpoint, Task, Tool } from "./arena/task.ts";

function model({ dialect, base_url, api_key: apiKey, model }: Endpoint) {
  /** What the string "provider/model" gives, but for the provider's address. */
  function routed(provider: "openai" | "anthropic" | "google", url: string) {
    const gateway = new ModelsDevGateway({ [provider]: { ...PROVIDER_REGISTRY[provider], url } });
    return new ModelRouterLanguageModel({ id: `${provider}/${model}`, apiKey }, [gateway]);
  }
  switch (dialect) {
    case "openai-responses":
      return routed("openai", base_url);
    case "anthropic":
      return routed("anthropic", `${base_url}/v1`);
    case "gemini":
      return routed("google", `${base_url}/v1beta`);
    case "openai-chat": // a model with a `url` is asked through Chat Completions
      return { id: `openai/${model}` as const, url: base_url, apiKey };
    case "ollama":
      return { id: `ollama/${model}` as const, url: `${base_url}/v1`, apiKey };
  }
  throw new UnknownDialectError(dialect);
}

async function ask(task: Task, input: (tool: Tool) => any, schema?: any) {
  if (!task.mcpUrl) {
    const tools = task.tools.map((each) => {
      const { name: id, description } = each;
      const execute = async (given: unknown) => each.run(given);
      return [id, createTool({ id, description, inputSchema: input(each), execute })];
    });
    return generate(task, Object.fromEntries(tools), schema);
  }
  const { MCPClient } = await import("@mastra/mcp");
  const client = new MCPClient({ servers: { mock: { url: new URL(task.mcpUrl) } } });
  const withItsTools = async () => generate(task, await client.listTools(), schema);
  return withItsTools().finally(() => client.disconnect());
}

async function generate(task: Task, tools: any, schema?: any) {
  const agent = new Agent({
    id: "assistant",
    name: "Assistant",
    instructions: task.instructions,
    model: model(task.endpoint),
    tools,
  });
  const options = { structuredOutput: schema && { schema, ...task.options }, ...task.modelOptions };
  const result = task.endpoint.stream
    ? await (await agent.stream(task.prompt, options)).getFullOutput()
    : await agent.generate(task.prompt, options);
  task.report("error", result.error);
  task.report("tripwire", result.tripwire?.reason);
  return result;
}

export async function control(task: Task) {
  return (await ask(task, (each) => each.zod())).text;
}

export async function typed(task: Task) {
  return (await ask(task, (each) => each.zod(), task.zod())).object;
}

export async function typedDict(task: Task) {
  return (await ask(task, (each) => each.schema, task.schema)).object;
}
