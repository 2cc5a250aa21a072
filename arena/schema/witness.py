"""Two schemas compared by meaning. A difference is claimed only with a value that shows it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from arena import scorer
from arena.model import Json, Schema
from arena.schema import effort, prose
from arena.schema.blame import Fault, faults, nodes_at
from arena.schema.breaches import breaches
from arena.schema.examples import examples_of
from arena.schema.meta import malformed
from arena.schema.search import NOTHING, Search
from arena.schema.tree import Node, Nodes, root_of
from arena.schema.violations import MAX_STALLS, targets
from arena.validation import UncheckableError

MAX_PROBED = 1_500_000  # characters of JSON tried against one pair of schemas
_PROBE_COST = 200  # characters that each probe counts for, beyond its own

Change = Literal["broken", "loosened", "tightened"]


@dataclass(frozen=True)
class Difference:
    verdict: Change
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
    """`beside` is text that travelled with the sent schema, such as a tool's description.

    `handed` is a form that the schema took in between, such as a class. What had already changed
    by then is left out. Pointers and witnesses still hold for `given`. `known` are valid values,
    for a schema where none can be derived.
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
    lost_before = set(prose.lost(given, handed, ()))
    lost = tuple(place for place in prose.lost(given, sent, beside) if place not in lost_before)
    if dangling := [node for node in sent.reachable() if node.dangles]:
        return Comparison(differences=tuple(map(_dangling, dangling)), lost=lost)
    differences, complete = _differences(given, handed, sent, known)
    return Comparison(False, differences, lost, complete)


def _dangling(node: Node) -> Difference:
    return Difference("broken", node.pointer, "$ref", f"{node.reference!r} leads nowhere")


@lru_cache(maxsize=4096)
@effort.limited()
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
            found = _faults(given, handed, sent, value) if ours != theirs else []
            for fault in found:
                difference = _explain(given, sent, value, text, fault, tightened=ours)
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


def _faults(given: Node, handed: Node, sent: Node, value: Json) -> list[Fault]:
    """Why the stricter one rejects the value, where what was handed over agrees with `given`."""
    if given.accepts(value):
        return faults(sent, value) if handed.accepts(value) else []
    still_there = {fault.path for fault in faults(handed, value)}
    return [fault for fault in faults(given, value) if fault.path in still_there]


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
        for site, constraint in targets(roots, known):
            try:
                for breach in islice(breaches(site, constraint), 10 if roots is sources[0] else 2):
                    yield site.holding(breach.value)
            except UncheckableError:
                if (stalls := stalls + 1) == MAX_STALLS:
                    return


def _explain(
    given: Node, sent: Node, value: Json, text: str, fault: Fault, *, tightened: bool
) -> Difference:
    ours, at = nodes_at(given, value, fault.path), scorer.pointer(fault.path)
    said = fault.keyword, fault.message, text, at
    minor = _is_about_unnamed_members(ours, fault)
    if tightened:
        return Difference("tightened", ours[0].pointer, *said, minor=minor)
    stating = (node for node in ours if node.schema.get(fault.keyword) == fault.setting)
    moved = prose.states(nodes_at(sent, value, fault.path), ours, fault.keyword, fault.setting)
    return Difference("loosened", next(stating, ours[0]).pointer, *said, moved, minor)


def _is_about_unnamed_members(given: Nodes, fault: Fault) -> bool:
    """A record that was opened or closed. A map, whose members have no names, is another matter."""
    names = [name for node in given for name in node.keywords.get("properties", ())]
    invites = ("additionalProperties", "patternProperties", "unevaluatedProperties")
    return (
        fault.keyword == "additionalProperties"
        and bool(names)
        and not any(fault.message.startswith(repr(name)) for name in names)
        and all(node.keywords.get(key, False) is False for node in given for key in invites)
    )


def _nothing_fits(given: Node, sent: Node) -> bool:
    with suppress(UncheckableError):
        return Search().first((given, sent)) is NOTHING
    return False
