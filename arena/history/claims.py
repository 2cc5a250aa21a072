"""What a history may say of a result that was measured today. Where in doubt, it says nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from arena.history.cells import FollowedCell, control_of
from arena.history.record import History, ReleaseChange
from arena.store.labels import CellFacts, Symptom

# These keywords stand in most schemas, so two flaws that share one need not share a cause.
_VAGUE = ("", "type", "anyOf", "$ref", "properties", "items")


@dataclass(frozen=True)
class Since:
    """The one package that a change was traced to, and its first release that showed it."""

    package: str
    version: str
    is_exact: bool  # the release before it was measured too, so this very one made the change


def since(history: History, change: ReleaseChange) -> Since | None:
    if change.cause is None or len(change.cause.packages) != 1:
        return None
    ((package, (_, version)),) = change.cause.packages.items()
    return Since(package, version, package == history.package and not change.cause.skipped)


def is_sound(result: CellFacts) -> bool:
    return result["state"] == "intact" if "verdicts" in result else not result["harm"]


def is_a_fix(change: ReleaseChange) -> bool:
    return is_sound(change.now) and not is_sound(change.was) and change.direction == "better"


def last_change(
    history: History, cell: FollowedCell, today: CellFacts, version: str
) -> ReleaseChange | None:
    """The change that brought today's result, if the history ends in that very result."""
    last = history.measured(cell)[-1:]
    if not last or last[0].cells[cell] != today:
        return None
    visible = [
        each for each in history.changes_of(cell) if _verdict_of(each.was) != _verdict_of(each.now)
    ]
    return visible[-1] if visible and not _is_older(version, visible[-1].new.version) else None


def _verdict_of(result: CellFacts) -> tuple[object, ...]:
    return result["state"], result.get("harm"), result["findings"]


def fixing_release(
    history: History,
    like: FollowedCell,
    flaw: Symptom,
    today: CellFacts,
    packages: Mapping[str, str],
) -> Since | None:
    """The release that ends a flaw of the user's, in each case that had it at theirs.

    `like` is the control of the route, and `today` is the user's own result.
    """
    if not _is_specific(flaw) or (version := packages.get(history.package)) is None:
        return None
    route = [cell for cell in history.cells() if control_of(cell) == like]
    newest = next((each for each in reversed(history.samples) if each.is_whole), None)
    if newest is None or any(flaw in newest.cells.get(c, {}).get("findings", ()) for c in route):
        return None
    ends = set()
    for cell in route:
        then = _at(history, cell, version)
        if then and flaw in then["findings"] and _mechanism_of(then) == _mechanism_of(today):
            ends.add(_end_of(history, cell, flaw) if newest in history.measured(cell) else None)
    if len(ends) != 1 or (found := ends.pop()) is None:
        return None
    return found if _is_older(packages.get(found.package, ""), found.version) else None


def _is_specific(flaw: Symptom) -> bool:
    return flaw.keyword not in _VAGUE or flaw.verdict not in ("loosened", "tightened", "broken")


def _mechanism_of(result: CellFacts) -> tuple[object, ...]:
    return result["mechanism"], result["strict"]


def _at(history: History, cell: FollowedCell, version: str) -> CellFacts | None:
    """The result of the nearest release that is no newer, or else of the oldest."""
    measured = history.measured(cell)
    earlier = [each for each in measured if not _is_older(version, each.version)]
    return next((each.cells[cell] for each in (*reversed(earlier), *measured)), None)


def _end_of(history: History, cell: FollowedCell, flaw: Symptom) -> Since | None:
    """The release that ended the flaw, unless a new flaw took its place."""
    changes = list(history.changes_of(cell))
    last = [change for change in changes if flaw in change.was["findings"]][-1]
    for result in (last.now, changes[-1].now):
        is_less = result["findings"] < last.was["findings"]
        if not (is_sound(result) or (is_less and result["findings"])):
            return None
    return since(history, last)


def _is_older(version: str, than: str) -> bool:
    try:
        return Version(version) < Version(than)
    except InvalidVersion:
        return False
