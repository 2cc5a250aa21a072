"""What people call each feature and fault, from the names.toml beside a bundled arena's cases."""

from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from arena.errors import bad_input
from arena.load.find import BUNDLED
from arena.load.text import parse_toml, read_text
from arena.model import Arena


@dataclass(frozen=True)
class TopicNames:
    names: Annotated[list[str], msgspec.Meta(min_length=1)]
    instead: dict[str, str] = field(default_factory=dict)  # another case's name, and how to use it


def read_names(arena: str) -> dict[str, TopicNames]:
    if not (file := BUNDLED / "arenas" / arena / "names.toml").exists():
        return {}
    try:
        return msgspec.convert(parse_toml(read_text(file), file), dict[str, TopicNames])
    except msgspec.ValidationError as error:
        fix = "give each table a list of `names`, and text for each key of `instead`."
        raise bad_input(str(error), fix, file=file) from None


def fault_titles(arena: Arena) -> dict[str, str]:
    titles = {case.fault or case.id: case.title or case.id for case in reversed(arena.cases)}
    return titles | {fault: named.names[0] for fault, named in read_names(arena.id).items()}
