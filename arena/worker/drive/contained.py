"""Runs one step of the user's code, with limits on its time, its sleeps and its output."""

import asyncio
import builtins
import inspect
import io
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from arena.worker.drive.redirect import Stopped
from arena.worker.drive.returned import flattened
from arena.worker.drive.stand_ins import MARK
from arena.worker.user_tools import is_installed

KEPT_BYTES = 16 * 1024  # from the end of what a step prints
SLEEP_SHARE = 0.01  # of each wait, such as the one between two retries
MOST_ITEMS = 1_000  # of a stream that a function returns


class _Tail(io.RawIOBase):
    def __init__(self, number: int) -> None:
        self.kept, self._number = b"", number

    def write(self, data: Any) -> int:
        self.kept = (self.kept + bytes(data[-KEPT_BYTES:]))[-KEPT_BYTES:]
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._number


class Contained:
    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._loop = asyncio.new_event_loop()  # one for life, as a kept client is bound to its loop
        self._tails = {"stdout": _Tail(1), "stderr": _Tail(2)}
        self._has_typed = False
        for name, tail in self._tails.items():
            os.dup2(os.open(os.devnull, os.O_WRONLY), tail.fileno())
            stream = io.TextIOWrapper(tail, "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
            setattr(sys, name, stream)
        sleep, sleep_async = time.sleep, asyncio.sleep
        time.sleep = lambda seconds: sleep(seconds * SLEEP_SHARE)  # type: ignore[operator]
        asyncio.sleep = lambda delay, result=None: sleep_async(delay * SLEEP_SHARE, result)
        builtins.input = self._typed
        if os.name == "posix":  # elsewhere, asyncio listens for its own sake
            socket.socket.listen = _serve_nothing  # type: ignore[method-assign]

    def run(self, step: Callable[[], Any], seconds: float) -> dict[str, Any]:
        """Runs a step, and gives its `returned`, `exception` or `stopped`, and its `printed`."""
        result: dict[str, Any] = {}
        self._has_typed = False
        for tail in self._tails.values():
            tail.kept = b""
        asyncio.set_event_loop(self._loop)
        try:
            with _limit(seconds):
                self._last_value = self._finished(step())  # kept, for what it holds to be found
                result["returned"] = flattened(self._last_value)
        except BaseException as error:  # a script may even call sys.exit
            if stopped := next((e for e in _chain(error) if isinstance(e, Stopped)), None):
                result["stopped"] = str(stopped)
            elif not (isinstance(error, SystemExit) and not error.code):
                result["exception"] = self._described(error)
                last = (traceback.extract_tb(each.__traceback__)[-1:] for each in _chain(error))
                files = (frame.filename for frames in last for frame in frames)
                result["raised_by_the_project"] = not all(map(is_installed, files))
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        printed = {name: tail.kept.decode(errors="replace") for name, tail in self._tails.items()}
        return result | {"printed": printed}

    def _finished(self, value: Any) -> Any:
        if inspect.isawaitable(value) and not isinstance(value, str):
            return self._finished(self._loop.run_until_complete(_awaited(value)))
        value = getattr(value, "body_iterator", value) if not isinstance(value, str) else value
        if inspect.isasyncgen(value):
            return self._loop.run_until_complete(_listed(value))
        return list(islice(value, MOST_ITEMS)) if inspect.isgenerator(value) else value

    def _typed(self, prompt: object = "") -> str:
        """Stands in for `input`: the user types one line, and then ends the input."""
        if self._has_typed:
            raise Stopped("input")
        self._has_typed = True
        return MARK

    def _described(self, error: BaseException) -> dict[str, Any]:
        """The exception, as the fields of `arena.model.Raised`."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            f for f in frames if f.filename.startswith(self._root) and not is_installed(f.filename)
        ]
        lines = [f"{Path(f.filename).relative_to(self._root).as_posix()}:{f.lineno}" for f in own]
        causes = {kind.__name__: None for e in _chain(error) for kind in type(e).__mro__[:-2]}
        return {
            "name": type(error).__name__,
            "message": str(error)[:2000].replace(self._root + os.sep, ""),
            "traceback": "\n".join(lines),
            "causes": list(causes),
        }


async def _awaited(value: Any) -> Any:
    return await value


async def _listed(stream: Any) -> list[Any]:
    items = []
    async for item in stream:
        items.append(item)
        if len(items) == MOST_ITEMS:
            break
    return items


def _serve_nothing(*_: object) -> None:
    raise Stopped("server")


@contextmanager
def _limit(seconds: float) -> Iterator[None]:
    """Stops the step after that time. Without a timer, the harness ends the process."""

    def stop(*_: object) -> None:
        raise Stopped("time")

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)
    try:
        yield
    finally:
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    for each in chain:
        linked = (each.__cause__, each.__context__, *getattr(each, "exceptions", ()))
        chain += [link for link in linked if isinstance(link, BaseException) and link not in chain]
    return chain
