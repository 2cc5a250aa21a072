"""What `arena lint --fix` says."""

import json

from arena.analysis.lint import Linted
from arena.escaping import one_line
from arena.findings import codes
from arena.findings.lint import Lint
from arena.model import Json
from arena.report.document import Cell, Document, Heading, Paragraph, Table
from arena.report.lint import findings
from arena.report.lint.titles import notes, title
from arena.report.vocabulary import VERDICTS

_CHANGES = {  # the costliest first
    "given up": "given up",
    "reshaped": "reshaped",
    "tightened": VERDICTS["tightened"].word,
    "same meaning": "same meaning",
}
_STILL_REFUSED = (
    "Still refused. No rewrite fixes a name or a size, and providers can contradict each other: "
    "try one --provider at a time."
)


def document(lint: Lint, *, full: bool = False) -> Document:
    """What each rewrite cost, and what it could not mend."""
    results = lint.results
    blocks = notes(results)
    changed = [result for result in results if result.changes]
    for result in changed:
        blocks += [Heading(title(result)), _changes(result)]
    hidden = [codes.RULE_ADVISES, codes.NOT_PORTABLE]
    if len(results) > 1 and not full:
        hidden.append(codes.RULE_UNCERTAIN)
    left = [finding for finding in lint.findings if finding.code not in hidden]
    blocks += (findings.block(group, full=full) for group in findings.grouped(left))
    if any(result.failed and not result.named.problems for result in results):
        return [*blocks, Paragraph(_STILL_REFUSED, "bad")]
    did = f"Rewrote {len(changed)} of {len(results)}" if changed else "Nothing needed rewriting"
    return [*blocks, Paragraph(f"{did} for {', '.join(results[0].providers)}.", "good")]


def schemas(lint: Lint) -> str:
    """The one rewritten schema, or JSON Lines of several."""
    if len(lint.results) == 1:
        return json.dumps(lint.results[0].named.schema, indent=2) + "\n"
    return "".join(json.dumps(_definition(result)) + "\n" for result in lint.results)


def _definition(result: Linted) -> Json:
    """A form that `arena lint` reads back with the same slot and mode."""
    key, named = "inputSchema" if result.slot == "tool" else "schema", result.named
    strict = {"strict": True} if named.strict else {}
    return {"name": named.name, "description": named.description, key: named.schema, **strict}


def _changes(result: Linted) -> Table:
    changes = sorted(result.changes or (), key=lambda change: list(_CHANGES).index(change.kind))
    rows: list[list[Cell | str]] = [
        [
            Cell(_CHANGES[change.kind], "muted" if change.kind == "same meaning" else "warn"),
            change.rule,
            f"at {one_line(change.pointer) or 'the root'}\n{change.what}",
        ]
        for change in changes
    ]
    return Table(["change", "rule", "pointer and edit"], rows)
