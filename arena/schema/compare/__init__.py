"""Two schemas compared by meaning. A difference is claimed only with a value that shows it."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from arena import scorer
from arena.model import Json, Schema
from arena.schema import effort
from arena.schema.compare import descriptions
from arena.schema.metaschema import malformed
from arena.schema.tree import Node, Nodes, Tree, root_of
from arena.schema.values.breaking import Constraint, breaking_values
from arena.schema.values.causes import Cause, causes_of, nodes_at
from arena.schema.values.examples import examples_of
from arena.schema.values.positions import Position
from arena.schema.values.search import NOTHING, Search
from arena.schema.values.shapes import shapes
from arena.schema.values.violations import MAX_STALLS, targets
from arena.scoring.subschemas import JsonPath
from arena.scoring.validation import UncheckableError

MAX_PROBED = 6_000_000  # characters of JSON tried against one pair of schemas
ALLOWANCES = 4  # of effort, since a comparison that stops early leaves a gate without a verdict
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format", "minItems", "maxItems"),
)
_PROBE_COST = 200  # characters that each probe counts for, beyond its own

DifferenceKind = Literal["broken", "loosened", "tightened"]


@dataclass(frozen=True)
class Difference:
    """One way in which the schema that was sent differs in meaning from the one given."""

    verdict: DifferenceKind
    pointer: str  # into the given schema; for a fault of the sent one alone, into that
    keyword: str
    message: str  # why the stricter of the two rejects the witness
    witness: str | None = None  # JSON text, as `null` can be a witness
    at: str = ""  # the place in the witness
    in_prose: bool = False  # the constraint now stands in a description
    minor: bool = False  # only about members that the given schema does not name


@dataclass(frozen=True)
class Comparison:
    verbatim: bool = False
    differences: tuple[Difference, ...] = ()
    lost: tuple[str, ...] = ()  # pointers to descriptions and titles
    complete: bool = True  # false when the search met one of its limits

    @property
    def verdicts(self) -> list[str]:
        found = sorted({difference.verdict for difference in self.differences})
        return [*found] or ["verbatim" if self.verbatim else "rebuilt"]


def compare(
    given: Schema,
    sent: Json,
    beside: Sequence[str] = (),
    *,
    handed: Schema | None = None,
    known: Sequence[Json] = (),
) -> Comparison:
    """Finds where the schema that was sent differs in meaning from the one that was given.

    `beside` is text that travelled with the sent schema, such as a tool's description. `handed` is
    a form that the schema took in between, such as a class. What had already changed by then is
    left out. Pointers and witnesses still hold for `given`. `known` are valid values, for a schema
    where none can be derived.
    """
    handed = given if handed is None else handed
    if _canonical(sent) in (_canonical(given), _canonical(handed)):
        return Comparison(verbatim=True)
    between = given if malformed(handed) else handed
    texts = json.dumps(sent), json.dumps(known)
    return _compare(root_of(given), root_of(between), *texts, tuple(beside))


def _canonical(schema: Json) -> str:
    return json.dumps(schema, sort_keys=True)


@lru_cache(maxsize=4096)
def _compare(
    given: Node, handed: Node, sent_text: str, known: str, beside: tuple[str, ...]
) -> Comparison:
    written = json.loads(sent_text)
    if malformed(written) and isinstance(written, dict) and "$schema" in handed.schema:
        written = {"$schema": handed.schema["$schema"], **written}  # only the draft's name was lost
    if problem := malformed(written):
        message = f"what was sent is not a JSON Schema: {problem[1]}"
        return Comparison(differences=(Difference("broken", problem[0], "", message),))
    sent = root_of(written)
    lost_before = set(descriptions.lost(given, handed, ()))
    lost = tuple(
        place for place in descriptions.lost(given, sent, beside) if place not in lost_before
    )
    if dangling := [node for node in sent.reachable() if node.dangles]:
        return Comparison(differences=tuple(map(_dangling, dangling)), lost=lost)
    if _constraints(sent) in (_constraints(given), _constraints(handed)):
        return Comparison(lost=lost)
    differences, complete = _differences(given, handed, sent, known)
    return Comparison(False, differences, lost, complete)


@lru_cache(maxsize=1024)
def _constraints(root: Node) -> str:
    """The schema without its words. Most frameworks change nothing else, which needs no search."""
    bare = copy.deepcopy(root.schema)
    for node in Tree(bare).nodes:
        for word in ("title", "description"):
            node.schema.pop(word, None)
    return _canonical(bare)


def _dangling(node: Node) -> Difference:
    return Difference("broken", node.pointer, "$ref", f"{node.reference!r} leads nowhere")


@lru_cache(maxsize=4096)
@effort.limited(ALLOWANCES)
def _differences(
    given: Node, handed: Node, sent: Node, known: str
) -> tuple[tuple[Difference, ...], bool]:
    best: dict[tuple[str, bool, str, str], tuple[tuple[int, int], Difference]] = {}
    tried: set[str] = set()
    spent, stalls, shared = 0, 0, False
    before = tuple(dict.fromkeys((given, handed)))
    for value in _probes(before, sent, known):
        text = json.dumps(value, ensure_ascii=False)
        if text in tried:
            continue
        tried.add(text)
        spent += len(text) + _PROBE_COST
        try:
            ours, theirs = given.accepts(value), sent.accepts(value)
            shared |= ours and theirs
            found = _causes(given, handed, sent, value) if ours != theirs else []
            for cause in found:
                difference = _explain(given, sent, value, text, cause, tightened=ours)
                key = (difference.verdict, difference.minor, difference.pointer, difference.keyword)
                rank = (len(found), len(text))  # the plainest witness wins
                if key not in best or rank < best[key][0]:
                    best[key] = rank, difference
        except UncheckableError:
            stalls += 1
        if spent > MAX_PROBED or stalls == MAX_STALLS:
            break
    differences = [best[key][1] for key in sorted(best)]
    met_a_limit = spent > MAX_PROBED or stalls > 0 or effort.is_spent()
    complete = not met_a_limit and bool(examples_of(before, known))
    if complete and not shared and _nothing_fits(given, sent):
        witness = json.dumps(examples_of(before, known)[0].value, ensure_ascii=False)
        differences.insert(0, Difference("broken", "", "", "no valid value gets through", witness))
    return tuple(differences), complete


def _causes(given: Node, handed: Node, sent: Node, value: Json) -> list[Cause]:
    """Why the stricter one rejects the value, where what was handed over agrees with `given`."""
    if given.accepts(value):
        return causes_of(sent, value) if handed.accepts(value) else []
    still_there = {cause.path for cause in causes_of(handed, value)}
    return [cause for cause in causes_of(given, value) if cause.path in still_there]


def _probes(before: Nodes, sent: Node, known: str) -> Iterator[Json]:
    """Valid values, then each constraint broken alone.

    Values that both accept come first. One change to such a value shows one difference, even
    where a second difference would reject most values that either schema suggests by itself.
    """
    sources = ((*before, sent), before, (sent,))
    for roots in sources:
        yield from (example.value for example in examples_of(roots, known))
    stalls = 0
    for roots in sources:
        for position, constraint in targets(roots, known):
            try:
                if _all_state(sources[0], position, constraint):
                    continue
                for breaking in islice(
                    breaking_values(position, constraint), 10 if roots is sources[0] else 2
                ):
                    yield position.holding(breaking.value)
            except UncheckableError:
                if (stalls := stalls + 1) == MAX_STALLS:
                    return


def _all_state(roots: Nodes, position: Position, constraint: Constraint) -> bool:
    """Then each rejects what breaks it. Such values are the costliest to make, and show nothing."""
    if constraint.keyword not in _BOUNDS:
        return False
    return all(
        any(
            node.keywords.get(constraint.keyword) == constraint.setting
            for node in _surely_at(root, position.path)
        )
        for root in roots
    )


def _surely_at(root: Node, path: JsonPath) -> Nodes:
    """What applies at a place whichever branch a value takes. Past a real choice, nothing is."""
    nodes: Nodes = (root,)
    for key in (*path, None):
        ways = [shape for shape in shapes(nodes) if shape.types != ["null"]]
        if len(ways) != 1:
            return ()
        if key is None:
            return ways[0].nodes
        nodes = ways[0].member(key) if isinstance(key, str) else ways[0].item(key)
    return nodes


def _explain(
    given: Node, sent: Node, value: Json, text: str, cause: Cause, *, tightened: bool
) -> Difference:
    ours, at = nodes_at(given, value, cause.path), scorer.pointer(cause.path)
    said = cause.keyword, cause.message, text, at
    minor = _is_about_unnamed_members(ours, cause)
    if tightened:
        return Difference("tightened", ours[0].pointer, *said, minor=minor)
    stating = (node for node in ours if node.schema.get(cause.keyword) == cause.setting)
    moved = descriptions.states(
        nodes_at(sent, value, cause.path), ours, cause.keyword, cause.setting
    )
    return Difference("loosened", next(stating, ours[0]).pointer, *said, moved, minor)


def _is_about_unnamed_members(given: Nodes, cause: Cause) -> bool:
    """A record that was opened or closed. A map, whose members have no names, is another matter."""
    names = [name for node in given for name in node.keywords.get("properties", ())]
    invites = ("additionalProperties", "patternProperties", "unevaluatedProperties")
    return (
        cause.keyword == "additionalProperties"
        and bool(names)
        and not any(cause.message.startswith(repr(name)) for name in names)
        and all(node.keywords.get(key, False) is False for node in given for key in invites)
    )


def _nothing_fits(given: Node, sent: Node) -> bool:
    with suppress(UncheckableError):
        return Search().first((given, sent)) is NOTHING
    return False
