"""Rates with their intervals, and the ladder. Each figure is written as well as drawn."""

from collections.abc import Sequence

from arena.escaping import for_html as text
from arena.report.document import Ladder, Point, Rates

_AXIS = (0, 25, 50, 75, 100)
_HOW = "A dot is a rate, and its band the 95% interval."


def rates(chart: Rates) -> str:
    ticks = "".join(f"<span>{tick}%</span>" for tick in _AXIS)
    axis = f'<div class="axis" aria-hidden="true"><div>{ticks}</div></div>'
    return _figure("rates", chart.title, "".join(map(_row, chart.points)) + axis)


def ladder(chart: Ladder) -> str:
    """A small chart for each measure: lines that share one chart hide each other at 100%."""
    steps = next(iter(chart.measures.values()), ())
    key = "".join(f"<li>{text(step.label)}</li>" for step in steps)
    panels = "".join(_panel(name, own) for name, own in chart.measures.items())
    return _figure("ladder", chart.title, f'<div class="panels">{panels}</div><ol>{key}</ol>')


def _figure(kind: str, title: str, inner: str) -> str:
    caption = f"<figcaption>{text(title)} <small>{_HOW}</small></figcaption>"
    return f'<figure class="{kind}">{caption}{inner}</figure>'


def _row(point: Point) -> str:
    drawn = "".join(f'<line class="rule" x1="{x}%" x2="{x}%" y2="100%"/>' for x in _AXIS)
    figure = ""
    if point.rate.value is not None:
        low, high = point.rate.interval
        drawn += f'<line class="interval" x1="{low:.1%}" x2="{high:.1%}" y1="50%" y2="50%"/>'
        drawn += f'<circle cx="{point.rate.value:.1%}" cy="50%" r="4.5"/>'
        figure = f"<b>{point.rate.percent}</b>"
    return (
        f'<div class="rate" {_tip(point)}><span>{text(point.label)}</span>'
        f'<svg aria-hidden="true">{drawn}</svg>'
        f"<span>{figure}<small>{text(point.note)}</small></span></div>"
    )


def _panel(name: str, steps: Sequence[Point]) -> str:
    def y(share: float) -> float:
        return round(112 - 92 * share, 1)

    drawn, line = "", []
    for number, step in enumerate(steps, 1):
        x = round(200 * (number - 0.5) / len(steps), 1)
        drawn += f'<g {_tip(step)}><rect x="{x - 16:.1f}" width="32" height="136"/>'
        if step.rate.value is not None:
            low, high = step.rate.interval
            line.append(f"{x},{y(step.rate.value)}")
            drawn += f'<path class="interval" d="M{x} {y(low)}V{y(high)}"/>'
            drawn += f'<circle cx="{x}" cy="{y(step.rate.value)}" r="3.5"/>'
        drawn += f'<text class="figure" x="{x}" y="10">{step.rate.percent}</text>'
        drawn += f'<text x="{x}" y="131">{number}</text></g>'
    rules = "".join(f'<path class="rule" d="M0 {y(share)}H200"/>' for share in (0, 0.5, 1))
    drawn = f'{rules}<polyline points="{" ".join(line)}"/>{drawn}'
    return f'<div><h4>{text(name)}</h4><svg viewBox="0 0 200 136">{drawn}</svg></div>'


def _tip(point: Point) -> str:
    rate = point.rate
    counts = f"{rate.count} of {rate.total}; 95% interval {rate.span}" if rate.total else ""
    words = text("\n".join(filter(None, (point.label, counts, point.note))))
    return f'tabindex="0" role="img" aria-label="{words}" data-tip'
