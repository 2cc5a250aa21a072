"""What `arena explain` says of a kind of finding or a provider's rule, and the manual's list."""

from arena.findings.explanations import EXPLANATIONS
from arena.findings.kinds import LEVELS, FindingKind
from arena.report.document import (
    Cell,
    CodeBlock,
    Document,
    Heading,
    Items,
    Paragraph,
    Table,
)
from arena.report.rules import error_texts, scope, wording
from arena.report.vocabulary import EFFECTS
from arena.schema.rules.catalogue import Rule


def listed() -> Table:
    rows = [(level, kind, EXPLANATIONS[kind].meaning) for kind, level in LEVELS.items()]
    return Table(("level", "kind", "means"), rows)


def for_the_manual() -> str:
    rows = (f"| {level} | `{kind}` | {meaning} |" for level, kind, meaning in listed().rows)
    return "\n".join(("| level | kind | means |", "|---|---|---|", *rows))


def of_kind(kind: FindingKind) -> Document:
    told = EXPLANATIONS[kind]
    return [
        Heading(f"{kind} ({LEVELS[kind]}): {told.title}"),
        Paragraph(told.meaning),
        Items(Cell("Example"), [(told.example, "")], bullets=False),
        Items(Cell("Fixes"), [(fix, "") for fix in told.fixes]),
        _to_accept(kind),
    ]


def of_rule(rule: Rule) -> Document:
    blocks: Document = [
        Heading(f"{rule.id} ({EFFECTS[rule.effect].word})"),
        Paragraph(wording(rule)),
        Paragraph(f"It holds for: {scope(rule)}."),
    ]
    for title, example in (
        ("It applies to this schema:", rule.bad),
        ("And not to this one:", rule.good),
    ):
        blocks += [Paragraph(title), CodeBlock(example, "json")] if example else []
    for text in error_texts(rule):
        blocks += [Paragraph("The provider's error:"), CodeBlock(text)]
    evidence = Cell(f"Evidence: {rule.evidence}, {rule.date}")
    return [
        *blocks,
        Items(Cell("Fix"), [(rule.fix, "")], bullets=False),
        Items(evidence, [(source, "") for source in rule.sources], bullets=False),
        _to_accept(rule.id),
    ]


def _to_accept(word: str) -> Paragraph:
    comment = f"`# arena: ignore[{word}]`"
    text = f"To accept one, put {comment} on its field's or its call's line, or write a baseline."
    return Paragraph(text, "muted")
