import OpenAI from "openai";
import {
  zodFunction,
  zodResponseFormat,
  zodResponsesFunction,
  zodTextFormat,
} from "openai/helpers/zod";

import { UnknownDialectError } from "./arena/task.ts";
import type { Task, Tool } from "./arena/task.ts";

function client({ endpoint, modelOptions }: Task) {
  return new OpenAI({ baseURL: endpoint.base_url, apiKey: endpoint.api_key, ...modelOptions });
}

function opening(task: Task): any[] {
  return [
    { role: "system", content: task.instructions },
    { role: "user", content: task.prompt },
  ];
}

function runTool(task: Task, call: any) {
  const tool = task.tools.find((each) => each.name === call.name)!;
  return tool.run(call.parsed_arguments ?? JSON.parse(call.arguments));
}

async function chat(task: Task, tools: any[], response_format?: any) {
  const api = client(task).chat.completions;
  const messages = opening(task);
  const request = { model: task.endpoint.model, messages, response_format, ...task.options };
  if (tools.length > 0) request.tools = tools;

  function send(): Promise<any> {
    if (task.endpoint.stream) return api.stream(request).finalChatCompletion();
    return response_format ? api.parse(request) : api.create(request);
  }

  while (true) {
    const { message } = (await send()).choices[0];
    task.report("refusal", message.refusal);
    if (tools.length === 0 || !message.tool_calls?.length) return message;
    messages.push(message);
    for (const call of message.tool_calls) {
      messages.push({ role: "tool", tool_call_id: call.id, content: runTool(task, call.function) });
    }
  }
}

async function responses(task: Task, tools: any[], format?: any) {
  const api = client(task).responses;
  const input = opening(task);
  const text = format && { format };
  const request = { model: task.endpoint.model, input, tools, text, ...task.options };

  function send(): Promise<any> {
    if (task.endpoint.stream) return api.stream(request).finalResponse();
    return format ? api.parse(request) : api.create(request);
  }

  while (true) {
    const response = await send();
    const items: any[] = response.output;
    for (const part of items.flatMap((item) => item.content ?? [])) {
      task.report("refusal", part.refusal);
    }
    const calls = items.filter((item) => item.type === "function_call");
    if (tools.length === 0 || calls.length === 0) return response;
    for (const call of calls) {
      const { type, call_id, name } = call; // the API refuses the `parsed_arguments` that parse adds
      input.push({ type, call_id, name, arguments: call.arguments });
      input.push({ type: "function_call_output", call_id, output: runTool(task, call) });
    }
  }
}

export async function control(task: Task) {
  const functions = task.tools.map(({ name, description, schema }) => {
    return { name, description, parameters: schema };
  });
  switch (task.endpoint.dialect) {
    case "openai-chat": {
      const tools = functions.map((each) => ({ type: "function", function: each }));
      return (await chat(task, tools)).content;
    }
    case "openai-responses": {
      const tools = functions.map((each) => ({ type: "function", ...each }));
      return (await responses(task, tools)).output_text;
    }
  }
  throw new UnknownDialectError(task.endpoint.dialect);
}

function withZod(tool: Tool) {
  return { name: tool.name, description: tool.description, parameters: tool.zod() };
}

export async function typed(task: Task) {
  switch (task.endpoint.dialect) {
    case "openai-chat": {
      const tools = task.tools.map((each) => zodFunction(withZod(each)));
      return (await chat(task, tools, zodResponseFormat(task.zod(), "answer"))).parsed;
    }
    case "openai-responses": {
      const tools = task.tools.map((each) => zodResponsesFunction(withZod(each)));
      return (await responses(task, tools, zodTextFormat(task.zod(), "answer"))).output_parsed;
    }
  }
  throw new UnknownDialectError(task.endpoint.dialect);
}

export async function typedRunTools(task: Task) {
  const runner = client(task).chat.completions.runTools({
    model: task.endpoint.model,
    messages: opening(task),
    tools: task.tools.map((each) => zodFunction({ ...withZod(each), function: each.run })),
    response_format: zodResponseFormat(task.zod(), "answer"),
    stream: task.endpoint.stream,
    ...task.options,
  });
  const { message } = (await runner.finalChatCompletion()).choices[0];
  task.report("refusal", message.refusal);
  return message.parsed;
}
