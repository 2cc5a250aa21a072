"""The `format`s that are asserted: jsonschema's, and our own where its check is loose or absent."""

import ipaddress
import re
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from urllib.parse import quote

from jsonschema import Draft202012Validator, FormatChecker

from arena.model import Json

_TIME = re.compile(r"(\d\d):(\d\d):(\d\d)(?:\.\d+)?(?:Z|([+-])(\d\d):(\d\d))", re.ASCII | re.I)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.ASCII | re.I)
_RELATIVE_POINTER = re.compile(r"(?:0|[1-9][0-9]*)(?:#|(?:/(?:[^~/]|~[01])*)*)")
# RFC 5321's local part: words joined by single dots, or a quoted string.
_WORD = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf'{_WORD}(?:\.{_WORD})*|"(?:[ !#-\[\]-~]|\\[ -~])*"')
_BEYOND_ASCII = re.compile(r"[^\x00-\x9f]")
_MINUTES_IN_A_DAY = 24 * 60


@cache
def format_checker() -> FormatChecker:
    """A text that makes a format's parser fail in any way is not in that format."""
    checks: dict[str, Callable[[str], object]] = {
        name: check for name, (check, _) in Draft202012Validator.FORMAT_CHECKER.checkers.items()
    }
    checks |= {
        "date-time": _is_date_time,
        "time": _is_time,
        "email": _is_email,
        "idn-email": lambda text: _is_email(_BEYOND_ASCII.sub("a", text)),
        "iri": partial(_is_international, "uri"),
        "iri-reference": partial(_is_international, "uri-reference"),
        "uuid": _UUID.fullmatch,
        "relative-json-pointer": _RELATIVE_POINTER.fullmatch,
    }
    formats = FormatChecker(())
    for name, check in checks.items():
        formats.checks(name, Exception)(partial(_holds, check))
    return formats


def _holds(check: Callable[[str], object], value: Json) -> bool:
    return not isinstance(value, str) or bool(check(value))


def _is_date_time(text: str) -> bool:
    day, _, time = text.upper().partition("T")
    return bool(_DATE.fullmatch(day) and date.fromisoformat(day)) and _is_time(time)


def _is_time(text: str) -> bool:
    if not (match := _TIME.fullmatch(text)):
        return False
    hour, minute, second, zone_hour, zone_minute = (int(n or 0) for n in match.group(1, 2, 3, 5, 6))
    if max(hour, zone_hour) > 23 or max(minute, zone_minute) > 59:
        return False
    if second != 60:
        return second < 60
    ahead = (zone_hour * 60 + zone_minute) * (-1 if match[4] == "-" else 1)
    # A leap second comes only in the last minute of a day, by UTC.
    return (hour * 60 + minute - ahead + 1) % _MINUTES_IN_A_DAY == 0


def _is_email(text: str) -> bool:
    mailbox, _, host = text.rpartition("@")
    if not _MAILBOX.fullmatch(mailbox):
        return False
    if host.startswith("[IPv6:") and host.endswith("]"):
        return bool(ipaddress.IPv6Address(host[6:-1]))
    if host.startswith("[") and host.endswith("]"):
        return bool(ipaddress.IPv4Address(host[1:-1]))
    return not host.endswith(".") and format_checker().conforms(host, "hostname")


def _is_international(ascii_format: str, text: str) -> bool:
    """RFC 3987: an IRI is what becomes a URI once its other characters are percent-encoded."""
    encoded = _BEYOND_ASCII.sub(lambda character: quote(character[0]), text)
    return format_checker().conforms(encoded, ascii_format)
