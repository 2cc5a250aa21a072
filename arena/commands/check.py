"""`arena check`: derive arenas from one schema, and run them."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from keyword import iskeyword
from pathlib import Path

from arena import scorer
from arena.analysis.check import BAD_VALUES, takes_part
from arena.dialects import DIALECTS
from arena.errors import InputError, bad_input, suggest
from arena.files import write_atomically
from arena.generate import from_schema, saving
from arena.generate.accepted import Acceptor
from arena.generate.from_schema import Questions, Reply
from arena.generate.values import derive
from arena.load.adapters import load_adapters
from arena.load.schemas import NamedSchema, read_schemas
from arena.load.text import parse_json, read_text
from arena.model import (
    KEYLESS_PROVIDERS,
    Arena,
    Json,
    Reading,
    Schema,
    Slot,
    Subject,
    Trial,
)
from arena.run import selection
from arena.run.engine import Round, carry_out
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan
from arena.schema.tree import Tree, reference_of
from arena.schema.values.examples import examples
from arena.schema.values.unsatisfiable import why_no_value
from arena.scoring.validation import UncheckableError
from arena.store.header import Origin, as_stored
from arena.store.reader import Run

REPLAYING, ENFORCING = KEYLESS_PROVIDERS
FEW_REFERENCES = 20
MAX_FAN_OUT = 2_000


@dataclass(frozen=True)
class CheckOptions:
    """Each field is the flag of `arena check` with the same name."""

    tool: str | None = None
    slot: Slot | None = None
    examples: Sequence[str] = ()  # JSON, or the name of a file that holds it
    replies: Sequence[str] = ()  # text, or the name of a file that holds it
    intended: Sequence[str] = ()  # for each reply in turn: JSON, or the name of a file
    limit: int = Subject.limit
    fail_on: Sequence[str] = ()
    save: str | Path | None = None


def check(
    source: str,
    options: CheckOptions | None = None,
    settings: RunOptions | None = None,
    observer: Observer | None = None,
) -> Run:
    """`source` is whatever `arena lint` reads."""
    options, settings = options or CheckOptions(), settings or RunOptions()
    observer = observer or Observer()
    named = _chosen(read_schemas(source), options.tool)
    return check_all([named], options, settings, observer)


def check_all(
    schemas: Sequence[NamedSchema], options: CheckOptions, settings: RunOptions, observer: Observer
) -> Run:
    subjects: list[Subject] = []
    arenas: list[Arena] = []
    ids: Counter[str] = Counter()
    for named in schemas:
        for note in named.notes:
            observer.notice(note)
        acceptor = _acceptor(named)
        asked = _questions(named, options, acceptor)
        ids[asked.id.lower()] += 1  # some disks do not tell capitals apart
        if (count := ids[asked.id.lower()]) > 1:
            asked = replace(asked, id=f"{asked.id}-{count}")
        wire, values = from_schema.wire_arena(asked), from_schema.values_arena(asked)
        arenas += filter(None, (wire, values))
        subjects.append(
            Subject(
                asked.name if named.slot == "tool" else named.name,
                asked.slot,
                wire.id,
                values.id if values else None,
                named.file,
                "python" if named.python_class else "json",
                asked.values.invalid_found,
                options.limit,
                {each.field: each.why for each in asked.values.objected},
                asked.values.unreached,
                bool(acceptor and _takes_field_names(acceptor, asked.example)),
            )
        )
        if options.save:
            observer.notice(f"Saved {', '.join(map(str, save(asked, Path(options.save))))}")
            if named.python_class:
                observer.notice(
                    "An arena is data: it keeps the class's schema, not its validators."
                )
    origin: Origin = {"subjects": as_stored(subjects), "named_entries": list(settings.entries)}
    settings = replace(
        settings,
        entries=_with_companions(settings),
        providers=KEYLESS_PROVIDERS,
        dialects=settings.dialects or DIALECTS,
        report="check",
    )
    planned = replace(make_plan(arenas, settings, observer), origin=origin)
    rounds = _rounds(subjects, arenas, with_controls=bool(settings.entries))
    return carry_out(planned, settings, observer, rounds)


def _with_companions(settings: RunOptions) -> list[str]:
    if not settings.entries:
        return []
    named = selection.select_entries(load_adapters(settings.adapters), settings.entries)
    return [*settings.entries, *(other for entry in named for other in entry.companions)]


def _acceptor(named: NamedSchema) -> Acceptor | None:
    if not named.python_class:
        return None
    from arena.worker import classes, describe, readings

    file, _, name = named.python_class.rpartition(":")
    model = classes.load({"file": file, "name": name})

    def read(values: Sequence[Json]) -> list[Reading]:
        return [readings.reading(model, json.dumps(value)) for value in values]  # type: ignore[misc]

    return Acceptor(named.schema, read, describe.constants(model))


def _takes_field_names(acceptor: Acceptor, value: Json) -> bool:
    """Whether the class reads its own dump by name back, with nothing lost."""
    (first,) = acceptor.read([value])
    if not first.get("aliases"):
        return False
    (again,) = acceptor.read([json.loads(first["forms"][-1])])
    return again.get("forms") == first["forms"]


def save(asked: Questions, path: Path) -> list[Path]:
    """`path` is a TOML file or a folder. The schema and the wire arena go beside the arena."""
    file = path if path.suffix == ".toml" else path / "arena.toml"
    schema_file = file.with_name(f"{file.stem}.schema.json")
    by_schema_alone = replace(asked, values=replace(asked.values, objected=()))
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


def _rounds(
    subjects: Sequence[Subject], arenas: Sequence[Arena], *, with_controls: bool
) -> list[Round]:
    """Each round imports every framework anew, so there is one unless a framework might hang."""

    def wanted(trials: Sequence[Trial], _: Run) -> list[Trial]:
        # Valid values and real replies must arrive unchanged. Violations meet both defences.
        return [
            trial
            for trial in trials
            if trial.target.provider == (ENFORCING if trial.case.group in BAD_VALUES else REPLAYING)
            if takes_part(trial.case, trial.entry)
            if with_controls or trial.case.slot == "tool" or not trial.entry.is_control
        ]

    def schema_alone(trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        return [trial for trial in wanted(trials, so_far) if trial.arena.kind == "wire"]

    def values_where_it_was_sent(trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        values_of = {subject.wire: subject.values for subject in subjects}
        sent = {
            (values_of[row["arena"]], row["entry"], row["dialect"], row["model"])
            for row in so_far.wire_rows()
            if row["calls"] and row["outcome"] not in ("error", "hung")
        }
        return [
            trial
            for trial in wanted(trials, so_far)
            if (trial.arena.id, trial.entry.id, trial.target.dialect, trial.target.model) in sent
        ]

    may_swell = any(_may_swell(a.cases[0].schema) for a in arenas if a.kind == "wire")
    return [schema_alone, values_where_it_was_sent] if may_swell else [wanted]


def _may_swell(schema: Schema) -> bool:
    """Frameworks write each `$ref` out, and a few dozen of them can then fill any memory."""
    outline = Tree(schema)
    references = sum(reference_of(node.schema) is not None for node in outline.nodes)
    return bool(outline.recursive) or references > FEW_REFERENCES


def _chosen(found: Sequence[NamedSchema], name: str | None) -> NamedSchema:
    names = list(dict.fromkeys(named.name for named in found))
    file = found[0].file
    if name is None and len(found) > 1:
        fix = f"name one with --tool. {suggest('', names)}"
        raise bad_input(f"holds {len(found)} schemas, and check takes one", fix, file=file)
    picked = [named for named in found if name in (None, named.name, named.place)]
    if not picked:
        raise bad_input(f'has no tool called "{name}"', suggest(name or "", names), file=file)
    if len(picked) > 1:
        fix = "choose by place: " + " or ".join(f"--tool '{named.place}'" for named in picked[:5])
        raise bad_input(f'has {len(picked)} tools called "{name}"', fix, file=file)
    if picked[0].problems:
        raise InputError(*picked[0].problems)
    return picked[0]


def _questions(named: NamedSchema, options: CheckOptions, acceptor: Acceptor | None) -> Questions:
    count, widest = Tree(named.schema).fan_out()
    if count > MAX_FAN_OUT:
        what = f"with each $ref written out, over {MAX_FAN_OUT:,} subschemas apply to one value"
        place = ", ".join(filter(None, (named.place, f"at {widest.pointer or 'the root'}")))
        raise bad_input(what, "flatten the unions there.", file=named.file, place=place)
    given = [_valid_value(text, "--example", named, acceptor) for text in options.examples]
    if not (derived := examples(named.schema, given)):
        found = why_no_value(named.schema)
        place = ", ".join(filter(None, (named.place, f"at {found.pointer or 'the root'}")))
        what, fix = "no valid value could be derived", "give one with --example, if there is one."
        if found.proven:
            what, fix = "no value can satisfy the schema", "remove the contradiction."
        raise bad_input(f"{what}: {found.why}", fix, file=named.file, place=place)
    slot = options.slot or named.slot or "output"
    name = named.name
    if slot == "tool" and named.slot != "tool":  # a name that we make up must trouble no framework
        name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        name = name if name.isidentifier() and not iskeyword(name) else f"tool_{name}"
    values = derive(named.schema, slot, given, options.limit, acceptor)
    example = (values.valid or derived)[0].value
    replies = _replies(named, options, acceptor)
    # Any agent goes on while its model calls tools, so in that slot it is tried only on request.
    for_ever = slot == "output" or "runaway" in options.fail_on
    return Questions(
        from_schema.id_for(name),
        name,
        named.description,
        named.schema,
        slot,
        example,
        values,
        replies,
        for_ever,
        named.python_class,
        mcp=named.mcp and slot == "tool",
    )


def _replies(named: NamedSchema, options: CheckOptions, acceptor: Acceptor | None) -> list[Reply]:
    texts = [read_text(Path(text)) if _is_file(text) else text for text in options.replies]
    if any(text != text.encode(errors="replace").decode() for text in texts):
        raise bad_input("--reply is not UTF-8 text", "save it in a file as UTF-8, and name that.")
    meant = [json.dumps(_valid_value(v, "--intended", named, acceptor)) for v in options.intended]
    if meant and (not texts or len(meant) not in (1, len(texts))):
        what = f"there are {len(meant)} --intended for {len(texts)} --reply"
        raise bad_input(what, "give one for each reply, in the same order, or one for all.")
    return [Reply(text, meant[n % len(meant)] if meant else None) for n, text in enumerate(texts)]


def _valid_value(text: str, flag: str, named: NamedSchema, acceptor: Acceptor | None) -> Json:
    file = text if _is_file(text) else flag
    value = parse_json(read_text(Path(text)) if file == text else text, file)
    try:
        broken = scorer.mismatches(named.schema, value)
    except UncheckableError as error:
        raise bad_input(str(error), "simplify the schema.", file=named.file) from None
    if broken:
        fix = "give a value that the schema accepts. For a bad reply, use --reply."
        place = f"at {broken[0].pointer or 'the root'}"
        raise bad_input(f"breaks the schema: {broken[0].message}", fix, file=file, place=place)
    for objection in acceptor.objections_to(value) if acceptor else ():
        place = f"at {scorer.pointer(objection['path']) or 'the root'}"
        what = f"{named.name} rejects it: {objection['message']}"
        raise bad_input(what, "give a value that the class accepts.", file=file, place=place)
    return value


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):  # too long for a name
        return False
