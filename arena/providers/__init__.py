"""The providers, each of which is one TOML file in this folder.

A dialect is the form of a request, and a provider is who gets it. A rule book is a provider's
rules for the schemas of one dialect. `arena.schema.rules` reads those from the same files.
"""

import sys
from pathlib import Path

from arena import dialects
from arena.dialects.neutral import ReplyForm
from arena.providers.provider import Live, Provider

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

COMPATIBLE = "compatible"  # a server at an address of the user's own, in any dialect
OTHERS = "others"  # the file for services that have none of their own
NO_RULES = "unknown"  # the rule book of a host of which nothing is known


def _read(file: Path) -> Provider:
    # The rules are most of a file, and every command's start would pay for parsing them.
    description, _, _ = file.read_text(encoding="utf-8").partition("\n[all_rules]")
    fields = tomllib.loads(description)
    live = fields.pop("live", None)
    reply = ReplyForm(**fields.pop("reply", {}))
    return Provider(file.stem, file, reply=reply, live=live and Live(**live), **fields)


_FILES = sorted(Path(__file__).parent.glob("*.toml"), key=lambda f: (f.stem == COMPATIBLE, f.stem))
PROVIDERS = {file.stem: _read(file) for file in _FILES}
LIVE = {name: provider.live for name, provider in PROVIDERS.items() if provider.live}
WITH_RULES = tuple(name for name, provider in PROVIDERS.items() if provider.books)


def _rule_books(*, default_only: bool) -> list[str]:
    books: list[str] = []
    for dialect in dialects.BY_NAME.values():
        if dialect.is_default or not default_only:
            books += dialect.rule_books
    for provider in PROVIDERS.values():
        if provider.lint_by_default or not default_only:
            books += provider.books.values()
    return books


DEFAULT_BOOKS = (*_rule_books(default_only=True), COMPATIBLE)
BOOKS = tuple(dict.fromkeys([*DEFAULT_BOOKS, *_rule_books(default_only=False)]))
