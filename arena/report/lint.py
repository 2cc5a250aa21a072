"""What `arena lint` says, as a document and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

from arena.inert import one_line
from arena.load.schemas import NamedSchema, notes_of
from arena.model import Json, Slot
from arena.report.document import Block, Cell, Document, Heading, Paragraph, Table, Tone
from arena.schema.fix import Change
from arena.schema.rules import RuleFinding

MAX_POINTERS = 8  # shown for one finding; the JSON has them all

_TONES: dict[str, Tone] = {  # worst first
    "refused": "bad",
    "ignored": "warn",
    "unknown": "warn",
    "advice": "muted",
}
_VERDICTS = {
    "refused": Cell("refused", "bad"),
    "ignored": Cell("accepted, partly ignored", "warn"),
    "unknown": Cell("no known refusal", "warn"),
    "accepted": Cell("accepted", "good"),
}
_KINDS = ("given up", "reshaped", "tightened", "same meaning")


@dataclass(frozen=True)
class Linted:
    named: NamedSchema
    providers: tuple[str, ...]
    strict: bool
    slot: Slot
    findings: tuple[RuleFinding, ...] = ()
    changes: tuple[Change, ...] | None = None  # None unless the schema was put through `fix`

    @property
    def failed(self) -> bool:
        return bool(self.named.problems) or any(f.effect == "refused" for f in self.findings)

    def verdict(self, provider: str) -> str:
        """The provider's worst finding, or "accepted". Advice is none of its business."""
        if self.named.problems:
            return "invalid"
        effects = {finding.effect for finding in self.findings if finding.provider == provider}
        return next((verdict for verdict in _VERDICTS if verdict in effects), "accepted")


def document(results: Sequence[Linted]) -> Document:
    blocks = _notes(results)
    for result in results:
        if result.findings or result.named.problems or len(results) == 1:
            blocks += [_heading(result), *_problems(result), *_findings(result.findings)]
    blocks += _summary(results) if len(results) > 1 else [_verdicts(results[0])]
    note = "From recorded answers, vendors' docs and bug reports; no provider was called."
    if not all(result.strict for result in results):
        note += " Without --strict, an accepted schema is mostly not enforced."
    return [*blocks, Paragraph(note, "muted")]


def fix_document(results: Sequence[Linted]) -> Document:
    """What each rewrite cost, and what it could not mend."""
    blocks = _notes(results)
    for result in results:
        left = [f for f in result.findings if f.effect != "advice"]
        if result.changes or left or result.named.problems:
            blocks += [_heading(result), *_problems(result), *_changes(result), *_findings(left)]
    if any(finding.effect == "refused" for result in results for finding in result.findings):
        what = (
            "Still refused. No rewrite mends a name or a size, and providers can contradict each "
            "other: try one --provider at a time."
        )
        return [*blocks, Paragraph(what, "bad")]
    changed = sum(bool(result.changes) for result in results)
    did = f"Rewrote {changed} of {len(results)}" if changed else "Nothing needed rewriting"
    return [*blocks, Paragraph(f"{did} for {', '.join(results[0].providers)}.", "good")]


def fixed_definition(result: Linted) -> Json:
    """A form that `arena lint` reads back with the same slot and mode."""
    key, named = "inputSchema" if result.slot == "tool" else "schema", result.named
    strict = {"strict": True} if named.strict else {}
    return {"name": named.name, "description": named.description, key: named.schema, **strict}


def as_json(results: Sequence[Linted]) -> Json:
    return {"failed": any(r.failed for r in results), "schemas": list(map(_as_json, results))}


def _as_json(result: Linted) -> Json:
    named = result.named
    fields = {
        "name": named.name,
        "file": named.file,
        "place": named.place,
        "slot": result.slot,
        "strict": result.strict,
        "verdicts": {provider: result.verdict(provider) for provider in result.providers},
        "notes": list(named.notes),
        "problems": list(map(asdict, named.problems)),
        "findings": [
            {key: value for key, value in vars(finding).items() if key != "source"}
            | {key: getattr(finding.source, key) for key in ("evidence", "date", "sources")}
            for finding in result.findings
        ],
    }
    if result.changes is None:
        return fields
    return {**fields, "fixed": named.schema, "changes": list(map(asdict, result.changes))}


def _notes(results: Sequence[Linted]) -> Document:
    notes = notes_of(result.named for result in results)
    return [Paragraph(f"note: {note}", "muted") for note in notes]


def _heading(result: Linted) -> Heading:
    named = result.named
    where = ", ".join(filter(None, (named.file, named.place)))
    slot = "a tool's input" if result.slot == "tool" else "an output format"
    mode = ", strict" if result.strict else ""
    return Heading(f"{one_line(named.name, 80)} ({where}), as {slot}{mode}")


def _problems(result: Linted) -> Iterator[Block]:
    return (Paragraph(f"invalid: {problem}", "bad") for problem in result.named.problems)


def _findings(findings: Iterable[RuleFinding]) -> Iterator[Block]:
    """Findings that say the same thing share a row, with every provider and pointer."""
    groups: dict[tuple[str, str], list[RuleFinding]] = {}
    for finding in sorted(findings, key=lambda finding: list(_TONES).index(finding.effect)):
        groups.setdefault((finding.rule, finding.message), []).append(finding)
    rows = []
    for same in groups.values():
        first, places = same[0], list(dict.fromkeys(_place(finding.pointer) for finding in same))
        more = [f"and {len(places) - MAX_POINTERS} more"] if places[MAX_POINTERS:] else []
        lines = [*places[:MAX_POINTERS], *more, first.message, f"fix: {first.fix}"]
        providers = "\n".join(dict.fromkeys(finding.provider for finding in same))
        rule = Cell(f"{first.rule}\n{first.effect}", _TONES[first.effect])
        rows.append([rule, Cell(providers), Cell("\n".join(lines))])
    if rows:
        yield Table(["rule", "provider", "pointer, finding and fix"], rows)


def _changes(result: Linted) -> Iterator[Block]:
    changes = sorted(result.changes or (), key=lambda change: _KINDS.index(change.kind))
    rows: list[list[Cell | str]] = [
        [
            Cell(change.kind, "muted" if change.kind == "same meaning" else "warn"),
            change.rule,
            f"{_place(change.pointer)}\n{change.what}",
        ]
        for change in changes
    ]
    if rows:
        yield Table(["change", "rule", "pointer and edit"], rows)


def _place(pointer: str) -> str:
    return f"at {one_line(pointer) or 'the root'}"


def _verdicts(result: Linted) -> Table:
    rows: list[list[Cell | str]] = []
    for provider in result.providers:
        verdict = result.verdict(provider)
        own = (f for f in result.findings if (f.provider, f.effect) == (provider, verdict))
        rows.append([provider, _VERDICTS[verdict], ", ".join(dict.fromkeys(f.rule for f in own))])
    return Table(["provider", "verdict", "rules"], rows)


def _summary(results: Sequence[Linted]) -> Iterator[Block]:
    invalid = sum(bool(result.named.problems) for result in results)
    yield Heading(f"{len(results)} schemas" + (f", {invalid} not valid" if invalid else ""))
    rows = []
    for provider in results[0].providers:
        counts = Counter(result.verdict(provider) for result in results)
        rows.append([provider, *(str(counts[verdict]) for verdict in _VERDICTS)])
    yield Table(["provider", "refused", "partly ignored", "no known refusal", "accepted"], rows)
