"""run.json: everything that can change a result, so that resume and merge can compare it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypedDict, get_type_hints

import msgspec

from arena.errors import bad_input
from arena.load.text import parse_json, read_text
from arena.model import Entry, Json, ModelCall, Subject, Target, Unparsed

FORMAT = 2  # raised only when an earlier release would misread the folder
HEADER = "run.json"
CONFIGURATION: tuple[Literal["arenas", "adapters", "entries", "targets"], ...]
CONFIGURATION = ("arenas", "adapters", "entries", "targets")


class _WithImports(TypedDict, total=False):
    all: str  # a digest of every module that it imports from the project, and of the packages


class UsersClass(_WithImports):
    file: str  # relative to where the command ran
    name: str
    text: str  # a digest


_WithClass = TypedDict("_WithClass", {"class": UsersClass}, total=False)


class StoredArena(_WithClass):
    kind: str
    files: dict[str, str]  # a digest of each
    cases: list[str]  # the globs of --case
    repeats: int


StoredAdapter = TypedDict(
    "StoredAdapter", {"package": str | None, "files": str, "env": str, "with": list[str]}
)


class _WithCaveat(TypedDict, total=False):
    caveat: str


class StoredEnvironment(_WithCaveat):
    runtime: str
    packages: dict[str, str]


class StoredVariant(TypedDict):
    """A change to an MCP tool's schema, which was tried as a cure."""

    of: str  # the tool's wire arena, in the run that holds this one
    advice: str
    fields: list[str]  # that it touches
    no_cure_for: list[str]  # kinds of finding


class Origin(TypedDict, total=False):
    """What only some runs say of themselves."""

    adapter_paths: list[str]
    closed: bool  # the folder holds its resolved cases
    subjects: list[Json]  # of a check: each a `Subject`
    unread: list[Json]  # each an `Unread`
    calls: list[Json]  # of a project's check: each a `ModelCall`
    project: str  # its root, from where the command ran
    unparsed: list[Json]  # each an `Unparsed`
    has_servers: bool  # its MCP servers were checked too, so it need make no call
    moved_to: str  # the provider at which its calls were judged, in place of their own
    upgraded: dict[str, list[str]]  # by `--with`: each package's version today, and in this run
    named_entries: list[str]
    named_dialects: list[str]
    alternatives: list[str]  # entries that ran only where another mode had an error
    fail_on: list[str]
    variants: dict[str, StoredVariant]  # by the `file` of each subject
    engines: list[str]  # the grammar engines behind the frameworks
    ignore: list[dict[str, str]]
    replayed: str  # the folder of the live run, and its date
    recorded: str


@dataclass(frozen=True, kw_only=True)
class _StoredTarget(Target):
    provider: str  # the stored name of `responder`


class Header(Origin):
    format: int
    arena_version: str
    date: str
    command: str
    report: str | None  # "check", "audit" or "matrix" for a run of that command, or "calls"
    shard: list[int] | None
    trials: int
    arenas: dict[str, StoredArena]
    adapters: dict[str, StoredAdapter]
    entries: dict[str, Json]  # each an `Entry`
    targets: list[Json]  # each a `Target`
    environments: dict[str, StoredEnvironment]


def read_header(folder: Path) -> Header:
    file = folder / HEADER
    if not file.is_file():
        fix = "name a folder that `arena run` wrote."
        raise bad_input(f"is not a run folder: it has no {HEADER}", fix, file=folder)
    header: Header = parse_json(read_text(file), file)
    check_format(header, file, FORMAT)
    stored: Json = header
    records = {
        "entries": dict[str, Entry],
        "targets": list[_StoredTarget],
        "subjects": list[Subject],
    }
    records |= {"calls": list[ModelCall], "unparsed": list[Unparsed]}
    for name, kind in (get_type_hints(Header) | records).items():
        try:
            if name in stored or name in Header.__required_keys__:
                msgspec.convert(stored[name], kind)
        except (KeyError, msgspec.ValidationError):
            raise bad_input(
                "is damaged", "restore it, or run again.", file=file, place=name
            ) from None
    return header


def as_stored(value: object) -> Json:
    """The value as it reads back from JSON: a record is a table, and a tuple is a list."""
    return json.loads(json.dumps(value, default=vars))


def stored_target(target: Target) -> Json:
    """A target as the header holds it, where its responder is called `provider`."""
    fields = asdict(target)
    return {"provider": fields.pop("responder"), **fields}


def read_target(stored: Json) -> Target:
    return msgspec.convert({**stored, "responder": stored["provider"]}, Target)


def check_format(stored: Json, file: Path, newest: int) -> None:
    found = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(found, int):
        raise bad_input("has no format version", "name a file that arena wrote.", file=file)
    if found > newest:
        what = f"has format {found}, and this release of arena reads up to {newest}"
        raise bad_input(what, "upgrade arena to open it.", file=file)


def differences(old: Json, new: Json, name: str) -> list[str]:
    """What changed between two parts of a header, in words."""
    if old == new:
        return []
    if not (isinstance(old, dict) and isinstance(new, dict)):
        is_digest = isinstance(old, str) and old.startswith("sha256:")
        brief = not is_digest and len(f"{old}{new}") < 80
        return [f"{name} was {old} and is now {new}" if brief else f"{name} changed"]
    return [
        *(f"{name}: {key} is gone" for key in old if key not in new),
        *(f"{name}: {key} is new" for key in new if key not in old),
        *(
            change
            for key in old
            if key in new
            for change in differences(old[key], new[key], f"{name} › {key}")
        ),
    ]
