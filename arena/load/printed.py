"""Finds the objects in a log, as JSON or as Python prints them. Nothing of it is run."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from arena.model import Json

# An object, an SDK's `repr`, or the first field of its `str`, which has no brackets around it.
_OPENING = re.compile(
    r"""\{\s*["']|\b[A-Z]\w*(\[\w+\])?\(\s*\w+=|(?P<bare>\b(model=['"]|sdk_http_response=))"""
)
_TOKEN = re.compile(
    r'''(?P<raw>"""(?s:.*?)""")|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|'''
    r"""(?P<angled><[^<>\n]*?(?P<member>'\w+')?>)|(?P<gap> (?=\w+=))|[(\[{}\])\n]"""
)


def values_in(text: str) -> Iterator[Json]:
    """The text's own JSON, or else each object in it, whatever stands between them."""
    with suppress(ValueError, RecursionError):
        yield json.loads(text)
        return
    decoder, at = json.JSONDecoder(), 0
    while opening := _OPENING.search(text, at):
        try:
            value, at = decoder.raw_decode(text, opening.start())
        except RecursionError:
            return
        except json.JSONDecodeError as error:
            if text.startswith(
                '{"', opening.start()
            ):  # which is torn, and the next line may not be
                at = max(error.pos, opening.end())
                continue
            source, at = _expression(text, opening.start(), is_bare=bool(opening["bare"]))
            value = _parsed(source)
        except ValueError:  # a number with more digits than Python reads
            value, at = None, opening.end()
        if value is not None:
            yield value


def _expression(text: str, start: int, *, is_bare: bool) -> tuple[str, int]:
    """The printed object at `start` as Python's source, and where it ends."""
    parts, depth, at = [], 0, start
    for token in _TOKEN.finditer(text, start):
        mark = token[0]
        depth += (mark in "([{") - (mark in ")]}")
        if token["raw"]:
            mark = f"r{mark}"
        elif token["angled"]:  # a member of an enum, or something that was left out
            mark = token["member"] or "None"
        elif token["gap"] and not depth:
            mark = ","
        parts += [text[at : token.start()], mark]
        at = token.end()
        if depth <= 0 and mark in ("\n" if is_bare else ")}"):
            break
    else:
        parts, at = [*parts, text[at:]], len(text)
    return f"fields({''.join(parts)})" if is_bare else "".join(parts), at


def _parsed(source: str) -> Json:
    with warnings.catch_warnings(), suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        warnings.simplefilter("ignore")  # of an escape that Python does not know
        return _value_of(ast.parse(source, mode="eval").body)
    return None


def _value_of(node: ast.expr | None) -> Json:
    """An SDK's object becomes a dict, and what JSON cannot hold becomes None."""
    if isinstance(node, ast.Call) and node.keywords:
        return {each.arg: _value_of(each.value) for each in node.keywords}
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(_value_of(key)): _value_of(value) for key, value in pairs}
    if isinstance(node, ast.List):
        return list(map(_value_of, node.elts))
    with suppress(ValueError, TypeError):
        plain = node and ast.literal_eval(node)
        return plain if isinstance(plain, str | int | float) else None
    return None
