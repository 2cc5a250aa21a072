"""One valid value that reads like data, and whose parts can be told apart in a program's output."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from arena import scorer
from arena.generate.accepted import MOST_TO_BEND, Acceptor, listed_examples, texts_for
from arena.model import Json, Schema
from arena.schema.metaschema import malformed
from arena.schema.tree import accept, root_of
from arena.schema.values.examples import examples
from arena.schema.values.positions import Position, positions, replaced
from arena.schema.values.search import NOTHING
from arena.scoring.validation import UncheckableError

MOST_PARTS = 60  # that get a value of their own


def plausible(schema: Schema, given: Sequence[Json] = (), acceptor: Acceptor | None = None) -> Json:
    """The first of `given` that fits, or else a derived value. `NOTHING` if there is none.

    With an `acceptor`, the class's validators must accept it too, and a derived value is changed
    until they do.
    """
    if malformed(schema):
        return NOTHING
    with suppress(UncheckableError):
        for value in given:
            if scorer.is_valid(schema, value) and not (acceptor and acceptor.objections_to(value)):
                return value
        fullest = _derived(json.dumps(schema))
        if acceptor is None or fullest is NOTHING:
            return fullest
        others = (each.value for each in examples(schema, listed_examples(schema)))
        for value in (fullest, *islice(others, MOST_TO_BEND)):
            if (accepted := acceptor.accepted(value)) is not NOTHING:
                return accepted
    return NOTHING


def schema_like(example: Json) -> Schema:
    """The members and types of an example, for a request that carries no schema."""
    if isinstance(example, dict):
        members = {name: schema_like(member) for name, member in example.items()}
        return {"type": "object", "properties": members, "required": list(members)}
    if isinstance(example, list):
        return {"type": "array"}
    if isinstance(example, bool):
        return {"type": "boolean"}
    if example is None:
        return {}
    return {"type": "string" if isinstance(example, str) else "number"}


@lru_cache(maxsize=256)
def _derived(schema_text: str) -> Json:
    schema = json.loads(schema_text)
    if not (found := examples(schema)):
        return NOTHING
    root, value = root_of(schema), found[0].value
    parts = (each for each in positions((root,), value) if type(each.value) in (str, int, float))
    taken: list[Json] = []
    for position in islice(parts, MOST_PARTS):
        free = (other for other in _candidates(position) if other not in taken)
        # The whole is checked for few, since a large schema takes long.
        for other in islice((other for other in free if accept(position.nodes, other)), 2):
            if root.accepts(whole := replaced(value, position.path, other)):
                value = whole
                taken.append(other)
                break
    return value


def _candidates(position: Position) -> Iterator[Json]:
    if not isinstance(position.value, str):
        yield from (position.value + step for step in (*range(MOST_PARTS), -1, -2, -3))
        return
    name = next((key for key in reversed(position.path) if isinstance(key, str)), "text")
    if position.shape.each("format"):
        return
    yield from (text for text in texts_for(name) if len(text) > 2)  # or it is met anywhere
    words = " ".join(re.findall(r"[A-Z]*[a-z0-9]+|[A-Z]+", name)).lower() or "text"
    yield from (f"{adjective} {words}" for adjective in ("Sample", "Second", "Third", "Fourth"))
