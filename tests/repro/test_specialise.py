"""Specialised code makes the same calls as the adapter, in the same order, or is not made."""

import ast
import asyncio
import inspect
import sys
import textwrap
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.repro import layout
from arena.repro.python import checked, program
from arena.repro.replies import literal
from arena.repro.specialise.values import TooDynamicError
from arena.repro.task import KnownTask
from arena.worker import Task

MESSAGE = {
    "call": "ask",
    "endpoint": {
        "dialect": "gemini",
        "base_url": "u",
        "api_key": "k",
        "model": "m",
        "stream": False,
    },
    **{"instructions": "Be brief.", "prompt": 'Say "{hi}"\n', "schema": {}, "class": None},
    **{"tools": [], "options": {"retries": 2, "max-wait": 1}, "model_options": {}},
}
SHORT = {
    "a helper's steps come after the arguments before it": """
        def helper():
            lib.note("second")
            return lib.note("third")
        def ask(task):
            return lib.note(lib.note("first"), helper(), lib.note("last"))
    """,
    "a dict that a helper changes": """
        def add(settings):
            settings |= {"b": 2}
            del settings["a"]
        def ask(task):
            settings = {"a": 1, **task.options}
            add(settings)
            return lib.note(**settings)
    """,
    "a dict that other code fills": """
        def ask(task):
            found = {}
            lib.fill(found)
            return "filled" if found else "empty"
    """,
    "a dict that changes in a branch": """
        def ask(task):
            settings = {"a": 1}
            if lib.note("no") is None:
                settings["a"] = 2
            return settings["a"]
    """,
    "a list that grows in a loop": """
        def ask(task):
            said = [task.prompt]
            while len(said) < 3:
                said.append(lib.note(*said))
            return said
    """,
    "a variable's earlier value": """
        def ask(task):
            last, pairs = None, []
            for number in range(3):
                before = last
                last = number
                pairs.append((before, last))
            return pairs
    """,
    "an assignment in a loop's test": """
        def ask(task):
            while (last := lib.note(task.prompt)) < 3:
                lib.note(last)
            return last
    """,
    "a helper that branches, within a comprehension": """
        def described(number, *, limit):
            said = {"number": number}
            if number > limit:
                said["large"] = lib.note(number)
            return said
        def ask(task):
            return [described(each, limit=task.options["retries"]) for each in range(5)]
    """,
    "an early return": """
        def first(limit):
            for number in range(5):
                if lib.note(number) > limit:
                    return number
            return None
        def ask(task):
            return [first(2), "end"]
    """,
    "a call that is not reached": """
        def helper(word):
            return lib.note(word)
        def ask(task):
            return lib.note("yes") or helper("never")
    """,
    "a call whose result is thrown away": """
        def ask(task):
            return {"a": lib.note("a"), "b": lib.note("b")}["b"]
    """,
    "a cached client": """
        from functools import cache
        @cache
        def client(endpoint):
            return lib.note(endpoint.model)
        def ask(task):
            return client(task.endpoint), client(task.endpoint)
    """,
    "a callback": """
        def ask(task):
            def body(text, times=2):
                "What it does."
                return f"{task.endpoint.model}{text}" * times
            return lib.apply(body), lib.apply(lambda text: text + task.prompt), body.__doc__
    """,
    "a context": """
        def inside(task):
            with lib.context() as held:
                return lib.note(held, task.prompt)
        def ask(task):
            return lib.note(inside(task))
    """,
    "an exception that is caught": """
        def ask(task):
            result = "unset"
            try:
                result = int(task.prompt)
            except ValueError as error:
                lib.note(type(error).__name__)
            return result
    """,
    "a coroutine": """
        import asyncio
        async def step(word):
            await asyncio.sleep(0)
            return lib.note(word)
        async def ask(task):
            return [await step(word) for word in ("a", "b")]
    """,
    "a stream that is read for its effect": """
        def ask(task):
            for event in map(lib.note, "ab"):
                task.report("error", None)
    """,
    "a call within a report that is left out": """
        def ask(task):
            task.report("state", lib.note("finish"))
            if lib.note("wait"):
                task.report("late", True)
    """,
    "names that two helpers share": """
        def double(item):
            value = [item * each for each in range(3)]
            return value + value
        def ask(task):
            value = lib.note(1)
            return [double(each) for each in (value, 5)], [value for each in range(2)]
    """,
    "the dialect's own branch": """
        def ask(task):
            match task.endpoint.dialect:
                case "anthropic":
                    import absent_sdk as sdk
                case "gemini" | "other":
                    from os import path as sdk
            return sdk.basename(task.endpoint.pick({"gemini": "a/b"})), task.endpoint.base_url
    """,
}
REFUSED = {
    "the task is handed on": "def ask(task): return lib.note(task)",
    "recursion": "def ask(task): return lib.note(1) and ask(task)",
    "a generator": "def each(): yield 1\ndef ask(task): return list(each())",
    "a global": "n = 0\ndef ask(task):\n global n\n n += 1",
    "an optional import": "try:\n import absent\nexcept ImportError:\n pass\ndef ask(task): ...",
    "a late change": "def ask(task):\n x = 1\n f = lib.note(lambda: x)\n x = 2",
    "a list that a loop has read": """
        def ask(task):
            seen = []
            for each in range(2):
                lib.note(bool(seen))
                seen.append(each)
    """,
    "a callback for each round of a loop": """
        def keeping(number):
            return lambda: number
        def ask(task):
            return [keeping(each) for each in range(2)]
    """,
    "a callback that keeps a changing variable": """
        def keeping(number):
            return lib.note(lambda: number)
        def ask(task):
            count = lib.note()
            count += 1
            keeping(count)
            count += 1
    """,
    "a suppressed exception": """
        from contextlib import suppress
        def ask(task):
            with suppress(ValueError):
                return int("x")
    """,
}


@pytest.fixture
def calls(monkeypatch):
    """Each call of `lib`, which stands for any code that the specialiser cannot see."""
    made = []

    def note(*given, **named):
        made.append(repr((given, named)))
        return len(made)

    @contextmanager
    def context():
        yield note("in")
        note("out")

    tools = {"fill": lambda table: table.update(a=1), "apply": lambda function: function("x")}
    monkeypatch.setitem(sys.modules, "lib", SimpleNamespace(note=note, context=context, **tools))
    return made


def shortened(source, folder):
    (folder / "adapter.py").write_text(source)
    task = KnownTask(MESSAGE, described=True, reports=())
    made = program(task.through(folder / "adapter.py"), task.definitions, "results.append(_)")
    imports = {f"import {each.module}" for each in made.imports if not each.member}
    imports |= {f"from {each.module} import {each.member}" for each in made.imports if each.member}
    return checked("\n".join([*imports, "results, base_url = [], 'u'", made.call]))


@pytest.mark.parametrize("name", SHORT)
def test_it_does_what_the_adapter_does(name, calls, tmp_path):
    source, adapter, script = "import lib\n" + textwrap.dedent(SHORT[name]), {}, {}
    exec(source, adapter)
    result = adapter["ask"](Task(MESSAGE, []))
    expected = (asyncio.run(result) if inspect.iscoroutine(result) else result), calls.copy()
    calls.clear()
    exec(code := shortened(source, tmp_path), script)
    assert (script["results"][0], calls) == expected, code
    assert "task" not in code and "absent" not in code


@pytest.mark.parametrize("name", REFUSED)
def test_it_does_not_guess(name, tmp_path):
    with pytest.raises(TooDynamicError):
        shortened("import lib\n" + textwrap.dedent(REFUSED[name]), tmp_path)


TEXT = st.text(st.sampled_from("ab '\"`\\\n\r,([{}])#\u2028\x1b for "), max_size=60)


@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)))
def test_text_stays_text_when_lines_are_broken(value):
    code = layout.wrapped(f"value = {literal(value, layout.quoted)}")
    assert ast.literal_eval(ast.parse(code).body[0].value) == value
