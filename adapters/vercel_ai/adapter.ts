import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { Output, generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import type { FlexibleSchema, ToolSet } from "ai";

import { UnknownDialectError } from "./arena/task.ts";
import type { Endpoint, Task, Tool } from "./arena/task.ts";

/** Errors which say that a project's own `ai` does not fit a provider that was taken from the pins. */
export const misfits = {
  AI_UnsupportedModelVersionError: "the project lacks this provider's @ai-sdk package. Install it",
};

async function model({ dialect, base_url, api_key: apiKey, model }: Endpoint) {
  switch (dialect) {
    case "anthropic":
      return createAnthropic({ baseURL: `${base_url}/v1`, apiKey })(model);
    case "gemini":
      return createGoogleGenerativeAI({ baseURL: `${base_url}/v1beta`, apiKey })(model);
    case "openai-responses":
      return createOpenAI({ baseURL: base_url, apiKey }).responses(model);
    case "openai-chat":
      return createOpenAI({ baseURL: base_url, apiKey }).chat(model);
    case "bedrock": {
      const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
      return createAmazonBedrock({ baseURL: base_url, apiKey, region: "us-east-1" })(model);
    }
    case "ollama": // its providers for Ollama's own API are the community's
      return createOpenAI({ baseURL: `${base_url}/v1`, apiKey }).chat(model);
  }
  throw new UnknownDialectError(dialect);
}

async function ask(task: Task, input: (tool: Tool) => FlexibleSchema, output?: Output.Output) {
  if (!task.mcpUrl) {
    const tools = task.tools.map((each) => [
      each.name,
      tool({ description: each.description, inputSchema: input(each), execute: each.run }),
    ]);
    return generate(task, Object.fromEntries(tools), output);
  }
  const { createMCPClient } = await import("@ai-sdk/mcp");
  const client = await createMCPClient({ transport: { type: "http", url: task.mcpUrl } });
  async function withItsTools() {
    const result = await generate(task, await client.tools(), output);
    await result.steps; // a stream needs the client until its end
    return result;
  }
  return withItsTools().finally(() => client.close());
}

async function generate(task: Task, tools: ToolSet, output?: Output.Output) {
  const request = {
    model: await model(task.endpoint),
    system: task.instructions,
    prompt: task.prompt,
    tools,
    stopWhen: stepCountIs(20), // as in ToolLoopAgent; by default no step follows a tool call
    output,
    ...task.modelOptions,
    ...task.options,
  };
  return task.endpoint.stream ? streamText(request) : await generateText(request);
}

export async function control(task: Task) {
  return (await ask(task, (each) => each.zod())).text;
}

export async function typed(task: Task) {
  return (await ask(task, (each) => each.zod(), Output.object({ schema: task.zod() }))).output;
}

export async function typedDict(task: Task) {
  const output = Output.object({ schema: jsonSchema(task.schema) });
  return (await ask(task, (each) => jsonSchema(each.schema), output)).output;
}
