import { createAgent, tool, toolStrategy } from "langchain";

import { UnknownDialectError } from "./arena/task.ts";
import type { Task, Tool } from "./arena/task.ts";

// It asks six more times for a reply that is not JSON, and waits one to two minutes in all.
// The local model has no use for the pauses, and a trial would count as hung. Other timers stay.
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(start, _this, [callback, delay, ...rest]) {
    const caller = new Error().stack!.split("\n")[2] ?? "";
    return start(callback, caller.includes("p-retry") ? 0 : delay, ...rest);
  },
});

async function model({ endpoint, modelOptions }: Task) {
  const { dialect, base_url: url, api_key: apiKey } = endpoint;
  const settings = { model: endpoint.model, ...modelOptions };
  switch (dialect) {
    case "openai-chat":
    case "openai-responses": {
      const { ChatOpenAI } = await import("@langchain/openai");
      const useResponsesApi = dialect === "openai-responses";
      const configuration = { baseURL: url };
      return new ChatOpenAI({ apiKey, configuration, useResponsesApi, ...settings });
    }
    case "anthropic": {
      const { ChatAnthropic } = await import("@langchain/anthropic");
      return new ChatAnthropic({ apiKey, anthropicApiUrl: url, ...settings });
    }
    case "gemini": {
      const { ChatGoogle } = await import("@langchain/google"); // it replaces google-genai
      return new ChatGoogle({ apiKey, endpoint: url, ...settings });
    }
    case "bedrock": {
      const { ChatBedrockConverse } = await import("@langchain/aws");
      const { BedrockRuntimeClient } = await import("@aws-sdk/client-bedrock-runtime");
      const { NodeHttpHandler } = await import("@smithy/node-http-handler");
      const region = "us-east-1";
      const client = new BedrockRuntimeClient({
        endpoint: url,
        region,
        credentials: { accessKeyId: apiKey, secretAccessKey: apiKey },
        requestHandler: new NodeHttpHandler(), // a repro's server lacks its default, HTTP/2
      });
      return new ChatBedrockConverse({ client, region, ...settings });
    }
    case "ollama": {
      const { ChatOllama } = await import("@langchain/ollama");
      return new ChatOllama({ baseUrl: url, ...settings });
    }
  }
  throw new UnknownDialectError(dialect);
}

async function ask(task: Task, input: (tool: Tool) => any, responseFormat?: any) {
  if (!task.mcpUrl) {
    const tools = task.tools.map((each) =>
      tool(each.run, { name: each.name, description: each.description, schema: input(each) }),
    );
    return runAgent(task, tools, responseFormat);
  }
  const { MCPAdapter } = await import("@langchain/mcp-adapters");
  const adapter = new MCPAdapter({ servers: { mock: { url: task.mcpUrl } } });
  const withItsTools = async () => runAgent(task, await adapter.listTools(), responseFormat);
  return withItsTools().finally(() => adapter.close());
}

async function runAgent(task: Task, tools: any[], responseFormat?: any): Promise<any> {
  const agent = createAgent({
    model: await model(task),
    tools,
    systemPrompt: task.instructions,
    responseFormat,
    ...task.options,
  });
  const question = { messages: [{ role: "user", content: task.prompt }] };
  if (!task.endpoint.stream) return agent.invoke(question);
  const events = await agent.stream(question, { streamMode: ["messages", "values"] });
  let state;
  for await (const [mode, chunk] of events) {
    if (mode === "values") state = chunk;
  }
  return state;
}

export async function control(task: Task) {
  return (await ask(task, (each) => each.zod())).messages.at(-1).text;
}

export async function typed(task: Task) {
  return (await ask(task, (each) => each.zod(), task.zod())).structuredResponse;
}

export async function typedTool(task: Task) {
  return (await ask(task, (each) => each.zod(), toolStrategy(task.zod()))).structuredResponse;
}

export async function typedDict(task: Task) {
  return (await ask(task, (each) => each.schema, task.schema)).structuredResponse;
}

export async function typedModel(task: Task) {
  const structured = (await model(task)).withStructuredOutput(task.zod(), task.options);
  const messages = [
    { role: "system", content: task.instructions },
    { role: "user", content: task.prompt },
  ];
  if (!task.endpoint.stream) return structured.invoke(messages);
  let soFar;
  for await (const chunk of await structured.stream(messages)) soFar = chunk;
  return soFar;
}
