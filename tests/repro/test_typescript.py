"""A Node adapter's code keeps JavaScript's meaning on its way through the specialiser."""

import pytest

from arena.repro.specialise.values import TooDynamicError
from arena.repro.typescript.script import program
from arena.repro.typescript.task import KnownTask
from tests.repro.test_specialise import MESSAGE

HEAD = 'import { make, send } from "@some/sdk";\nimport type { Task } from "./arena/task.ts";\n'


def shortened(body, folder, helpers=""):
    source = f"{HEAD}{helpers}\nexport async function ask(task: Task): Promise<any> {{ {body} }}"
    (folder / "adapter.ts").write_text(source)
    task = KnownTask(MESSAGE | {"mcp": None}, described=True, reports=())
    return program(task.through(folder / "adapter.ts"), task)[1]


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("return send(task.tools ? 1 : 2);", "send(1)"),  # an empty list is true
        ("return send(task.mcpUrl || null, undefined);", "send(null, undefined)"),
        ("return send({ a: 1, ...task.options });", 'send({ a: 1, retries: 2, "max-wait": 1 })'),
        ("return send(`${task.endpoint.model}/${task.endpoint.stream}`);", "send(`m/${false}`)"),
        (
            "return new make(task.prompt).finally(send);",
            """new make('Say "{hi}"\\n').finally(send)""",
        ),
        ("const { model: name } = task.endpoint; return send([name as string]);", 'send(["m"])'),
        ("return send((x: number) => ({ x }));", "send((x) => ({ x }))"),
        (
            'switch (task.endpoint.dialect) { case "a": return 0; case "gemini": case "b": '
            "return send(1); default: throw new UnknownDialectError(); }",
            "send(1)",
        ),
    ],
)
def test_plain_code_is_followed(body, call, tmp_path):
    unreached = "function other() { for (let each of []) {} }"
    assert shortened(body, tmp_path, unreached).splitlines()[0] == f"const result = await {call};"


def test_a_promise_that_a_helper_returns_is_waited_for(tmp_path):
    code = shortened(
        "return (await one()).text;", tmp_path, "async function one() { return send(); }"
    )
    assert code.startswith("const result = await send();")


@pytest.mark.parametrize(
    "body",
    [
        "let tries = 0; return tries;",
        "try { return send(); } finally { make(); }",
        "return send(task);",
        "return send(task.prompt.replace(/a/, ''));",
        "return task.options.retries ?? 1;",
        "const a = 1; { const a = 2; } return a;",
        'switch (task.prompt) { case "a": make(); case "b": return 1; }',
    ],
)
def test_it_does_not_guess(body, tmp_path):
    with pytest.raises(TooDynamicError):
        shortened(body, tmp_path)
