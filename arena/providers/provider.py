"""What arena knows of one provider. Its file has these fields as its keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from arena.dialects import DIALECTS
from arena.dialects.dialect import Authenticate, EndpointOf
from arena.dialects.neutral import ReplyForm
from arena.model import Json


@dataclass(frozen=True)
class Live:
    """How a live run reaches a provider."""

    keys: Sequence[str]  # the variables that may hold its key; the first that is set is used
    needs_key: bool = True
    dialects: Sequence[str] = DIALECTS  # the first is its default
    base_url: str = ""  # as the provider's own SDK takes it
    routes_by: Literal["body", "model"] | None = None  # where a router is told which host to use
    # For each dialect, the parameters that it names otherwise. A dot in a name nests it.
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    body: Mapping[str, Json] = field(default_factory=dict)  # is added to every request


@dataclass(frozen=True)
class Access:
    """Code that replaces a provider's `base_url`, or its dialect's way to send a request."""

    find_url: Callable[[], str] | None = None
    authenticate: Authenticate | None = None
    endpoint: EndpointOf | None = None
    check_without_key: Callable[[], object] | None = None  # raises if there is no other way in


@dataclass(frozen=True)
class Provider:
    """A service that answers for models, and whose rules apply to the requests that it gets."""

    name: str
    file: Path
    label: str
    hosts: Sequence[str] = ()  # globs, with the usual host first
    paths: Sequence[str] = ()  # globs for the routes that tell it, in a request that has no host
    keys: Sequence[str] = ()  # variables that its clients insist on, so each gets a stand-in
    other_keys: Sequence[str] = ()  # more variables that hold its key; * is any word
    key_words: Sequence[str] = ()  # a variable with such a word, and KEY or TOKEN last, holds one
    url_variables: Sequence[str] = ()  # in which its clients look for another address
    prefixes: Sequence[str] = ()  # globs for its name before a model's, as in "name:model"
    models: str = ""  # a regular expression for how the names of its own models start
    model: str = ""  # that is meant where none is named. A dialect's maker has the dialect's
    books: Mapping[str, str] = field(default_factory=dict)  # its rule books, by the dialect's
    lint_by_default: bool = False
    reply: ReplyForm = field(default_factory=ReplyForm)
    live: Live | None = None
