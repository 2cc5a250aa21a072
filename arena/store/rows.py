"""trials.jsonl, checked as it is read: a row that was edited or doubled never reaches a count."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import msgspec

from arena.errors import bad_input
from arena.model import COORDINATES, Json
from arena.results import ROW_TYPES, Row
from arena.store.header import Header
from arena.store.lines import whole_lines

Upgrade = Callable[[Json], Json]  # gives a row of an earlier format today's fields

target_fields = itemgetter("provider", "dialect", "model", "variant", "stream")
_coordinates = itemgetter(*COORDINATES)


@dataclass(frozen=True)
class Damage:
    """A line of trials.jsonl that is no sound row, and what is wrong with it."""

    line: int
    what: str


def read_rows(path: Path, header: Header, upgraded: Upgrade) -> Iterator[Row]:
    for found in _checked(path, header, upgraded):
        if isinstance(found, Damage):
            fix = "repeat the run's command with --resume, which replaces that line."
            raise bad_input(found.what, fix, file=path, place=f"line {found.line}")
        yield found


def sound_rows(path: Path, header: Header, upgraded: Upgrade) -> Iterator[Row]:
    return (found for found in _checked(path, header, upgraded) if not isinstance(found, Damage))


def _checked(path: Path, header: Header, upgraded: Upgrade) -> Iterator[Row | Damage]:
    targets = set(map(target_fields, header["targets"]))
    first_lines: dict[str, int] = {}
    for number, (_, line) in enumerate(whole_lines(path), 1):
        try:
            row = json.loads(line)
            if not _is_ours(row, header, targets):
                yield Damage(number, "not a trial of this run")
                continue
            msgspec.convert(row := upgraded(row), ROW_TYPES[row["kind"]])
        except msgspec.ValidationError as error:
            yield Damage(number, f"the trial is not what arena wrote: {error}")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            yield Damage(number, "not a trial")
        else:
            first = first_lines.setdefault(row["key"], number)
            is_doubled = first != number
            yield (
                Damage(number, f"holds the trial of line {first} a second time")
                if is_doubled
                else row
            )


def _is_ours(row: Json, header: Header, targets: set[tuple[Json, ...]]) -> bool:
    return bool(
        row["key"] == "|".join(map(str, _coordinates(row)))
        and row["kind"] == header["arenas"][row["arena"]]["kind"]
        and row["entry"] in header["entries"]
        and target_fields(row) in targets
    )
