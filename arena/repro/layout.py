"""Lays generated code out as a person would: double quotes, and no line wider than it must be."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

WIDTH = 100
_FURTHEST_BRACKET = 48

_STRING = (
    r'"""(?:\\.|[^\\])*?"""|'
    + r"'''(?:\\.|[^\\])*?'''|"
    + "|".join(rf"{quote}(?:\\.|[^\\{quote}\n])*{quote}" for quote in "\"'`")
)
_TOKEN = re.compile(rf"{_STRING}|[][(){{}},\n]| (?=async for )|(?<!async) (?=for )", re.DOTALL)


def quoted(text: str | bytes) -> str:
    """A Python literal on one line, in which no character is a control or a quote of its own."""
    literal = repr(text)
    return literal if '"' in literal else literal.replace("'", '"')


def python(statements: Sequence[ast.stmt]) -> str:
    module = ast.fix_missing_locations(ast.Module(copy.deepcopy(list(statements)), []))
    meant = ast.unparse(module)
    laid_out = wrapped(re.sub(r"\n\n(?=\s*(class|def|async def|@)\b)", "\n", _requoted(module)))
    return laid_out if ast.dump(ast.parse(laid_out)) == ast.dump(ast.parse(meant)) else meant


def wrapped(code: str, step: str = "    ", *, aligns: bool = True) -> str:
    """Breaks long lines inside their brackets. The code is Python or TypeScript, with no comment.

    Items hang under the line by `step`. If `aligns`, they may line up after the bracket instead.
    """
    ends = [match.start() for match in _TOKEN.finditer(code) if match[0] == "\n"]
    starts = [0, *(end + 1 for end in ends)]
    lines = (code[start:end] for start, end in zip(starts, [*ends, len(code)], strict=True))
    return "\n".join(part for line in lines for part in _broken(line, step, aligns))


def _broken(line: str, step: str, aligns: bool) -> list[str]:
    groups = list(_groups(line)) if len(line) > WIDTH else []
    if not groups:
        return [line]
    marks = max(groups, key=lambda group: group[-1] - group[0])
    start = marks[0] + 1
    inner = [[start + mark for mark in group] for group in _groups(line[start : marks[-1]])]
    if not aligns and inner and (inner[0][0], inner[0][-1]) == (start, marks[-1] - 1):
        marks = inner[0]  # an object that is the only argument stays beside its parentheses
    head, tail = line[: marks[0] + 1], line[marks[-1] :]
    items = [line[left + 1 : right].strip() for left, right in pairwise(marks)]
    comma = "," if line[marks[1]] != " " else ""  # a comprehension breaks before each `for`
    items = [item + comma for item in items[:-1]] + [items[-1]]
    if aligns and len(head) <= _FURTHEST_BRACKET:
        rows = _filled([*items[:-1], items[-1] + tail], " " * len(head))
        if max(map(len, rows)) <= WIDTH:
            return [head + rows[0].lstrip(), *rows[1:]]
    if not items[1:] and not any(_groups(items[0])) and len(items[0]) > WIDTH - 12:
        return [line]  # one long string
    margin = line[: len(line) - len(line.lstrip())]
    rows = _filled(items, margin + step)
    if rows[1:] and items[-1]:
        rows = _filled([*items[:-1], items[-1] + comma], margin + step)
    return [part for row in (head, *rows, margin + tail) for part in _broken(row, step, aligns)]


def _filled(items: list[str], margin: str) -> list[str]:
    rows: list[str] = []
    for item in filter(None, items):
        if rows and len(f"{rows[-1]} {item}") <= WIDTH:
            rows[-1] += f" {item}"
        else:
            rows.append(margin + item)
    return rows


def _groups(line: str) -> Iterator[list[int]]:
    """For each outermost pair of brackets that holds anything: where they and its commas are."""
    depth = 0
    marks: list[int] = []
    for token in _TOKEN.finditer(line):
        if token[0] in "([{":
            depth += 1
            marks = [token.start()] if depth == 1 else marks
        elif token[0] in ", " and depth == 1:
            marks.append(token.start())
        elif token[0] in ")]}" and depth:
            depth -= 1
            if depth == 0 and token.start() > marks[0] + 1:
                loops = [mark for mark in marks if line[mark] == " "]
                yield [marks[0], *(loops or marks[1:]), token.start()]


def _requoted(module: ast.Module) -> str:
    return ast.unparse(_Requoted().visit(module))


class _Requoted(ast.NodeTransformer):
    """`ast.unparse` writes a name as it is, so each string is handed to it as one."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return node if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(quoted(node.value)) if isinstance(node.value, str | bytes) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        literal = ast.unparse(node)
        is_plain = '"' not in literal and literal.count("'") == 2
        return ast.Name(literal.replace("'", '"') if is_plain else literal)
