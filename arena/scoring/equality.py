"""Whether two values are equal by meaning.

A round trip through a typed field respells an instant, a duration, a UUID or a web address.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from arena.model import Json

_INSTANT = re.compile(
    r"(?:(\d{4}-\d\d-\d\d)[Tt])?(\d\d:\d\d:\d\d)(\.\d+)?(?:[Zz]|([+-])(\d\d):(\d\d))", re.ASCII
)
_DURATION = re.compile(
    r"P(?=.)(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?", re.ASCII
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"(https?://[^/?#@\s]+)/?([^\s]*)", re.IGNORECASE)


def same(left: Json, right: Json) -> bool:
    """Equal by meaning: 12 is 12.0, but true is not 1 and "1" is not 1."""
    if left is right:  # as when both were read from the same text
        return True
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, str) and isinstance(right, str):
        return _same_text(left, right)
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    return bool(left == right or (left != left and right != right))


def _same_text(left: str, right: str) -> bool:
    return left == right or any(
        (meaning := read(left)) is not None and meaning == read(right) for read in _READERS
    )


def _instant(text: str) -> object:
    if not (match := _INSTANT.fullmatch(text)):
        return None
    day, time, fraction, sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        local = datetime.fromisoformat(f"{day or '2000-01-01'}T{time}")
        return bool(day), local + (offset if sign == "-" else -offset), Decimal(fraction or 0)
    except (ValueError, OverflowError):
        return None


def _duration(text: str) -> object:
    if not (match := _DURATION.fullmatch(text)):
        return None
    units = zip(match.groups(), (604_800, 86_400, 3_600, 60, 1), strict=True)
    return sum(Decimal(count or 0) * seconds for count, seconds in units)


def _uuid(text: str) -> object:
    return text.lower() if _UUID.fullmatch(text) else None


def _web_address(text: str) -> object:
    match = _WEB_ADDRESS.fullmatch(text)
    return match and (match[1].lower(), match[2])


_READERS: tuple[Callable[[str], object], ...] = (_instant, _duration, _uuid, _web_address)
