"""Finds a Zod schema's members and constants in its source. It follows brackets, and no more."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from arena.load.sources.documents import Location

MOST_CONSTANTS = 60

_TOKEN = re.compile(
    r"""
    (?P<comment>//[^\n]*|/\*.*?\*/)
    | (?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)
    | (?<=[(,=])\s*/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n])+/  # a regular expression
    | (?P<number>\d+(?:\.\d+)?)
    | (?P<word>[\w$]+)
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_DECLARES = ("const", "let", "var")
_STATEMENTS = (*_DECLARES, "export", "import", "function", "type", "interface", "class")
_CHECKS = ("refine", "superRefine", "check")


@dataclass(frozen=True)
class _Token:
    text: str
    kind: str | None
    depth: int  # of the brackets around it
    at: Location


_Span = Sequence[_Token]  # an expression, after the name that it is given


class ZodText:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """Reads each file's text. If two declarations have one name, the first counts."""
        self._declared: dict[str, _Span] = {}
        for file, text in texts.items():
            tokens = list(_tokens(file, text))
            for index, token in enumerate(tokens[:-1]):
                if token.depth == 0 and token.text in _DECLARES:
                    self._declared.setdefault(tokens[index + 1].text, _span(tokens, index + 1))
                elif token.depth == 0 and token.text == "default":
                    self._declared.setdefault("default", _span(tokens, index))

    def locate(self, name: str, members: Sequence[str]) -> Location | None:
        """The line of the last of these nested members that can be found."""
        if not (span := self._declared.get(name)):
            return None
        for member in members:
            found = (_member(each, member) for each in self._with_what_it_names(span))
            if not (inner := next(filter(None, found), None)):
                break
            span = inner
        return span[0].at

    def constants(self, name: str) -> list[str | float]:
        """The short texts and the numbers in its refinements, such as a prefix to look for."""
        found: list[str | float] = []
        for span in self._with_what_it_names(self._declared.get(name, ())):
            for index in (n for n, token in enumerate(span) if token.text in _CHECKS):
                for part in self._with_what_it_names(_arguments(span, index)):
                    found += _literals(part)
        return list(dict.fromkeys(found))[:MOST_CONSTANTS]

    def _with_what_it_names(self, span: _Span) -> Iterator[_Span]:
        spans, met = [span], set()
        for each in spans:  # grows
            yield each
            for token in each:
                if token.text in self._declared and token.text not in met:
                    met.add(token.text)
                    spans.append(self._declared[token.text])


def _tokens(file: str, text: str) -> Iterator[_Token]:
    depth, line, read = 0, 1, 0
    for match in _TOKEN.finditer(text):
        line += text.count("\n", read, match.start())
        read = match.start()
        if match[0] in (")", "]", "}"):
            depth -= 1
        if match.lastgroup != "comment":
            yield _Token(match[0], match.lastgroup, depth, Location(file, line))
        if match[0] in ("(", "[", "{"):
            depth += 1


def _span(tokens: _Span, start: int) -> _Span:
    depth = tokens[start].depth
    for end in range(start + 1, len(tokens)):
        token = tokens[end]
        ends = token.text in (",", ";") or (depth == 0 and token.text in _STATEMENTS)
        if token.depth < depth or (token.depth == depth and ends):
            return tokens[start:end]
    return tokens[start:]


def _arguments(span: _Span, call: int) -> _Span:
    ends = (n for n in range(call + 2, len(span)) if span[n].depth <= span[call].depth)
    return span[call + 2 : next(ends, len(span))]


def _member(span: _Span, name: str) -> _Span | None:
    """The outermost key of that name."""
    keys = [
        index
        for index in range(1, len(span) - 1)
        if span[index].text.strip("\"'") == name
        if span[index - 1].text in ("{", ",", "get")
        and span[index + 1].text in (":", ",", "}", "(")
    ]
    return _span(span, min(keys, key=lambda index: span[index].depth)) if keys else None


def _literals(span: _Span) -> Iterator[str | float]:
    for token in span:
        if token.kind == "number" and len(token.text) <= 32:
            yield float(token.text) if "." in token.text else int(token.text)
        elif token.kind == "text" and 2 < len(token.text) <= 32:
            yield token.text[1:-1]
