"""Runs beside a grammar engine: compiles a schema there, and asks which values it can write.

A grammar fixes the order of keys and the spelling of numbers and strings, and a model simply
follows it. So a value counts as stopped only if no order and no spelling that we try gets through.
"""

import json
import os
import runpy
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Protocol

ValuePath = tuple[str | int, ...]
Written = tuple[Any, str]  # the grammar's state, and the text that led to it


class Grammar(Protocol):
    """What an engine's driver.py defines. It is made from a schema's text, or raises."""

    start: Any

    def after(self, state: Any, text: str) -> Any:
        """The state after this text, or None if it is not allowed. `state` stays as it is."""

    def is_complete(self, state: Any) -> bool: ...


class BlockedError(Exception):
    def __init__(self, path: ValuePath) -> None:
        self.path = path


class ValueWriter:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar

    def offer(self, value: Any) -> dict[str, Any]:
        """The text that got through, or the place in the value where the grammar stopped it."""
        start = (self._grammar.start, "")
        try:
            plain = self._then(start, _compact(value))
            if not (plain and self._grammar.is_complete(plain[0])):
                plain = self._value(start, value, ())
        except BlockedError as blocked:
            return {"stopped_at": blocked.path}
        return {"text": plain[1]} if self._grammar.is_complete(plain[0]) else {"stopped_at": ()}

    def _then(self, written: Written, text: str) -> Written | None:
        state = self._grammar.after(written[0], text)
        return None if state is None else (state, written[1] + text)

    def _must(self, written: Written, text: str, path: ValuePath) -> Written:
        if further := self._then(written, text):
            return further
        raise BlockedError(path)

    def _value(self, written: Written, value: Any, path: ValuePath) -> Written:
        if isinstance(value, dict):
            return self._object(self._must(written, "{", path), value, path)
        if isinstance(value, list):
            written = self._must(written, "[", path)
            for index, item in enumerate(value):
                written = self._must(written, ",", path) if index else written
                written = self._value(written, item, (*path, index))
            return self._must(written, "]", path)
        for text in _spellings(value):
            if (further := self._then(written, text)) and self._may_end(further, path):
                return further
        raise BlockedError(path)

    def _may_end(self, written: Written, path: ValuePath) -> bool:
        """Whether the value may end here. A number may only be the start of a longer one."""
        if not path:
            return self._grammar.is_complete(written[0])
        return any(self._then(written, mark) for mark in ",]}")

    def _object(self, opened: Written, value: dict[str, Any], path: ValuePath) -> Written:
        """Writes an object. If a key is not allowed, it takes any other order that gets further."""
        order = list(value)
        steps = self._members([opened], order, value, path)
        while (done := len(steps) - 1) < len(order):
            for kept, other in _reorderings(order, done):
                try:
                    further = self._members(steps[: kept + 1], other, value, path)
                except BlockedError:
                    if kept == done:
                        raise
                    continue  # the key was taken for an undeclared one there
                if len(further) > len(steps):
                    order, steps = other, further
                    break
            else:
                raise BlockedError((*path, order[done]))
        return self._must(steps[-1], "}", path)

    def _members(
        self, steps: list[Written], order: list[str], value: dict[str, Any], path: ValuePath
    ) -> list[Written]:
        """Adds a step for each further member, up to the first whose key is not allowed."""
        for key in order[len(steps) - 1 :]:
            comma = "," if len(steps) > 1 else ""
            named = (self._then(steps[-1], f"{comma}{text}:") for text in _spellings(key))
            if not (written := next(filter(None, named), None)):
                break
            steps.append(self._value(written, value[key], (*path, key)))
        return steps


def _reorderings(order: list[str], stuck: int) -> Iterator[tuple[int, list[str]]]:
    """Other orders around the stuck key, each with how many keys keep their place."""
    moves = [(stuck, place) for place in reversed(range(stuck))]
    moves += [(later, stuck) for later in range(stuck + 1, len(order))]
    for source, place in moves:
        other = order.copy()
        other.insert(place, other.pop(source))
        yield place, other


def _spellings(scalar: Any) -> list[str]:
    texts = [_compact(scalar), json.dumps(scalar)]
    if isinstance(scalar, int | float) and not isinstance(scalar, bool):
        texts.append(format(Decimal(texts[0]), "f"))
        if scalar == int(scalar):
            texts += [str(int(scalar)), f"{int(scalar)}.0"]
    return list(dict.fromkeys(texts))


def _compact(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays an escape


def main(driver: str) -> None:
    """Prints a line when the engine has loaded, and then answers each line of input."""
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # what an engine prints must not pass for an answer
    compiled = runpy.run_path(driver)["Grammar"]
    print("{}", file=answers, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        answer: dict[str, Any] = {}
        try:
            if "schema" in request:
                writer = ValueWriter(compiled(request["schema"]))
            else:
                answer = writer.offer(request["value"])
        except BaseException as error:  # a panic in Rust is no Exception
            answer = {"error": str(error) or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
