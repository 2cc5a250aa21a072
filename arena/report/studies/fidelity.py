"""Reports on the fidelity study: each tool's rate in its two parts, coaching, and the probes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.dialects import hosts
from arena.model import Arena, Target
from arena.report.document import Block, Cell, Document, Heading, Paragraph, Table
from arena.report.statistics import Difference, difference
from arena.report.studies import remarks
from arena.report.studies.counts import Counts, Seat, pooled

STYLES = ("uncoached", "coached")
LEGEND = (
    "Honoured: the arguments fit the verbatim schema and respect its feature, of the trials that "
    "were served. ✓ always. ✗ always invalid. ⊘ refused by the API. n/s would not serve a forced "
    "tool call. – not offered. * some trials were not served. Intervals are Wilson's, at 95%. "
    "Coached rates are upper bounds: those prompts say how to meet the schema."
)
_CONSTS = "renamed consts"


@dataclass(frozen=True)
class Probe:
    name: str
    counts: Counts
    seen: str
    conclusion: str


def grid(arena: Arena, seat: Seat) -> dict[tuple[str, str], Counts]:
    """By task and style of prompt, for those that were run."""
    return {
        (case.details["task"], case.details["style"]): seat.cases[case.id]
        for case in arena.cases
        if "task" in case.details and case.id in seat.cases
    }


def mark(counts: Counts) -> Cell:
    rate = counts.honoured
    if not counts.accepted.count:
        return counts.absence
    thin = "*" * (rate.total < counts.trials)
    if rate.count == rate.total:
        return Cell(f"✓{thin}", "good")
    if counts.of("invalid") == rate.total:
        return Cell(f"✗{thin}", "bad")
    return Cell(rate.percent + thin, "warn")


def coaching(arena: Arena, seat: Seat) -> dict[str, Difference]:
    """Coached less uncoached, for each task where that is not zero."""
    cells, changes = grid(arena, seat), {}
    for task, style in cells:
        if style == "coached" and (task, "uncoached") in cells:
            change = difference(cells[task, style].honoured, cells[task, "uncoached"].honoured)
            if change and change.value:
                changes[task] = change
    return changes


def probes(arena: Arena, seat: Seat) -> list[Probe]:
    """A decoder probe goes by the mechanism on the wire, which an entry may choose for itself."""
    found: dict[str, list[Counts]] = defaultdict(list)
    for case in arena.cases:
        if "probe" in case.details and (counts := seat.cases.get(case.id)):
            mechanism = " or ".join(sorted(counts.mechanisms)) or case.id.rpartition(".")[2]
            name = f"decoder: {mechanism}" if case.details["probe"] == "decoder" else _CONSTS
            found[name].append(counts)
    return [
        Probe(name, total, *(_consts if name == _CONSTS else _decoder)(total))
        for name, own in found.items()
        for total in [pooled(own)]
    ]


def across_hosts(seats: Sequence[Seat]) -> dict[str, dict[str, Seat]]:
    """Each live model that ran on several hosts through one entry: its seats, by host."""
    models: dict[str, list[Seat]] = defaultdict(list)
    for seat in seats:
        if seat.target.is_live:
            models[f"{_model(seat.target)} · {seat.entry}"].append(seat)
    return {
        model: _by_host(own)
        for model, own in models.items()
        if len({_host(seat.target) for seat in own}) > 1
    }


def document(arena: Arena, seats: Sequence[Seat], *, brief: bool) -> Document:
    blocks: Document = [Paragraph(LEGEND, "muted")]
    for alike in remarks.apart(seats):
        opening, named = remarks.side_by_side(alike)
        blocks += [*opening, *_overview(arena, named)]
    for model, by_host in across_hosts(seats).items():
        blocks += [Heading(f"Across hosts: {model}"), *_overview(arena, by_host)]
    for seat in remarks.in_detail(seats, brief=brief):
        blocks += [*remarks.opening(seat), *_details(arena, seat)]
    return blocks


def _overview(arena: Arena, seats: dict[str, Seat]) -> Iterator[Table]:
    grids = {label: grid(arena, seat) for label, seat in seats.items()}
    for style in STYLES:
        run = (task for cells in grids.values() for task, own in cells if own == style)
        if tasks := list(dict.fromkeys(run)):
            rows = [
                [Cell(label), *(mark(cells.get((task, style), Counts())) for task in tasks)]
                for label, cells in grids.items()
            ]
            yield Table([style, *tasks], rows)


def _details(arena: Arena, seat: Seat) -> Iterator[Block]:
    cells = grid(arena, seat)
    if cells:
        header = ("task", "prompt", "honoured", "interval", "API\naccepted", "model\nfilled in")
        rows: list[list[Cell | str]] = [
            [task, style, mark(c), c.honoured.span, str(c.accepted), str(c.filled)]
            for (task, style), c in cells.items()
        ]
        yield Table(header, rows)
    if changes := coaching(arena, seat):
        yield Table(
            ("coaching changed", "Δ points", "interval", ""),
            [
                (task, _points(c.value), f"{_points(c.low)} to {_points(c.high)}", _noise(c))
                for task, c in changes.items()
            ],
        )
    total = pooled(cells.values())
    if dropped := total.of("dropped"):
        yield Paragraph(f"Valid, but without the feature, and so not honoured: {dropped}.")
    yield from remarks.closing(total, {"no_call": "no tool call, though one was forced"})
    if found := probes(arena, seat):
        yield Table(("probe", "seen", "so"), [(p.name, p.seen, p.conclusion) for p in found])


def _decoder(counts: Counts) -> tuple[str, str]:
    broke, clear = counts.of("broke"), counts.of("broke", "held")
    if not clear:
        return _nothing(counts), "unknown"
    conclusion = "not constrained: proven" if broke else "constrained: suggested only"
    return f"{broke}/{clear} broke the schema", conclusion


def _consts(counts: Counts) -> tuple[str, str]:
    consts, titles = counts.of("sees_consts"), counts.of("titles_only")
    if not counts.replies:
        return _nothing(counts), "unknown"
    seen = f"{consts}/{counts.replies} gave a const\n{titles}/{counts.replies} only titles"
    conclusion = "sees only titles: suggested" if 2 * titles > counts.replies else "unknown"
    return seen, "sees consts: proven" if consts else conclusion


def _nothing(counts: Counts) -> str:
    return f"{counts.replies} unclear replies" if counts.replies else counts.absence.text


def _points(share: float) -> str:
    return f"{points:+d}" if (points := round(100 * share)) else "0"


def _noise(change: Difference) -> Cell:
    return Cell("within noise", "muted") if change.is_noise else Cell("beyond noise")


def _model(target: Target) -> str:
    """Hosts agree on a model's own name more than on its owner's, or on capitals."""
    name = target.model.partition(":")[0] if target.provider == "huggingface" else target.model
    return name.rpartition("/")[2].lower()


def _host(target: Target) -> str:
    pinned = target.model.partition(":")[2] if target.provider == "huggingface" else ""
    where = hosts.address(target) if target.base_url else target.provider
    return ":".join(filter(None, (where, pinned or target.parameters.get("host"))))


def _by_host(seats: list[Seat]) -> dict[str, Seat]:
    short = {_host_label(seat.target): seat for seat in seats}
    return short if len(short) == len(seats) else {seat.label: seat for seat in seats}


def _host_label(target: Target) -> str:
    own = [word for word in target.variant.split() if word not in _host(target)]
    dialect = target.dialect * (target.dialect != hosts.dialects_of(target.provider)[0])
    return " ".join(filter(None, (_host(target), dialect, *own, "streamed" * target.stream)))
