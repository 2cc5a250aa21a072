"""What a report says of its baseline, and of the comments that no longer match."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from arena.escaping import for_a_line
from arena.findings.since import SinceBaseline
from arena.model import Json
from arena.report import findings as listing
from arena.report.document import Block, Cell, Items, Paragraph, Tone
from arena.report.words import count
from arena.schema import fields
from arena.store.gate import KnownFinding

MOST_LISTED = 8  # in the short answer


def blocks(since: SinceBaseline, *, full: bool) -> Iterator[Block]:
    yield from (listing.block([each], "", full=full) for each in since.unused)
    if mended := since.mended:
        yield listed("mended", "good", mended, full=full)
    unseen = [each for each in since.with_fate("unmeasured", "absent") if each.level != "note"]
    if unseen and full:
        yield listed("known before, and not measured in this run", "muted", unseen, full=True)
    elif unseen:
        text = f"This run did not measure the place of {count(len(unseen), 'known finding')}."
        yield Paragraph(text, "muted")


def listed(title: str, tone: Tone, known: Sequence[KnownFinding], *, full: bool) -> Items:
    lines = list(dict.fromkeys(map(described, known)))
    if not full and (more := len(lines[MOST_LISTED:])):
        lines[MOST_LISTED:] = [f"and {more} more"]
    return Items(Cell(title, tone), [(line, "") for line in lines], bullets=False)


def described(known: KnownFinding) -> str:
    cause = known.rule or known.case or ("" if known.code == known.kind else known.code)
    text = f"{known.kind}: {fields.named(known.subject, known.field)}"
    text += f", in {known.file}" if known.file else ""
    return for_a_line(f"{text} ({cause})" if cause else text)


def versions(moved: Mapping[str, Sequence[str]], *, full: bool) -> str:
    """Packages with their old and new versions, such as "openai 2.1.0 → 3.0.0"."""
    named = [f"{name} {old or 'none'} → {new}" for name, (old, new) in moved.items()]
    if not full and (more := len(named[MOST_LISTED:])):
        named[MOST_LISTED:] = [f"and {more} more"]
    return for_a_line(", ".join(named))


def as_json(since: SinceBaseline) -> dict[str, Json]:
    return {} if since.gate.known is None else {"mended": msgspec.to_builtins(since.mended)}
