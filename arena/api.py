"""The public Python API. Each function does what the command of its name does.

Bad input raises `InputError`. `arena.worker` and `arena.testing` are public too; the rest is not.
"""

import asyncio
import inspect
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

from arena.analysis.lint import Linted
from arena.commands import check as _check
from arena.commands import lint as _lint
from arena.commands.check_options import CheckOptions
from arena.errors import InputError, bad_input
from arena.load.arenas import load_arena
from arena.model import Arena, Evidence, Json, Slot
from arena.results import Row
from arena.run import engine
from arena.run.options import (
    Limits,
    LiveOptions,
    OutputOptions,
    RunOptions,
    Selection,
    TargetOptions,
)
from arena.runtimes.environment import EnvironmentOptions
from arena.store.reader import Run

__all__ = [
    "Arena",
    "Evidence",
    "InputError",
    "Linted",
    "Row",
    "Run",
    "check",
    "lint",
    "load",
    "run",
]

_T = TypeVar("_T")
Names = str | Sequence[str]
SchemaSource = str | Path | Mapping[str, Json] | type  # a file, a schema, or a Pydantic class


def load(source: str | Path) -> Arena:
    """Reads and checks an arena, given its id, its folder or its TOML file. Runs no code."""
    return load_arena(source)


def run(
    *arenas: str | Path | Arena,
    entries: Names = (),
    cases: Names = (),
    providers: Names = (),
    dialects: Names = (),
    models: Names = (),
    base_url: str | None = None,
    max_calls: int | None = None,
    stream: bool = False,
    gateway: str | None = None,
    repeats: int | None = None,
    jobs: int | None = None,
    env: Literal["pinned", "current"] = "pinned",
    adapters: Sequence[str | Path] = (),
    out: str | Path | None = None,
    resume: bool = False,
) -> Run:
    """Runs arenas into a run folder, and opens it. A trial in `error` raises nothing."""
    options = RunOptions(
        Selection(_names(entries), _names(cases), adapters, repeats),
        TargetOptions(
            _names(providers), _names(dialects), _names(models), stream, gateway, base_url
        ),
        EnvironmentOptions(env),
        Limits(jobs),
        LiveOptions(max_calls=max_calls),
        OutputOptions(out, resume),
    )
    return _outside_any_loop(lambda: engine.run(arenas or ["schema_violation"], options))


def check(
    schema: SchemaSource,
    *,
    entries: Names = (),
    dialects: Names = (),
    models: Names = (),
    stream: bool = False,
    gateway: str | None = None,
    slot: Slot | None = None,
    tool: str | None = None,
    examples: Sequence[Json] = (),
    replies: Names = (),
    intended: Sequence[Json] = (),
    jobs: int | None = None,
    env: Literal["project", "pinned", "current"] = "project",
    python: str | None = None,
    cache: bool = True,
    engines: Names = (),
    out: str | Path | None = None,
) -> Run:
    """Checks one schema through the chosen entries. Rows of kind "wire" say what was sent."""
    study = CheckOptions(
        tool=tool,
        slot=slot,
        examples=list(map(json.dumps, examples)),
        replies=_names(replies),
        intended=list(map(json.dumps, intended)),
        python=python,
        engines=_names(engines),
    )
    options = RunOptions(
        Selection(_names(entries)),
        TargetOptions((), _names(dialects), _names(models), stream, gateway),
        EnvironmentOptions(env),
        Limits(jobs),
        output=OutputOptions(out, use_cache=cache),
    )
    with _as_source(schema) as source:
        return _outside_any_loop(lambda: _check.check(source, study, options))


def lint(
    schema: SchemaSource,
    *,
    providers: Names = (),
    strict: bool = False,
    slot: Slot | None = None,
    fix: bool = False,
) -> list[Linted]:
    """Says whether these providers would accept each schema that the source holds."""
    with _as_source(schema) as source:
        return _outside_any_loop(
            lambda: _lint.lint([source], _names(providers), strict=strict, slot=slot, fix=fix)
        )


def _names(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@contextmanager
def _as_source(schema: SchemaSource) -> Iterator[str]:
    if isinstance(schema, str | Path):
        yield str(schema)
    elif isinstance(schema, type):
        yield _class_source(schema)
    else:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "schema.json")).write_text(json.dumps(schema), encoding="utf-8")
            yield str(file)


def _class_source(model: type) -> str:
    """The class as FILE:Name. It cannot be in `__main__`, which a worker would run again."""
    file = getattr(inspect.getmodule(model), "__file__", None)
    if not file or model.__module__ == "__main__" or "." in model.__qualname__:
        fix = "define it at the top of a module that you import, or pass its model_json_schema()."
        raise bad_input(f"the class {model.__qualname__} cannot be imported", fix)
    return f"{file}:{model.__name__}"


def _outside_any_loop(work: Callable[[], _T]) -> _T:
    """Does the work, on a thread if this one has an event loop already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(work).result()
    return work()
