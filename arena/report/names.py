"""What people call each feature and fault, from the names.toml beside a bundled arena's cases."""

from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from arena.errors import bad_input
from arena.load.find import BUNDLED
from arena.load.text import parse_toml, read_text
from arena.model import Arena, Case


@dataclass(frozen=True)
class Named:
    names: Annotated[list[str], msgspec.Meta(min_length=1)]
    instead: dict[str, str] = field(default_factory=dict)  # another case's name, and how to use it


def read_names(arena: str) -> dict[str, Named]:
    if not (file := BUNDLED / "arenas" / arena / "names.toml").exists():
        return {}
    try:
        return msgspec.convert(parse_toml(read_text(file), file), dict[str, Named])
    except msgspec.ValidationError as error:
        fix = "give each table a list of `names`, and text for each key of `instead`."
        raise bad_input(str(error), fix, file=file) from None


def title_of(case: Case) -> str:
    """Without the end that says how a fault's script goes on, such as ", every time"."""
    is_scripted = case.id != (case.fault or case.id) and "name" not in case.details
    return (case.title.rsplit(", ", 1)[0] if is_scripted else case.title) or case.id


def fault_titles(arena: Arena) -> dict[str, str]:
    titles = {case.fault or case.id: title_of(case) for case in reversed(arena.cases)}
    return titles | {fault: named.names[0] for fault, named in read_names(arena.id).items()}
