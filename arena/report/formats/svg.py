"""Heat maps as byte-stable SVG, which read on a light page and on a dark one."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from textwrap import wrap

from arena.escaping import one_line
from arena.report.vocabulary import COLOURS, STATES, Term
from arena.results import SILENT_FAILURES, State

MARGIN, STEP, ROW, GAP = 20, 12, 17, 7  # STEP is a column's width; GAP parts groups of columns
LETTER = 6.7  # an upper bound on the mean width of a character of 11 or 12 pixels
NARROWEST = 560
LABEL_WIDTH, TILE_WIDTH, TILE_HEIGHT, LINE = 225, 50, 26, 10  # of a grid of words

# The page's ground, its border, its text and its muted text; light, then dark.
_PAGE = (("#ffffff", "#d1d9e0", "#1f2328", "#59636e"), ("#0d1117", "#3d444d", "#e6edf3", "#9aa4b0"))
_STYLE = (
    "text{font:11px -apple-system,'Segoe UI','Noto Sans',Helvetica,Arial,sans-serif}"
    ".title{font-size:16px;font-weight:600}.row{font-size:12px}.group{font-weight:600}"
    ".count{font-weight:600;text-anchor:end}"
    ".word,.name{font-size:9.5px;text-anchor:middle}.name{font-size:8.2px;font-weight:600}"
    "g text{font-size:10px;font-weight:700;text-anchor:middle}"
)


def heat_map(
    title: str, note: str, columns: Sequence[tuple[str, str]], rows: Mapping[str, Sequence[State]]
) -> str:
    """A grid of marks with a legend. Each column is a group and a fault."""
    labels = [one_line(label, 48) for label in rows]
    faults = [one_line(fault.replace("_", " "), 28) for _, fault in columns]
    left = MARGIN + _width(labels) + 34
    starts = _starts([group for group, _ in columns], left)
    width = max((starts or [left])[-1] + STEP + MARGIN, NARROWEST)
    notes = _wrapped(one_line(note), width)
    head = MARGIN + 46 + 15 * len(notes)
    top = head + 8 + round(_width(faults) * 0.85)
    used = [name for name in STATES if any(name in row for row in rows.values())]
    parts = [_text(MARGIN, MARGIN + 14, one_line(title, (width - 2 * MARGIN) // 9), "title")]
    parts += (_text(MARGIN, MARGIN + 34 + 15 * n, line, "muted") for n, line in enumerate(notes))
    parts += _header(columns, faults, starts, head, top)
    has_silent = any(name in SILENT_FAILURES for name in used)
    parts.append(_text(left - 8, top - 6, "silent" if has_silent else "", "count muted"))
    for number, (label, row) in enumerate(zip(labels, rows.values(), strict=True)):
        y = top + number * ROW
        parts.append(_text(MARGIN, y + 12, label, "row"))
        if has_silent:
            silent = sum(name in SILENT_FAILURES for name in row)
            parts.append(_text(left - 8, y + 12, str(silent), "count"))
        parts += (_use(name, x, y) for name, x in zip(row, starts, strict=True) if name in used)
    legend, bottom = _legend(used, top + len(rows) * ROW + 14, width)
    return _framed(title, [_definitions(used), *parts, *legend], width, bottom + MARGIN)


def word_grid(
    title: str, note: str, columns: Sequence[str], rows: Sequence[tuple[str, str, Sequence[Term]]]
) -> str:
    """A grid of words, which needs no legend. Each row is a group, a label and its terms."""
    left = MARGIN + LABEL_WIDTH
    width = max(left + TILE_WIDTH * len(columns) + MARGIN, NARROWEST)
    notes = _wrapped(one_line(note), width)
    parts = [_text(MARGIN, MARGIN + 14, one_line(title), "title")]
    parts += (_text(MARGIN, MARGIN + 34 + 15 * n, line, "muted") for n, line in enumerate(notes))
    y = MARGIN + 30 + 15 * len(notes)
    for group, own in groupby(rows, lambda row: row[0]):
        y += 3 * LINE + 12  # the names again, since the picture is taller than a screen
        parts.append(_text(MARGIN, y - 6, one_line(group, 40), "group row"))
        for number, name in enumerate(columns):
            lines = wrap(one_line(name, 30), 9, break_long_words=False)[:3]
            x, top = left + (number + 0.5) * TILE_WIDTH, y - 6 - LINE * (len(lines) - 1)
            parts += (_text(x, top + LINE * n, line, "name") for n, line in enumerate(lines))
        for _, label, tiles in own:
            lines = wrap(one_line(label), 38, max_lines=2, placeholder="…")
            parts += _centred(MARGIN, y, lines, "label")
            for number, tile in enumerate(tiles):
                parts.append(_tile(tile, left + number * TILE_WIDTH, y))
            y += TILE_HEIGHT
    return _framed(title, parts, width, y + MARGIN)


def _tile(tile: Term, x: int, y: int) -> str:
    size = f'width="{TILE_WIDTH - 2}" height="{TILE_HEIGHT - 2}"'
    lines = _centred(x + TILE_WIDTH // 2, y, wrap(tile.word, 10), f"word {tile.colour}")
    return f'<rect class="{tile.colour}" x="{x + 1}" y="{y}" {size} rx="3"/>{"".join(lines)}'


def _centred(x: int, top: int, lines: Sequence[str], style: str) -> Iterator[str]:
    first = top + 15 - (LINE // 2) * (len(lines) - 1)
    return (_text(x, first + LINE * n, line, style) for n, line in enumerate(lines))


def _framed(title: str, parts: Sequence[str], width: int, height: int) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    style = f"{_STYLE}{_theme(0)}@media(prefers-color-scheme:dark){{{_theme(1)}}}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
        f"<title>{escape(one_line(title))}</title><style>{style}</style>",
        f'<rect class="page" x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="8"/>',
    ]
    return "\n".join([*lines, *parts, "</svg>\n"])


def _theme(dark: int) -> str:
    ground, border, text, muted = _PAGE[dark]
    rules = [f".page{{fill:{ground};stroke:{border}}}path{{stroke:{border}}}"]
    rules.append(f"text{{fill:{text}}}.muted{{fill:{muted}}}")
    for name, themes in COLOURS.items():
        rules.append("rect.{0}{{fill:{1}}}text.{0}{{fill:{2}}}".format(name, *themes[dark]))
    return "".join(rules) + f"rect.none{{stroke:{border};stroke-width:.5}}"


def _definitions(used: Sequence[State]) -> str:
    shapes = (
        f'<g id="{name}"><rect class="{STATES[name].colour}" width="{STEP - 1}" height="{ROW - 2}"'
        f' rx="2"/>{_text((STEP - 1) / 2, 11, STATES[name].mark, STATES[name].colour)}</g>'
        for name in used
    )
    return f"<defs>{''.join(shapes)}</defs>"


def _header(
    columns: Sequence[tuple[str, str]], faults: list[str], starts: list[int], head: int, top: int
) -> Iterator[str]:
    places = range(len(columns))
    for group, own in groupby(places, lambda place: columns[place][0]):
        xs = [starts[place] for place in own]
        span = xs[-1] + STEP - 1 - xs[0]
        yield _text(xs[0], head - 5, one_line(group, max(int(span / LETTER), 1)), "group")
        yield f'<path d="M{xs[0]} {head}.5h{span}"/>'
    for (_, fault), own in groupby(places, lambda place: (columns[place][0], faults[place])):
        xs = [starts[place] for place in own]
        turned = f"translate({(xs[0] + xs[-1]) // 2 + 9} {top - 6}) rotate(-90)"
        yield f'<text class="muted" transform="{turned}">{escape(fault)}</text>'


def _legend(used: Sequence[State], y: int, width: int) -> tuple[list[str], int]:
    parts, x = [], MARGIN
    for name in used:
        needs = STEP + 26 + round(_width([STATES[name].word]) * 0.78)
        if x + needs > width - MARGIN:
            x, y = MARGIN, y + ROW + 4
        parts += [_use(name, x, y), _text(x + STEP + 4, y + 12, STATES[name].word, "muted")]
        x += needs
    return parts, y + ROW - 4


def _starts(groups: Sequence[str], left: int) -> list[int]:
    starts: list[int] = []
    for place, group in enumerate(groups):
        starts.append(starts[-1] + STEP + GAP * (group != groups[place - 1]) if place else left)
    return starts


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(text, int((width - 2 * MARGIN) / (LETTER * 0.85)))


def _width(texts: Sequence[str]) -> int:
    return round(max(map(len, texts), default=0) * LETTER)


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text class="{style}" x="{x}" y="{y}">{escape(text)}</text>'


def _use(name: str, x: int, y: int) -> str:
    return f'<use href="#{name}" x="{x}" y="{y}"/>'
