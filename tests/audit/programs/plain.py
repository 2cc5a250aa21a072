"""Applications on the standard library alone, which start fast: python plain.py MANNER."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

MEMBERS = {"item": {"type": "string"}, "quantity": {"type": "integer", "maximum": 10}}
SCHEMA = {
    "type": "object",
    "properties": MEMBERS,
    "required": list(MEMBERS),
    "additionalProperties": False,
}
START = [{"role": "user", "content": "Three pens, please."}]


def post(messages=START, base=None, key="none", **more):
    body = json.dumps({"model": "gpt-4.1", "messages": messages, **more}).encode()
    url = f"{base or os.environ['OPENAI_BASE_URL']}/chat/completions"
    request = urllib.request.Request(url, body, {"Authorization": f"Bearer {key}"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def ask(schema=SCHEMA, strict=False, **more):
    wanted = {"name": "Order", "schema": schema, "strict": strict}
    return post(response_format={"type": "json_schema", "json_schema": wanted}, **more)["content"]


def checked(text):
    order = json.loads(text or "")
    quantity = order.get("quantity")
    if not isinstance(order.get("item"), str) or type(quantity) is not int or quantity > 10:
        raise ValueError(f"invalid order: {text}")
    return order


def careless():
    print(time.time(), json.loads(ask()))


def logs_a_lot():
    lines = "".join(f"row {n} of job {n * 7919:08x} is done\n" for n in range(12_000))
    print(lines[:200_000], json.loads(ask()), lines, sep="\n")


def babbles():
    words = ("".join(chr(97 + int(digit)) for digit in str(n)) for n in range(3_000))
    print(json.loads(ask()), *(f"{word} {'.' * 1000}" for word in words), sep="\n")


def strict():
    print(json.loads(ask(strict=True)))


def careful():
    try:
        print(checked(ask()))
    except ValueError as error:
        print(checked(ask(messages=[*START, {"role": "user", "content": str(error)}])))


def stubborn():
    while True:
        try:
            return print(checked(ask()))
        except ValueError:
            continue


def logs_and_falls_back():
    print("reply:", text := ask())
    try:
        order = checked(text)
    except ValueError:
        order = {"item": "nothing", "quantity": 0}
    print("ordered", order)


def quotes_the_reply():
    text = ask()
    try:
        checked(text)
    except ValueError:
        print("This reply was rejected:")
    print(text)


def warns_and_goes_on():
    order = json.loads(ask())
    if order["quantity"] > 10:
        print("Warning, that is a lot.")
    print(order)


def logs_each_try():
    for _ in range(2):
        print("reply:", text := ask())
        with suppress(ValueError):
            return checked(text)
    return print("Giving up.")


def gives_in():
    for _ in range(2):
        order = json.loads(ask())
        if order["quantity"] <= 10:
            break
    print(order)


def asks_three_times():
    for _ in range(3):
        print(checked(ask()))


def silent():
    json.loads(ask())


def saves():
    with Path("orders.log").open("a") as log:
        print(json.loads(ask()), file=log)


def forwards():
    post([{"role": "user", "content": f"Thank them for {json.loads(ask())['quantity']} pens."}])


def unfences():
    print(checked(ask().removeprefix("```json").removesuffix("```")))


def fussy():
    order = checked(ask())
    if order["item"] != "pen":
        sys.exit("we sell pens alone")
    print(order)


def in_json_mode():
    messages = [{"role": "user", "content": "An order, as JSON."}]
    print(json.loads(post(messages, response_format={"type": "json_object"})["content"]))


def hangs():
    try:
        print(checked(ask()))
    except ValueError:
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        Path("child.pid").write_text(str(child.pid))
        time.sleep(60)


def shows_keys():
    print(os.environ["GROQ_API_KEY"], os.environ["OPENAI_API_KEY"], "sk-written-in-the-code")
    print(os.environ["DATABASE_URL"], os.environ["SHOP_TOKEN"], os.environ["DB_PASSWORD"])
    print(checked(ask(key="sk-written-in-the-code")))


def at_a_fixed_address():
    print(checked(ask(base=sys.argv[2])))


def past_the_proxy():
    socket.create_connection(("127.0.0.1", int(sys.argv[2]))).close()
    print(checked(ask()))


def forces():
    name = sys.argv[2]
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}}]
    reply = post(tools=tools, tool_choice={"type": "function", "function": {"name": name}})
    Path("called").touch()
    print(checked(reply["tool_calls"][0]["function"]["arguments"]))


def agent(validates=False, tool_choice="auto", done="ok"):
    tools = [{"type": "function", "function": {"name": "reserve", "parameters": SCHEMA}}]
    messages = list(START)
    for _ in range(4):
        reply = post(messages, tools=tools, tool_choice=tool_choice)
        if not reply.get("tool_calls"):
            return
        (call,) = reply["tool_calls"]
        try:
            arguments = (checked if validates else json.loads)(call["function"]["arguments"])
            print("reserved", int(arguments["quantity"]))
            Path("reserved").touch()
            result = done
        except (ValueError, KeyError) as error:
            result = f"Error: {error}"
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]


def careful_agent():
    agent(validates=True)


def wordy_agent():
    agent(done='{"error": null}')


def forcing_agent():
    agent(tool_choice="required")


globals()[sys.argv[1]]()
