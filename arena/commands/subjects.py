"""The subjects of a check, each with its arenas."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from arena.cache import Cache
from arena.commands.check_options import CheckOptions
from arena.commands.questions import examples_for, questions
from arena.errors import InputError, Problem, bad_input
from arena.files import write_atomically
from arena.generate import from_schema, saving
from arena.generate.from_schema import Questions
from arena.load.sources.named import NamedSchema
from arena.load.text import read_text
from arena.model import Arena, SourceLine, Subject, Unread
from arena.run.options import Observer
from arena.schema import fields


@dataclass
class Subjects:
    subjects: list[Subject] = field(default_factory=list)
    arenas: list[Arena] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)


def subjects_of(
    schemas: Sequence[NamedSchema], options: CheckOptions, cache: Cache, observer: Observer
) -> Subjects:
    """The subjects and their arenas. One that cannot be checked is set aside, if others remain."""
    found, ids = Subjects(), Counter[str]()
    problems = [(named.name, named.problems) for named in schemas if named.problems]
    usable = [named for named in schemas if not named.problems]
    for named, given in zip(usable, examples_for(usable, options.examples), strict=True):
        try:
            asked = questions(named, given, options, cache)
        except InputError as error:
            problems.append((named.name, error.problems))
            continue
        ids[asked.id.lower()] += 1  # some disks do not tell capitals apart
        if (count := ids[asked.id.lower()]) > 1:
            asked = replace(asked, id=f"{asked.id}-{count}")
        _add(found, named, asked, options.most_violations)
        if options.save:
            observer.notice(f"Saved {', '.join(map(str, _save(asked, Path(options.save))))}")
            if named.code:
                observer.notice(
                    "An arena is data: it keeps the class's schema, not its validators."
                )
            if asked.mcp:
                observer.notice("The saved arena offers the tool directly, with no MCP client.")
    if not found.subjects:
        raise InputError(*(problem for _, own in problems for problem in own))
    found.unread = [_unread(name, own[0]) for name, own in problems]
    return found


def _add(found: Subjects, named: NamedSchema, asked: Questions, limit: int) -> None:
    wire, values = from_schema.wire_arena(asked), from_schema.values_arena(asked)
    subject = Subject(
        name=asked.name if named.slot == "tool" else named.name,
        slot=asked.slot,
        wire=wire.id,
        values=values.id if values else None,
        file=named.file,
        language=asked.code.language if asked.code else "json",
        violations=asked.values.invalid_found,
        limit=limit,
        stricter={each.field: each.why for each in asked.values.objected},
        unreached=asked.values.unreached,
        takes_field_names=asked.values.takes_field_names,
        places=_places(named),
        entries=named.entries,
        request=named.request,
        mcp=asked.mcp,
        declared=named.declared,
    )
    found.arenas += filter(None, (wire, values))
    trivial = [from_schema.trivial_arena(asked.slot, mcp=asked.mcp)]
    if asked.slot == "output":
        beside = [from_schema.with_a_tool(arena) for arena in (wire, values) if arena]
        subject = replace(subject, with_tool=tuple(arena.id for arena in beside))
        found.arenas += beside
        trivial.append(from_schema.with_a_tool(trivial[0]))
    subject = replace(subject, trivial=tuple(arena.id for arena in trivial))
    if not any(each.trivial == subject.trivial for each in found.subjects):
        found.arenas += trivial
    found.subjects.append(subject)


def _places(named: NamedSchema) -> dict[str, SourceLine]:
    """Where the user wrote the schema and each of its members, by pointer."""
    places = {}
    for pointer in fields.member_pointers(named.schema):
        if location := named.locate(pointer):
            line = _lines(location.file)[location.line - 1 : location.line]
            places[pointer] = SourceLine(location.file, location.line, "".join(line).strip()[:120])
    return places


@cache
def _lines(file: str) -> list[str]:
    with suppress(InputError):  # as for standard input
        return read_text(Path(file)).split("\n")
    return []


def _unread(name: str, problem: Problem) -> Unread:
    where = ", ".join(filter(None, (problem.file, problem.place)))
    return Unread(name, problem.file, f"{where}: {problem.what}", problem.fix)


def _save(asked: Questions, path: Path) -> list[Path]:
    """Writes the arena to a TOML file or a folder, with its schema and wire arena beside it."""
    file = path if path.suffix == ".toml" else path / "arena.toml"
    schema_file = file.with_name(f"{file.stem}.schema.json")
    by_schema_alone = replace(asked, values=replace(asked.values, objected=(), lax=()))
    wire, values = from_schema.wire_arena(asked), from_schema.values_arena(by_schema_alone)
    files = {
        **({file: saving.toml_of(values, schema_file.name)} if values else {}),
        file.with_name(f"{file.stem}.wire.toml"): saving.toml_of(wire, schema_file.name),
        schema_file: wire.files["schema.json"],
    }
    for each, text in files.items():
        if each.exists() and read_text(each) != text:
            fix = "delete it, or give --save another name."
            raise bad_input("exists, and holds something else", fix, file=each)
    try:
        for each, text in files.items():
            write_atomically(each, text)
    except OSError as error:
        what = f"cannot be written: {error.strerror}"
        raise bad_input(what, "give --save another place.", file=path) from None
    return list(files)
