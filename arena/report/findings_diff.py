"""The findings that are new or gone between two checks or audits, in each format."""

import json

import msgspec

from arena.findings.diff import FindingsDiff
from arena.report import findings as listing
from arena.report import since
from arena.report.document import Document, Paragraph, Tone
from arena.report.formats import annotations, csv, junit, markdown, terminal
from arena.report.words import count

_GONE: dict[str, tuple[str, Tone]] = {
    "mended": ("mended", "good"),
    "absent": ("gone, as its type, call or reply is not in the new run", "plain"),
    "unmeasured": ("found before, and not measured now", "warn"),
}


def document(result: FindingsDiff, *, full: bool) -> Document:
    blocks: Document = [*listing.blocks(result.findings, annotations.where, full=full)]
    if result.new and not result.findings:
        blocks.append(since.listed("new", "bad", result.new, full=full))
    for name, (title, tone) in _GONE.items():
        if known := getattr(result, name):
            blocks.append(since.listed(title, tone, known, full=full))
    if result.packages:
        moved = {package: (old, new) for _, package, old, new in result.packages}
        blocks.append(
            Paragraph(f"Packages that differ: {since.versions(moved, full=full)}.", "muted")
        )
    return [*blocks, _verdict(result, full=full)]


def _verdict(result: FindingsDiff, *, full: bool) -> Paragraph:
    gone = len(result.mended) + len(result.absent)
    text = f"{count(len(result.new), 'new finding')}, {gone} gone, {result.unchanged} unchanged."
    if not full and (hidden := len(result.findings) - len(listing.shown(result.findings))):
        text += f" --full shows {hidden} more."
    if result.regressions:
        return Paragraph(text, "bad")
    if result.status:
        return Paragraph(f"{text} Not everything could be compared, so this is no pass.", "warn")
    return Paragraph(text, "good")


def render(result: FindingsDiff, name: str, *, full: bool) -> str:
    sides = {side: getattr(result, side) for side in ("new", *_GONE)}
    changes = [(side, each) for side, known in sides.items() for each in known]
    if name == "json":
        whole = {"regressions": result.regressions, **msgspec.to_builtins(sides)}
        whole["findings"] = [each.as_json() for each in result.findings]
        whole |= {"unchanged": result.unchanged, "packages": result.packages}
        return json.dumps(whole, indent=2) + "\n"
    if name == "csv":
        columns = ("kind", "level", "file", "subject", "field", "rule", "key")
        rows = [(side, *(getattr(each, column) for column in columns)) for side, each in changes]
        return csv.table(("change", *columns), rows)
    if name == "junit":
        statuses: dict[str, junit.Status] = {"new": "failure", "unmeasured": "skipped"}
        tests = [
            junit.Test(
                e.subject, f"{e.kind} {e.key}", statuses.get(side, "passed"), since.described(e)
            )
            for side, e in changes
        ]
        unchanged = junit.Test("arena", "unchanged findings", "passed", str(result.unchanged))
        return junit.render({"findings (simulated providers)": [*tests, unchanged]})
    if name == "html":
        from arena.report.html import page

        *body, verdict = document(result, full=True)
        assert isinstance(verdict, Paragraph)
        headline = verdict.text.rstrip(".")
        return page.render(page.Page("What changed between two runs", [], [], headline, None, body))
    shown = document(result, full=full)
    return markdown.render_within_limit(shown) if name == "markdown" else terminal.render(shown)
