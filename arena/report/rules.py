"""What `arena rules` says: the providers, one provider's rules, or how an endpoint took them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from arena.analysis.verified import Agreement, Verified
from arena.escaping import for_a_line, one_line
from arena.report.document import Cell, Document, Heading, Items, Paragraph, Table, Tone
from arena.report.vocabulary import EFFECTS
from arena.report.words import count
from arena.schema.rules.catalogue import Effect, Rule

GRADES = {
    "recorded": "A real response was recorded",
    "vendor": "The vendor's docs or SDK say so",
    "source": "Read in the server's source",
    "report": "From public bug reports or a framework's source",
    "none": "There is no evidence either way",
}
_COUNTED: tuple[Effect, ...] = ("refused", "doubtful", "ignored", "unknown")
_AGREEMENTS: dict[Agreement, tuple[str, Tone]] = {
    "disagrees": ("The provider disagrees", "bad"),
    "no answer": ("No answer", "warn"),
    "settled": ("The rule was unsure", "plain"),
    "accepted": ("Accepted, as the rule says. What it then does was not tested", "good"),
    "agrees": ("Refused, as the rule says", "good"),
}


def of_providers(rules: Mapping[str, Sequence[Rule]]) -> Document:
    rows: list[list[Cell | str]] = []
    for name, own in rules.items():
        effects = Counter(rule.effect for rule in own)
        newest = max(rule.date for rule in own)
        rows.append([name, str(len(own)), *(str(effects[each]) for each in _COUNTED), newest])
    header = ["provider", "rules", *(EFFECTS[each].word for each in _COUNTED), "newest"]
    return [Table(header, rows), Paragraph("`arena rules PROVIDER` lists them.", "muted")]


def of_rules(label: str, rules: Sequence[Rule], *, full: bool) -> Document:
    blocks: Document = [Heading(f"{label}: {count(len(rules), 'rule')}")]
    for rule in rules:
        term = EFFECTS[rule.effect]
        lines = [f"{scope(rule)}; evidence: {rule.evidence}, {rule.date}", *rule.sources[:1]]
        if full:
            lines += rule.sources[1:]
            lines += (f"{side}: {text}" for side, text in _sides(rule) if text)
            lines += (f"its error: {text}" for text in error_texts(rule))
            lines.append(f"help: {rule.fix}")
        heading = Cell(f"{rule.id}, {term.word}: {wording(rule)}", term.tone)
        blocks.append(Items(heading, [(line, "") for line in lines], bullets=False))
    if not full:
        blocks.append(Paragraph("--full adds each rule's other sources and examples.", "muted"))
    return blocks


def of_verified(results: Sequence[Verified], untried: Sequence[Rule]) -> Document:
    """`untried` has the rules for other models, and for other releases of a server."""
    blocks: Document = []
    for agreement in get_args(Agreement):
        title, tone = _AGREEMENTS[agreement]
        reasons: dict[str, list[str]] = {}
        for each in (each for each in results if each.agreement == agreement):
            why = "" if tone == "good" else f": {for_a_line(one_line(each.why, 300))}"
            reasons.setdefault(why, []).append(each.rule.id)
        if reasons:
            lines = [(", ".join(ids) + why, "") for why, ids in reasons.items()]
            blocks.append(Items(Cell(title, tone), lines, bullets=False))
    if others := [rule.id for rule in untried if rule.is_for_some_releases]:
        blocks.append(Paragraph(f"For other releases: {', '.join(others)}.", "muted"))
    if by_model := [rule for rule in untried if rule.models]:
        named = (f"{r.id} ({r.example_model})" if r.example_model else r.id for r in by_model)
        blocks.append(Paragraph(f"For other models, with --model: {', '.join(named)}.", "muted"))
    counts = Counter(each.agreement for each in results)
    agreeing = counts["agrees"] + counts["accepted"]
    said = (
        f"{count(len(results), 'rule')}: {agreeing} in agreement, {counts['disagrees']} in "
        f"disagreement, {counts['settled']} unsure, {counts['no answer']} with no answer."
    )
    tone = "bad" if counts["disagrees"] else "warn" if counts["no answer"] else "good"
    return [*blocks, Paragraph(said, tone)]


def wording(rule: Rule) -> str:
    """The rule's message, with no one schema in it."""
    is_listed = rule.when.get("check") in ("has", "empty_list")
    keywords = " / ".join(rule.when["keywords"]) if is_listed else "…"
    message = rule.message.format(keyword=keywords, detail="…")
    return f"{message} ({rule.doubt})" if rule.doubt else message


def error_texts(rule: Rule) -> list[str]:
    """The provider's own words for it, in which … stands for the user's names."""
    return [text.replace("{keyword}", "…") for text in rule.errors]


def error_variants(rule: Rule) -> list[str]:
    """Those words again for each keyword that the rule is about."""
    keywords = rule.when.get("keywords", ["…"])
    every = (text.replace("{keyword}", keyword) for text in rule.errors for keyword in keywords)
    return list(dict.fromkeys(every))


def scope(rule: Rule) -> str:
    """The requests that the rule is about."""
    models = "some models" if rule.models else ""
    parts = (*rule.books, "settings" if rule.settings else "", rule.slot, rule.mode, models)
    releases = (rule.since and f"since {rule.since}", rule.until and f"until {rule.until}")
    return ", ".join(filter(None, (*parts, *releases)))


def _sides(rule: Rule) -> list[tuple[str, str]]:
    return [("models", rule.models), ("breaks it", rule.bad), ("does not", rule.good)]
