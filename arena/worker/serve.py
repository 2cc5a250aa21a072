"""The worker's loop: a task a line in, a result a line out. See docs/adding-an-adapter.md."""

import asyncio
import contextvars
import gc
import inspect
import json
import logging
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

from arena.worker import classes, loopback, mcp_client, streams, user_code
from arena.worker.encode import encode
from arena.worker.readings import reading
from arena.worker.task import Task, UnknownDialectError
from arena.worker.user_tools import InexpressibleError

PROTOCOL = 1

_warned: contextvars.ContextVar[list[str]] = contextvars.ContextVar("warned")


def main(adapter_file: str, lanes: int) -> None:
    tasks, results = streams.take()
    queue: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=streams.read, args=(tasks, queue), daemon=True).start()
    blocked = loopback.allow_nothing_else()
    gc.disable()  # what an import makes lives for ever, so no collection need ever look at it
    adapter = user_code.import_file("arena_adapter", Path(adapter_file))
    gc.freeze()
    gc.enable()
    _record_warnings()
    lock = threading.Lock()

    def send(message: dict[str, Any]) -> None:
        with lock:
            results.write(json.dumps(message) + "\n")
            results.flush()

    def work(lines: SimpleQueue[str]) -> None:
        loop = asyncio.new_event_loop()  # one for life, as a kept client is bound to its loop
        while True:
            asyncio.set_event_loop(loop)
            result = _attempt(adapter, json.loads(lines.get()), loop)
            with lock:
                result["blocked"], blocked[:] = sorted(set(blocked)), []
            send(result)

    send({"protocol": PROTOCOL})
    if lanes == 1:
        work(queue)  # on the main thread, where a user's program would run
    by_lane: list[SimpleQueue[str]] = [SimpleQueue() for _ in range(lanes)]
    for lines in by_lane:
        threading.Thread(target=work, args=(lines,), daemon=True).start()
    while True:
        line = queue.get()
        by_lane[json.loads(line)["lane"]].put(line)


def _record_warnings() -> None:
    """Gives each warning, and each log record of that level or worse, to its trial."""
    make_record = logging.getLogRecordFactory()

    def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        _warned.get([]).append(f"{category.__name__}: {message}")

    # No handler would do: some frameworks keep their records from the root logger.
    def make_and_keep_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = make_record(*arguments, **keywords)
        if (record.levelno or 0) >= logging.WARNING:
            with suppress(Exception):  # a malformed log call must not fail the framework's own code
                _warned.get([]).append(f"{record.levelname} {record.name}: {record.getMessage()}")
        return record

    warnings.showwarning = show_warning
    logging.setLogRecordFactory(make_and_keep_record)


def _attempt(
    adapter: ModuleType, message: dict[str, Any], loop: asyncio.AbstractEventLoop
) -> dict[str, Any]:
    result: dict[str, Any] = {"lane": message["lane"], "tool_runs": [], "warnings": []}
    if missing := mcp_client.why_missing(message.get("mcp")):
        return result | {"error": missing}
    _warned.set(result["warnings"])
    try:
        call = getattr(adapter, message["call"])
        task = Task(message, result["tool_runs"])
        result["reported"] = task.reported
        result["class_schema"] = _class_schema(task, message["handed"])
        result |= _as_the_class_reads(task, message)
        result["mistyped"] = task.tools[0].mistyped if message["handed"] == "tool_function" else []
    except InexpressibleError as error:
        return result | {"unsupported": str(error)}
    except Exception:
        return result | {"error": traceback.format_exc()}
    _forget_shown_warnings()
    try:
        value = call(task)
        value = loop.run_until_complete(value) if inspect.isawaitable(value) else value
    except InexpressibleError as error:
        return result | {"unsupported": str(error)}
    except UnknownDialectError as error:
        return result | {"error": str(error)}
    except BaseException as error:  # a framework may even call sys.exit
        return result | {"exception": _described(error, str(adapter.__file__))}
    try:
        return result | {"value": encode(value)}
    except Exception:
        return result | {"error": traceback.format_exc()}


def _class_schema(task: Task, handed: str | None) -> Any:
    if handed is None:
        return None
    model = task.output_class if handed == "output_class" else task.tools[0].input_class
    try:
        return classes.meaning(model, of_function=handed == "tool_function")
    except (ImportError, InexpressibleError):
        raise
    except Exception as error:
        raise InexpressibleError(f"Pydantic cannot describe the class: {error}") from error


def _as_the_class_reads(task: Task, message: dict[str, Any]) -> dict[str, Any]:
    if message["handed"] is None:
        return {}
    is_output = message["handed"] == "output_class"
    spec = message["class"] if is_output else message["tools"][0]["class"]
    model = task.output_class if is_output else task.tools[0].input_class
    with warnings.catch_warnings():  # they would pass for the framework's
        warnings.simplefilter("ignore")
        readings = {reply: reading(model, reply) for reply in message["to_read"]}
    if "source" not in spec:
        return {"users_class": True, "readings": readings}
    # Of a class that was made from the schema, only a loss is news.
    return {"readings": {reply: r for reply, r in readings.items() if r.get("value") != reply}}


def _forget_shown_warnings() -> None:
    """Lets each warning show again, or it would belong to whichever trial came first."""
    with warnings.catch_warnings():
        pass


def _described(error: BaseException, adapter_file: str) -> dict[str, Any]:
    causes = {kind.__name__: None for link in _chain(error) for kind in type(link).__mro__[:-2]}
    text = "".join(traceback.format_exception(error))
    folders = (*sys.path, *map(str, (Path(adapter_file).parents[1], Path(__file__).parents[2])))
    for folder in sorted(filter(None, folders), key=len, reverse=True):
        text = text.replace(f'File "{folder}{os.sep}', 'File "')  # reports get shared
    return {
        "name": type(error).__name__,
        "message": str(error),
        "traceback": text,
        "causes": list(causes),
    }


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
