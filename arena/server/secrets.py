"""Finds the secrets of a run, and takes them out of anything that is stored or shown."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote, urlsplit

from arena.bodies import Body
from arena.errors import bad_input
from arena.model import Target
from arena.providers import LIVE, live

MASK = "***"
# Local servers take any key, and masking "x" or "none" in a model's reply would change a result.
SHORTEST_IN_A_REPLY = 8
SHORTEST_IN_AN_ERROR = 4
FRAGMENT = 10  # an error may quote a key cut short, or broken up by escapes

_USERINFO = re.compile(r"(?<=://)[^/\s]*(?=@)")
_QUERY = re.compile(r"(://[^?#\s]*[?#])([^\s',\"]*)")
_TOKEN_IN_A_PATH = re.compile(r"[\w-]*(?=[A-Za-z]*\d)[A-Za-z\d]{16}[\w-]*")
_HARMLESS = ("api-version",)
_SECRET = "api[_-]?key|access[_-]key|secret(?:[_-]key)?|token|passw(?:or)?d"
_NAMES_A_SECRET = re.compile(rf"(\w+_)?({_SECRET})", re.IGNORECASE)
_GIVES_A_SECRET = re.compile(  # an option, an assignment or a header, and then its value
    rf"((?<![\w-])--?[\w-]*(?:{_SECRET}) |(?:{_SECRET})=|\bBearer )[^\s'\"&]+", re.IGNORECASE
)
_LOGS_IN = re.compile(  # a header or a login, as a client such as curl takes them
    rf"""(['"][\w-]*(?:{_SECRET}|cookie|authorization): (?:Bearer )?)[^'"]+"""
    rf"""|(\b\w+-[\w-]*(?:{_SECRET}):| (?:-u|--user) '?[^\s:']+:)[^\s'"]+""",
    re.IGNORECASE,
)


def holds_key(name: str) -> bool:
    """Whether a variable of this name holds a key, a token or a password, of any service."""
    return _NAMES_A_SECRET.fullmatch(name) is not None


def passwords_in(variables: Mapping[str, str]) -> Iterator[str]:
    """The secrets among these variables, and the passwords in their URLs.

    A plain word or number, such as "password", is left out: a schema or a reply may hold it too.
    """
    for name, value in variables.items():
        in_urls = (userinfo.partition(":")[2] for userinfo in _USERINFO.findall(value))
        for secret in [value] if holds_key(name) else in_urls:
            if not re.fullmatch(r"[A-Za-z_-]{0,19}|\d*", secret):
                yield from (secret, unquote(secret))


def key_of(target: Target) -> str | None:
    for name in live.key_variables(target):
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise bad_input(f"{name} holds a character that no key has", "set it again.")
            return key
    return None


def basic_credentials(url: str) -> str | None:
    """A URL's user and password, as an Authorization header carries them."""
    parts = urlsplit(url)
    if not (parts.username or parts.password):
        return None
    return b64encode(unquote(f"{parts.username or ''}:{parts.password or ''}").encode()).decode()


class Secrets:
    """The keys and passwords to mask."""

    def __init__(self, targets: Iterable[Target], others: Iterable[str] = ()) -> None:
        names = [name for each in LIVE.values() for name in each.keys]
        found = set(others)
        for target in targets:
            names += filter(None, [target.key_env])
            found.update(_in_url(target.base_url or ""))
        found.update(os.environ.get(name, "").strip() for name in names)
        self._secrets: list[str] = []
        self.add(found)

    def add(self, secrets: Iterable[str]) -> None:
        spellings = {
            spelling
            for secret in secrets
            for spelling in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1])
        }
        self._secrets = sorted(spellings.union(self._secrets), key=len, reverse=True)

    def out_of_reply(self, body: Body) -> Body:
        if isinstance(body, bytes):  # Latin-1 gives each byte back as it was
            return self.out_of_text(body.decode("latin-1")).encode("latin-1")
        return self.out_of_text(body)

    def out_of_text(self, text: str) -> str:
        for secret in self._secrets:
            if len(secret) >= SHORTEST_IN_A_REPLY:
                text = text.replace(secret, MASK)
        return text

    def out_of_error(self, text: str) -> str:
        hidden: set[int] = set()
        for secret in (s for s in self._secrets if len(s) >= SHORTEST_IN_AN_ERROR):
            size = min(len(secret), FRAGMENT)
            for fragment in {secret[at : at + size] for at in range(len(secret) - size + 1)}:
                for match in re.finditer(re.escape(fragment), text):
                    hidden.update(range(*match.span()))
        pieces = []
        for at, character in enumerate(text):
            if at not in hidden:
                pieces.append(character)
            elif at - 1 not in hidden:
                pieces.append(MASK)
        return "".join(pieces)

    def out_of_setting(self, text: str) -> str:
        """A command line or a URL with its secrets masked, `--token X` and a login too."""
        text = _LOGS_IN.sub(rf"\1\2{MASK}", _GIVES_A_SECRET.sub(rf"\1{MASK}", text))
        masked = _QUERY.sub(lambda url: url[1] + _masked(url[2]), _USERINFO.sub(MASK, text))
        return self.out_of_text(masked)


def _masked(query: str) -> str:
    return "&".join(_masked_pair(pair) for pair in query.split("&") if pair)


def _masked_pair(pair: str) -> str:
    name, equals, _ = pair.partition("=")
    if name in _HARMLESS:
        return pair
    return f"{name}={MASK}" if equals else MASK


def _in_url(url: str) -> list[str]:
    parts = urlsplit(url)
    pairs = (pair.partition("=") for pair in parts.query.split("&"))
    found = [value or name for name, _, value in pairs if name not in _HARMLESS]
    found += _TOKEN_IN_A_PATH.findall(parts.path)
    found += [parts.password or parts.username or "", basic_credentials(url) or ""]
    return [*found, *map(unquote, found)]
