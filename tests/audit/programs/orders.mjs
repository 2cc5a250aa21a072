// A small application: node orders.mjs MANNER. It knows nothing of arena.

const schema = {
  type: "object",
  properties: { item: { type: "string" }, quantity: { type: "integer", maximum: 10 } },
  required: ["item", "quantity"],
};

async function ask(texts) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({
      model: "gpt-4.1",
      messages: texts.map((content) => ({ role: "user", content })),
      response_format: { type: "json_schema", json_schema: { name: "Order", schema } },
    }),
  });
  return (await response.json()).choices[0].message.content;
}

function checked(text) {
  const { item, quantity } = JSON.parse(text);
  if (typeof item !== "string" || !Number.isInteger(quantity) || quantity > 10) {
    throw new Error(`invalid order: ${text}`);
  }
  return { item, quantity };
}

const PROMPT = "Three pens, please.";
const manners = {
  careless: async () => JSON.parse(await ask([PROMPT])),
  careful: () => ask([PROMPT]).then(checked).catch((error) => ask([PROMPT, error.message]).then(checked)),
  stubborn: () => ask([PROMPT]).then(checked).catch(manners.stubborn),
};
console.log(await manners[process.argv[2]]());
