// What `arena check` needs to know of this framework's objects.

/** The way to put a question to an agent, or to a model that has a schema or tools. */
export function asker(made, prompt) {
  if (typeof made.invoke !== "function" || made.getFormatInstructions) return undefined;
  const messages = [{ role: "user", content: prompt }];
  const isAnAgent = made.lg_is_pregel || made.graph;
  return () => made.invoke(isAnAgent ? { messages } : messages);
}

/** A model for a parameter whose type is any chat model. */
export function standIn(type, model, load) {
  if (!/^(BaseChatModel|BaseLanguageModel|LanguageModelLike)$/.test(type)) return undefined;
  return new (load("@langchain/openai").ChatOpenAI)({ model });
}
