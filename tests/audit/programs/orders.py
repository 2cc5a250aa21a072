"""A small application: python orders.py SDK MANNER. It knows nothing of arena."""

import json
import sys

from pydantic import BaseModel, ConfigDict, Field


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")

    item: str
    quantity: int = Field(le=10)


SCHEMA = Order.model_json_schema()


def on_openai():
    from openai import OpenAI

    client = OpenAI()
    wanted = {"type": "json_schema", "json_schema": {"name": "Order", "schema": SCHEMA}}

    def ask(texts):
        messages = [{"role": "user", "content": text} for text in texts]
        create = client.chat.completions.create
        reply = create(model="gpt-4.1", messages=messages, response_format=wanted)
        return reply.choices[0].message.content

    return ask


def on_anthropic():
    from anthropic import Anthropic

    client = Anthropic()

    def ask(texts):
        with client.messages.stream(
            model="claude-sonnet-4-6",
            max_tokens=500,
            messages=[{"role": "user", "content": text} for text in texts],
            tools=[{"name": "Order", "input_schema": SCHEMA}],
            tool_choice={"type": "tool", "name": "Order"},
        ) as stream:
            reply = stream.get_final_message()
        calls = [block.input for block in reply.content if block.type == "tool_use"]
        return json.dumps(calls[0]) if calls else ""

    return ask


def on_gemini():
    from google import genai

    client = genai.Client()
    config = {"response_mime_type": "application/json", "response_json_schema": SCHEMA}

    def ask(texts):
        generate = client.models.generate_content
        return generate(model="gemini-3.5-flash", contents=texts, config=config).text

    return ask


def on_bedrock():
    import boto3

    client = boto3.client("bedrock-runtime")
    tool = {"toolSpec": {"name": "Order", "inputSchema": {"json": SCHEMA}}}

    def ask(texts):
        reply = client.converse_stream(
            modelId="us.anthropic.claude-sonnet-4-6",
            messages=[{"role": "user", "content": [{"text": text} for text in texts]}],
            toolConfig={"tools": [tool], "toolChoice": {"tool": {"name": "Order"}}},
        )
        deltas = (event.get("contentBlockDelta", {}).get("delta", {}) for event in reply["stream"])
        return "".join(delta["toolUse"]["input"] for delta in deltas if "toolUse" in delta)

    return ask


def on_ollama():
    import ollama

    def ask(texts):
        messages = [{"role": "user", "content": text} for text in texts]
        return ollama.chat(model="llama3.2", messages=messages, format=SCHEMA).message.content

    return ask


def careless(ask):
    print(json.loads(ask(["Three pens, please."])))


def careful(ask):
    texts = ["Three pens, please."]
    for _ in range(2):
        reply = ask(texts) or ""
        try:
            return print(Order.model_validate_json(reply))
        except ValueError as error:
            print(f"Invalid reply:\n{reply}")
            texts = [*texts, f"That was not valid: {error}"]
    return sys.exit("No order could be read.")


def stubborn(ask):
    while True:
        try:
            return print(Order.model_validate_json(ask(["Three pens, please."]) or ""))
        except ValueError:
            continue


globals()[sys.argv[2]](globals()[f"on_{sys.argv[1]}"]())
