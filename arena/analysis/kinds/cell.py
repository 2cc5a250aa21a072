"""One cell of a comparison between two runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.model import Json
from arena.results import Row

Facts = Mapping[str, Json]  # stored in baselines, so a name is only ever added


@dataclass(frozen=True)
class Measured:
    where: Row  # a trial of the cell, for its entry, arena and target
    case: str
    repeat: int
    label: str
    facts: Facts  # always with an "outcome"
