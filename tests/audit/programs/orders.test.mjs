// With `arena serve --valid` running, and its variables exported: node --test orders.test.mjs

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

const base = process.env.OPENAI_BASE_URL;
const schema = {
  type: "object",
  properties: { quantity: { type: "integer", maximum: 10 } },
  required: ["quantity"],
};

async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return response.json();
}

// Your application.
async function takeOrder(triesLeft = 1) {
  try {
    const { choices } = await post(`${base}/chat/completions`, {
      model: "gpt-4.1",
      messages: [{ role: "user", content: "Three pens, please." }],
      response_format: { type: "json_schema", json_schema: { name: "Order", schema } },
    });
    const { quantity } = JSON.parse(choices[0].message.content);
    assert.ok(Number.isInteger(quantity) && quantity <= 10);
    return quantity;
  } catch (error) {
    if (!triesLeft) throw error;
    return takeOrder(triesLeft - 1);
  }
}

const arena = (route) => new URL(`/arena/${route}`, base);
beforeEach(() => post(arena("reset"), {}));

test("with no script, the answer is valid", async () => {
  assert.ok(Number.isInteger(await takeOrder(0)));
});

const { faults } = await post(arena("faults"), { schema });
const failures = [
  { id: "429", reply: { status: 429 } },
  { id: "broken connection", reply: { broken: true } },
];
for (const { id, reply } of [...faults, ...failures]) {
  test(`it asks again after: ${id}`, async () => {
    await post(arena("script"), { replies: [reply, { json: { quantity: 3 } }] });
    assert.equal(await takeOrder(), 3);
    const { requests, schema_problems } = await (await fetch(arena("requests"))).json();
    assert.equal(requests.length, 2);
    assert.deepEqual(schema_problems, []);
  });
}
