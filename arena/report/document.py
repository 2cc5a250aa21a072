"""What a report says, apart from how it is laid out. All text here is raw: formats escape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from arena.analysis.statistics import Rate

Tone = Literal["plain", "good", "warn", "bad", "muted"]


@dataclass(frozen=True)
class Span:
    """A part of a text that is a link, or has a style."""

    text: str
    link: str = ""
    style: Literal["", "strong", "code", "small"] = ""


class RichText(str):
    """Text with spans, which may stand wherever text does. As a `str`, it is their words alone."""

    parts: Sequence[Span | str]


def rich(*parts: Span | str) -> RichText:
    text = RichText("".join(part.text if isinstance(part, Span) else part for part in parts))
    text.parts = parts
    return text


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"
    trials: tuple[str, ...] = ()  # their keys: where a format has links, it leads to their evidence
    why: str = ""  # for a verdict on those trials, which their evidence then opens with


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2  # 1 is a page's title


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class CodeBlock:
    text: str
    language: str = "text"


@dataclass(frozen=True)
class Table:
    """Rows under a header. A terminal splits a wide one, and repeats the first column."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    stacked: bool = False  # a terminal gives each first cell that has text a line of its own


@dataclass(frozen=True)
class Items:
    """A list. Each item is a text and a muted aside. The title and any aside may be empty."""

    title: Cell
    items: Sequence[tuple[str, str]] = ()
    bullets: bool = True


@dataclass(frozen=True)
class Beside:
    """Two texts, to be compared line by line."""

    titles: tuple[str, str]
    texts: tuple[str, str]


@dataclass(frozen=True)
class Point:
    label: str
    rate: Rate
    note: str = ""  # where the rate has no trials, this says why


@dataclass(frozen=True)
class Rates:
    """A chart of rates and their intervals. Only HTML draws charts: give a table as well."""

    title: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Ladder:
    """A chart of how each measure moves over the same steps, which the points' labels name."""

    title: str
    measures: Mapping[str, Sequence[Point]]


@dataclass(frozen=True)
class Folded:
    """Detail that waits for a click, or in a terminal for --full."""

    title: str  # what it holds, as a noun phrase in lower case
    blocks: Sequence["Block"]


Chart = Rates | Ladder
Block = Heading | Paragraph | CodeBlock | Table | Items | Beside | Chart | Folded
Document = list[Block]


def unfolded(document: Sequence[Block]) -> Document:
    blocks: Document = []
    for block in document:
        if isinstance(block, Folded):
            blocks += [Heading(capital(block.title)), *unfolded(block.blocks)]
        else:
            blocks.append(block)
    return blocks


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
