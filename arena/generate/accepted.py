"""Bends a value that fits a class's JSON Schema until the class's validators accept it too.

The search is led by the class's own objections. It counts steps, so it always ends alike.
"""

import heapq
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count, islice
from operator import getitem

from arena import scorer
from arena.model import Json, Objection, Reading, Schema
from arena.schema.tree import root_of
from arena.schema.values.positions import positions, replaced
from arena.schema.values.search import NOTHING
from arena.scoring.subschemas import JsonPath

MAX_ROUNDS = 40  # for one value; a round mends one objection at most
MAX_CANDIDATES = 1_500  # in one round
MAX_READINGS = 40_000  # for one class
MOST_TO_BEND = 24  # derived values, for one class
BATCH = 50

# Code often checks these by the field's name, with nothing about it in the schema.
_BY_NAME = {
    r"e_?mail": ("ada@example.com",),
    r"(^|_)(url|uri|link|website)$": ("https://example.com/page",),
    r"(^|_)date($|_)": ("2024-05-17",),
    r"(_at|timestamp|datetime)$": ("2024-05-17T09:30:00Z",),
    r"phone|mobile|(^|_)tel($|_)": ("+12025550143", "2025550143"),
    r"currency": ("USD",),
    r"country": ("US", "USA", "Germany"),
    r"(^|_)lang|locale": ("en", "en-US"),
    r"zone|(^|_)tz($|_)": ("UTC", "Europe/Berlin"),
    r"zip|postal|post_?code": ("94105",),
    r"(^|_)state($|_)": ("CA",),
    r"iban": ("DE89370400440532013000",),
    r"card(_?n(o|um|umber))?$": ("4242424242424242",),
    r"isbn": ("9780306406157",),
}
_TEXTS = (
    *("19.90", "7", "0", "12345", "https://example.com/page", "ada@example.com", "Ada Lovelace"),
    *("2099-05-11", "2024-05-11", "2099-05-11T09:30:00Z", "09:30", "1.2.3", "#336699", "US"),
    *("Alpha-Bravo-2024!", "This is a whole sentence, of some length, that ends as it should."),
)
_NUMBERS = (1, 0, 2, 10, 18, 50, 100, 1000, 2024, 0.5, -1)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_YEAR = re.compile(r"\d{4}(?=-\d\d-\d\d)")


@dataclass
class Acceptor:
    """Searches for values that both a schema and the user's class accept."""

    schema: Schema
    read: Callable[[Sequence[Json]], list[Reading]]
    constants: Sequence[str | float] = ()  # those in the code of the class's validators
    objections: list[tuple[Json, Objection]] = field(default_factory=list)  # to values as derived
    _spent: int = 0

    def accepted(self, value: Json) -> Json:
        """The value or one near it, valid by the schema and by the class. Else `NOTHING`."""
        self.objections += [(value, each) for each in self.objections_to(value)]
        return self.mended(value, lambda each: scorer.is_valid(self.schema, each))

    def objections_to(self, value: Json) -> list[Objection]:
        return self.read([value])[0].get("objections", [])

    def mended(self, value: Json, is_allowed: Callable[[Json], bool]) -> Json:
        if not (objections := self.objections_to(value)):
            return value
        order = count()
        waiting = [(_weight(objections), next(order), value, objections)]
        met = {_state(objections)}
        for _ in range(MAX_ROUNDS):
            if not waiting:
                break
            weight, _, value, objections = heapq.heappop(waiting)
            for candidate, left in self._tried(value, objections[0]):
                if _state(left) in met or _weight(left) > weight or not is_allowed(candidate):
                    continue
                if not left:
                    return candidate
                met.add(_state(left))
                heapq.heappush(waiting, (_weight(left), next(order), candidate, left))
                if _weight(left) < weight:
                    break
        return NOTHING

    def _tried(self, value: Json, objection: Objection) -> Iterator[tuple[Json, list[Objection]]]:
        candidates = islice(self._candidates(value, objection), MAX_CANDIDATES)
        while self._spent < MAX_READINGS and (batch := list(islice(candidates, BATCH))):
            self._spent += len(batch)
            for candidate, reading in zip(batch, self.read(batch), strict=True):
                yield candidate, reading.get("objections", [])

    def _candidates(self, whole: Json, objection: Objection) -> Iterator[Json]:
        """The likeliest first: the author's examples, the objection's words, then common values."""
        path, message = path_of(whole, objection), objection["message"]
        yield _with_examples(self.schema, whole)
        leaves = list(_leaves(reduce(getitem, path, whole), path))
        leaves.sort(key=lambda leaf: _name(leaf[0]).lower() not in message.lower())
        numbers = [json.loads(text) for text in _NUMBER.findall(message) if _is_json(text)]
        for place, leaf in leaves:
            others = _from_words(leaf, _name(place), numbers, message, self.constants)
            yield from (replaced(whole, place, other) for other in others)
        for number in (0, 1):  # sums and products of these are easy to get right
            yield _with_numbers(whole, leaves, number)
        for place, leaf in leaves:
            alike = [other for _, other in leaves if type(other) is type(leaf) and other != leaf]
            yield from (replaced(whole, place, other) for other in (*_common(leaf), *alike[:4]))
        yield from _reshaped(whole, path)


def path_of(value: Json, objection: Objection) -> JsonPath:
    """An objection also names a union's branches, which are no places in the value."""
    path: list[str | int] = []
    for key in objection["path"]:
        is_item = isinstance(value, list) and isinstance(key, int) and key < len(value)
        if is_item or (isinstance(value, dict) and key in value):
            path.append(key)
            value = value[key]
    return tuple(path)


def listed_examples(schema: Schema) -> list[Json]:
    """The whole values that a class's author gives, which its validators are likely to accept."""
    listed = schema.get("examples")
    return listed if isinstance(listed, list) else []


def texts_for(name: str) -> list[str]:
    """Strings that a field of this name is likely to be checked for."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return [text for word, texts in _BY_NAME.items() if re.search(word, name) for text in texts]


def _from_words(
    leaf: Json, name: str, numbers: list[float], message: str, constants: Sequence[str | float]
) -> Iterator[Json]:
    known = [*reversed(numbers), *(c for c in constants if not isinstance(c, str))]
    if isinstance(leaf, bool):
        yield not leaf
    elif isinstance(leaf, int | float):
        yield from (number + step for step in (0, 1, -1) for number in known)
    elif isinstance(leaf, str):
        yield from texts_for(name)
        if _NUMBER.fullmatch(leaf):
            yield from map(str, known)
        if year := _YEAR.match(leaf):
            yield from (f"{int(year[0]) + step}{leaf[4:]}" for step in (1, -1))
        words = [single or double for single, double in _QUOTED.findall(message)]
        for word in (*(c for c in constants if isinstance(c, str)), *words):
            yield from (word + leaf, leaf + word, word, f"{word}123", f"{leaf}{word}{leaf}")


def _common(leaf: Json) -> Sequence[Json]:
    if isinstance(leaf, str):
        return (*_TEXTS, leaf.upper(), leaf.title())
    return () if isinstance(leaf, bool) or leaf is None else _NUMBERS


def _with_examples(schema: Schema, whole: Json) -> Json:
    found = list(positions((root_of(schema),), whole))
    for site in reversed(found):  # the deepest first, so that each path is still there
        listed = (node.schema.get("examples") for node in (*site.nodes, *site.shape.nodes))
        if examples := next((each for each in listed if each and isinstance(each, list)), None):
            whole = replaced(whole, site.path, examples[0])
    return whole


def _with_numbers(whole: Json, leaves: Sequence[tuple[JsonPath, Json]], number: int) -> Json:
    for place, leaf in leaves:
        if isinstance(leaf, int | float) and not isinstance(leaf, bool):
            whole = replaced(whole, place, number)
    return whole


def _reshaped(whole: Json, path: JsonPath) -> Iterator[Json]:
    """Variations of a value, each with a member left out or a list of another length."""
    part = reduce(getitem, path, whole)
    if isinstance(part, list):
        yield from (replaced(whole, path, part * times) for times in (2, 3, 0))
    for key in part if isinstance(part, dict) else ():
        yield replaced(whole, path, {name: part[name] for name in part if name != key})
        if isinstance(part[key], list | dict):
            yield from _reshaped(whole, (*path, key))
    if path and isinstance(path[-1], str):
        outer = reduce(getitem, path[:-1], whole)
        yield replaced(whole, path[:-1], {name: outer[name] for name in outer if name != path[-1]})


def _leaves(value: Json, path: JsonPath) -> Iterator[tuple[JsonPath, Json]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(child, (*path, key))


def _name(path: JsonPath) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def _is_json(number: str) -> bool:
    return not re.match(r"-?0\d", number) and len(number) < 30


def _weight(objections: Sequence[Objection]) -> int:
    """A class's own validator runs once its fields pass, so a shallower objection is progress."""
    return sum(len(each["path"]) + 1 for each in objections)


def _state(objections: Sequence[Objection]) -> frozenset[tuple[str, str]]:
    """The paths and messages of these objections, less the values that they quote."""
    return frozenset(
        (str(each["path"]), _QUOTED.sub("", _NUMBER.sub("", each["message"])))
        for each in objections
    )
