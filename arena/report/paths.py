"""Shortens the file paths in tracebacks, since reports get published."""

import re
from dataclasses import replace

from arena.model import Evidence, Exchange

_PACKAGES = r"(?:site-packages|dist-packages|node_modules)[/\\]"
_OTHER_CODE = r"lib/python3[.\d]*/|arena[/\\]+worker[/\\]|adapters[/\\]"
_ROOT = r"(?:(?:file://)?/|[A-Za-z]:\\)"
# Between the quotes of a frame, which JSON may have escaped, a path can hold spaces.
_IN_A_FRAME = re.compile(
    rf'(File \\*"){_ROOT}[^"\n]{{0,400}}(?<=[/\\])(?={_PACKAGES}|{_OTHER_CODE})'
)
_CUT_SHORT = re.compile(rf'(File \\*"){_ROOT}[^"\n]{{0,400}}\Z')  # a row keeps the start of a text
_ELSEWHERE = re.compile(rf"""(?:(?<![\w.:/\\-])|(?<=\\n)){_ROOT}[^\s"':]{{0,400}}(?={_PACKAGES})""")


def short_paths(text: str) -> str:
    if "File " in text:
        text = _CUT_SHORT.sub(r"\1…", _IN_A_FRAME.sub(r"\1", text))
    return _ELSEWHERE.sub("", text) if "-packages" in text or "node_modules" in text else text


def with_short_paths(seen: Evidence) -> Evidence:
    """The evidence with short paths, also in the warnings and requests that hold a traceback."""

    def shortened(exchange: Exchange) -> Exchange:
        request, reply = (
            short_paths(body) if isinstance(body, str) else body
            for body in (exchange.request, exchange.reply)
        )
        return replace(exchange, request=request, reply=reply)

    if raised := seen.exception:
        message, traceback = short_paths(raised.message), short_paths(raised.traceback)
        raised = replace(raised, message=message, traceback=traceback)
    return replace(
        seen,
        exchanges=tuple(map(shortened, seen.exchanges)),
        hops=tuple(replace(hop, exchange=shortened(hop.exchange)) for hop in seen.hops),
        value=seen.value and short_paths(seen.value),
        exception=raised,
        warnings=tuple(map(short_paths, seen.warnings)),
        reported=tuple(map(short_paths, seen.reported)),
        outputs={name: short_paths(text) for name, text in seen.outputs.items()},
    )
