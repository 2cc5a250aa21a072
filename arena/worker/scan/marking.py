"""Wraps expressions of a module's text in calls to `__arena__`. Every line keeps its number."""

import ast
import io
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Mark:
    node: ast.expr
    opening: str  # such as `__arena__.handed(3, `


def marked(text: bytes, marks: Sequence[Mark]) -> bytes:
    """The text with its marks. If a node has two, the first goes outside."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(text).readline)
    with io.TextIOWrapper(io.BytesIO(text), encoding) as source:
        lines = [line.encode() for line in source]  # as a node's columns count UTF-8 bytes
    insertions = []
    for number, mark in enumerate(marks):
        node = mark.node
        start, end = (
            (node.lineno, node.col_offset),
            (node.end_lineno or 0, node.end_col_offset or 0),
        )
        # At one place, what ends there goes before what starts, and the wider mark goes outside.
        insertions.append((start, 1, (-end[0], -end[1], number), f"{mark.opening}("))
        insertions.append((end, 0, (0, 0, 0), "))"))
    for (line, column), _, _, inserted in sorted(insertions, reverse=True):
        old = lines[line - 1]
        lines[line - 1] = old[:column] + inserted.encode() + old[column:]
    return b"".join(lines).decode().encode(encoding)
