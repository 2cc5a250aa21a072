"""Reports on the fidelity study: each tool's rate in its two parts, coaching, and the probes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.analysis.statistics import RateDifference, difference
from arena.analysis.studies import Counts, Pairing, pooled
from arena.model import Arena, Target
from arena.providers import LIVE
from arena.providers.live import address, model_and_host
from arena.report.document import Block, Cell, Document, Heading, Paragraph, Table
from arena.report.studies import remarks

STYLES = ("uncoached", "coached")
ABOUT = (
    "A call honours a schema if its arguments fit it and use its feature. Rates are of the trials "
    "that were served. Coached prompts say how to meet the schema: their rates are upper bounds."
)


@dataclass(frozen=True)
class Probe:
    name: str
    counts: Counts
    seen: str
    conclusion: str


def grid(arena: Arena, pairing: Pairing) -> dict[tuple[str, str], Counts]:
    """The counts of each task and style of prompt that was run."""
    return {
        (case.details["task"], case.details["style"]): pairing.cases[case.id]
        for case in arena.cases
        if "task" in case.details and case.id in pairing.cases
    }


def mark(counts: Counts) -> Cell:
    rate = counts.honoured
    if not counts.accepted.count:
        return remarks.ABSENCES[counts.absence]
    thin = f"\n(only {rate.total} of {counts.trials} served)" if rate.total < counts.trials else ""
    if rate.count == rate.total:
        return Cell(f"always{thin}", "good")
    if counts.of("invalid") == rate.total:
        return Cell(f"always invalid{thin}", "bad")
    return Cell(rate.percent + thin, "warn")


def coaching(arena: Arena, pairing: Pairing) -> dict[str, RateDifference]:
    """Coached less uncoached, for each task where that is not zero."""
    cells, changes = grid(arena, pairing), {}
    for task, style in cells:
        if style == "coached" and (task, "uncoached") in cells:
            change = difference(cells[task, style].honoured, cells[task, "uncoached"].honoured)
            if change and change.value:
                changes[task] = change
    return changes


def probes(arena: Arena, pairing: Pairing) -> list[Probe]:
    """Each probe's result. A decoder probe is named by the mechanism on the wire."""
    found: dict[tuple[str, str], list[Counts]] = defaultdict(list)
    for case in arena.cases:
        if "probe" in case.details and (counts := pairing.cases.get(case.id)):
            probe = case.details["probe"]
            mechanism = " or ".join(sorted(counts.mechanisms)) or case.id.rpartition(".")[2]
            name = f"decoder: {mechanism}" if probe == "decoder" else "renamed consts"
            found[probe, name].append(counts)
    return [
        Probe(name, total, *(_decoder if probe == "decoder" else _consts)(total))
        for (probe, name), own in found.items()
        for total in [pooled(own)]
    ]


def across_hosts(pairings: Sequence[Pairing]) -> dict[str, dict[str, Pairing]]:
    """Each live model that ran on several hosts through one entry: its pairings, by host."""
    models: dict[str, list[Pairing]] = defaultdict(list)
    for pairing in pairings:
        if pairing.target.is_live:
            models[f"{_model(pairing.target)} · {pairing.entry}"].append(pairing)
    return {
        model: _by_host(own)
        for model, own in models.items()
        if len({_host(pairing.target) for pairing in own}) > 1
    }


def document(arena: Arena, pairings: Sequence[Pairing], *, brief: bool) -> Document:
    blocks: Document = [Paragraph(ABOUT, "muted")]
    for alike in remarks.apart(pairings):
        opening, named = remarks.side_by_side(alike)
        blocks += [*opening, *_overview(arena, named)]
    for model, by_host in across_hosts(pairings).items():
        blocks += [Heading(f"Across hosts: {model}"), *_overview(arena, by_host)]
    for pairing in remarks.in_detail(pairings, brief=brief):
        blocks += [*remarks.opening(pairing), *_details(arena, pairing)]
    return blocks


def _overview(arena: Arena, pairings: dict[str, Pairing]) -> Iterator[Table]:
    grids = {label: grid(arena, pairing) for label, pairing in pairings.items()}
    for style in STYLES:
        run = (task for cells in grids.values() for task, own in cells if own == style)
        if tasks := list(dict.fromkeys(run)):
            rows = [
                [Cell(label), *(mark(cells.get((task, style), Counts())) for task in tasks)]
                for label, cells in grids.items()
            ]
            yield Table([f"honoured, {style}", *tasks], rows)


def _details(arena: Arena, pairing: Pairing) -> Iterator[Block]:
    cells = grid(arena, pairing)
    if cells:
        header = (
            "task",
            "prompt",
            "honoured",
            "95%\ninterval",
            "API took\nthe schema",
            "model then\nhonoured it",
        )
        rows: list[list[Cell | str]] = [
            [task, style, mark(c), c.honoured.span, *map(remarks.share, (c.accepted, c.filled))]
            for (task, style), c in cells.items()
        ]
        yield Table(header, rows)
    if changes := coaching(arena, pairing):
        yield Table(
            ("coaching changed", "by percentage\npoints", "95% interval", ""),
            [
                (task, _points(c.value), f"{_points(c.low)} to {_points(c.high)}", _noise(c))
                for task, c in changes.items()
            ],
        )
    total = pooled(cells.values())
    if dropped := total.of("dropped"):
        yield Paragraph(f"Valid, but without the feature, and so not honoured: {dropped}.")
    yield from remarks.closing(total, {"no_call": "no tool call, though one was forced"})
    if found := probes(arena, pairing):
        yield Table(
            ("probe", "what was seen", "conclusion"),
            [(p.name, p.seen, p.conclusion) for p in found],
        )


def _decoder(counts: Counts) -> tuple[str, str]:
    broke, clear = counts.of("broke"), counts.of("broke", "held")
    if not clear:
        return _nothing(counts), "unknown"
    conclusion = "not constrained: proven" if broke else "constrained: suggested only"
    return f"{broke} of {clear} broke the schema", conclusion


def _consts(counts: Counts) -> tuple[str, str]:
    consts, titles = counts.of("sees_consts"), counts.of("titles_only")
    if not counts.replies:
        return _nothing(counts), "unknown"
    seen = f"{consts} of {counts.replies} gave a const\n{titles} of {counts.replies} only titles"
    conclusion = "sees only titles: suggested" if 2 * titles > counts.replies else "unknown"
    return seen, "sees consts: proven" if consts else conclusion


def _nothing(counts: Counts) -> str:
    return (
        f"{counts.replies} unclear replies"
        if counts.replies
        else remarks.ABSENCES[counts.absence].text
    )


def _points(share: float) -> str:
    return f"{points:+d}" if (points := round(100 * share)) else "0"


def _noise(change: RateDifference) -> Cell:
    return Cell("within noise", "muted") if change.is_noise else Cell("beyond noise")


def _model(target: Target) -> str:
    """The model's name with no owner or capitals, since hosts differ on those."""
    name, _ = model_and_host(target)
    return name.rpartition("/")[2].lower()


def _host(target: Target) -> str:
    pinned = model_and_host(target)[1]
    where = address(target) if target.base_url else target.responder
    return ":".join(filter(None, (where, pinned or target.parameters.get("host"))))


def _by_host(pairings: list[Pairing]) -> dict[str, Pairing]:
    short = {_host_label(pairing.target): pairing for pairing in pairings}
    return (
        short if len(short) == len(pairings) else {pairing.label: pairing for pairing in pairings}
    )


def _host_label(target: Target) -> str:
    own = [word for word in target.variant.split() if word not in _host(target)]
    dialect = target.dialect if target.dialect != LIVE[target.responder].dialects[0] else ""
    return " ".join(
        filter(None, (_host(target), dialect, *own, "streamed" if target.stream else ""))
    )
