// What `arena check` needs to know of this framework's objects.

/** The way to put a question to an agent. */
export function asker(made, prompt, load) {
  if (!made.getSystemPrompt) return undefined;
  return async () => (await load("@openai/agents").run(made, prompt)).finalOutput;
}

/** Undoes what an earlier module has chosen for all agents. */
export function reset(load) {
  const agents = load("@openai/agents");
  agents.setOpenAIAPI("responses");
  agents.setDefaultOpenAIClient(undefined);
  agents.setDefaultModelProvider(new agents.OpenAIProvider());
}
