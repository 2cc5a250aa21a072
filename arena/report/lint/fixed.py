"""What `arena lint --fix` says."""

from collections.abc import Sequence

from arena.analysis.lint import Linted
from arena.escaping import one_line
from arena.model import Json
from arena.report.document import Cell, Document, Heading, Paragraph, Table
from arena.report.lint import findings
from arena.report.lint.words import notes, title

_KINDS = ("given up", "reshaped", "tightened", "same meaning")
_STILL_REFUSED = (
    "Still refused. No rewrite mends a name or a size, and providers can contradict each other: "
    "try one --provider at a time."
)


def document(results: Sequence[Linted], *, full: bool = False) -> Document:
    """What each rewrite cost, and what it could not mend."""
    blocks = notes(results)
    changed = [result for result in results if result.changes]
    for result in changed:
        blocks += [Heading(title(result)), _changes(result)]
    blocks += [*findings.invalid(results), *findings.of_requests(results)]
    left = [group for group in findings.grouped(results) if group.first.effect != "advice"]
    if len(results) > 1 and not full:
        left = [group for group in left if not group.is_minor]
    blocks += (findings.items(group, full=full) for group in left)
    if any(result.failed and not result.named.problems for result in results):
        return [*blocks, Paragraph(_STILL_REFUSED, "bad")]
    did = f"Rewrote {len(changed)} of {len(results)}" if changed else "Nothing needed rewriting"
    return [*blocks, Paragraph(f"{did} for {', '.join(results[0].providers)}.", "good")]


def definition(result: Linted) -> Json:
    """A form that `arena lint` reads back with the same slot and mode."""
    key, named = "inputSchema" if result.slot == "tool" else "schema", result.named
    strict = {"strict": True} if named.strict else {}
    return {"name": named.name, "description": named.description, key: named.schema, **strict}


def _changes(result: Linted) -> Table:
    changes = sorted(result.changes or (), key=lambda change: _KINDS.index(change.kind))
    rows: list[list[Cell | str]] = [
        [
            Cell(change.kind, "muted" if change.kind == "same meaning" else "warn"),
            change.rule,
            f"at {one_line(change.pointer) or 'the root'}\n{change.what}",
        ]
        for change in changes
    ]
    return Table(["change", "rule", "pointer and edit"], rows)
