"""Finds the provider that a host, a model's name or a variable's name belongs to."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache

from arena.dialects import BY_NAME, DEFAULT_DIALECTS, DIALECTS
from arena.dialects.neutral import AUTO_SUFFIX
from arena.providers import BOOKS, LIVE, NO_RULES, OTHERS, PROVIDERS
from arena.providers.provider import Provider

OwnHosts = Mapping[str, str]  # `hosts` in [tool.arena]: providers' names, by globs for addresses
NO_HOSTS: OwnHosts = {}


def maker_of(dialect: str) -> Provider:
    """The provider whose API a dialect is. Its rules apply where no host is known."""
    return PROVIDERS[BY_NAME[dialect].maker]


def provider_at(host: str, own: OwnHosts = NO_HOSTS) -> str | None:
    """The name of the provider at a host, which may have a port, as in a request's header.

    A glob that names the port comes before one that does not, and the user's before a provider's.
    """
    for address in (host, re.sub(r":\d+$", "", host)):
        known = (each.name for each in _at(address) if each.name != OTHERS)
        if name := own_provider_at(address, own) or next(known, None):
            return name
    return None


def own_provider_at(address: str, own: OwnHosts) -> str | None:
    """The provider that the user's table gives for just this host and port."""
    host = without_usual_port(address)
    spellings = (host,) if re.search(r":\d+$", host) else (host, f"{host}:443", f"{host}:80")
    for glob, provider in own.items():
        pattern = glob.lower().replace("[", "[[]")  # brackets hold an IPv6 address
        if any(fnmatchcase(each, pattern) for each in spellings):
            return provider
    return None


def provider_by_path(path: str) -> str | None:
    return next((each.name for each in PROVIDERS.values() if _matches(path, each.paths)), None)


def without_usual_port(host: str) -> str:
    return re.sub(r":(80|443)$", "", host.lower())


def serves_models(host: str, own: OwnHosts = NO_HOSTS) -> bool:
    """Whether a host, on any port, is a provider's, or is under a provider's `api.` host."""
    name = host.lower().partition(":")[0]
    api_host = re.sub(r".*\.(?=api\.)", "", name)
    return bool(provider_at(host, own) or _at(name) or _at(api_host))


def fixed_hosts() -> list[str]:
    """The providers' hosts that are the same for everyone, with no region or account in them."""
    return [host for each in PROVIDERS.values() for host in each.hosts if "*" not in host]


def owner_of(book: str) -> Provider:
    """The provider whose file has this rule book. Others may use it too, as Azure does OpenAI's."""
    makers = [maker_of(each.name) for each in BY_NAME.values() if book in each.rule_books]
    users = [each for each in PROVIDERS.values() if book in each.books.values()]
    return PROVIDERS.get(book) or next(iter(makers + users))


def usual_model(book: str) -> str:
    """The model whose rules are meant where none is named."""
    defaults = (each.default_model for each in BY_NAME.values() if book in each.rule_books)
    return next(defaults, owner_of(book).model if book in BOOKS else "")


def book_of(provider: str | None, of_the_dialect: str) -> str:
    """The provider's rule book for what a dialect's own book is about."""
    books = PROVIDERS[provider].books if provider else {}
    name = of_the_dialect.removesuffix(AUTO_SUFFIX)
    if name in books.values():  # a dialect can tell some providers by the request's path
        return of_the_dialect
    return books.get(name, NO_RULES)


def has_rules(provider: str | None, dialect: str) -> bool:
    return any(book_of(provider, book) != NO_RULES for book in BY_NAME[dialect].rule_books)


def split_prefix(model: str) -> tuple[str, str]:
    """The two parts of a name such as "anthropic:claude-sonnet-4-6". The first may be empty."""
    *prefix, bare = re.split("[:/]", model, maxsplit=1)
    return "".join(prefix), bare


def other_provider(model: str, dialect: str) -> tuple[Provider, str] | None:
    """The provider that a framework would go to for this model, with the model's bare name.

    It is None for the default dialects' makers, and for a bare name that fits the dialect.
    """
    prefix, bare = split_prefix(model)
    if dialect == "ollama" and model == f"{prefix}:{bare}" and not prefix.startswith("ollama"):
        return None  # the colon comes before a tag, as in mistral:7b
    usual = [maker_of(each) for each in DEFAULT_DIALECTS]
    for provider in (each for each in PROVIDERS.values() if each not in usual):
        if _matches(prefix, provider.prefixes):
            return provider, bare
        if _is_a_model_of(provider, model) and provider != maker_of(dialect):
            return provider, model
    return None


def dialects_for(model: str) -> list[tuple[str, str]]:
    """The dialects of the provider that a model's name points to, each with the bare name."""
    prefix, bare = split_prefix(model)
    if prefix in DIALECTS:
        return [(prefix, bare)]
    makers = {dialect: maker_of(dialect) for dialect in DEFAULT_DIALECTS}
    return [
        (dialect, bare)
        for dialect, maker in makers.items()
        if (_matches(prefix, maker.prefixes) if prefix else _is_a_model_of(maker, model))
    ]


def is_a_models_key(variable: str) -> bool:
    """Whether the variable with this name holds a model provider's key."""
    return _key_names().fullmatch(variable) is not None


@cache
def _key_names() -> re.Pattern[str]:
    words = [word for each in PROVIDERS.values() for word in each.key_words]
    names = [name for each in PROVIDERS.values() for name in (*each.keys, *each.other_keys)]
    names += [name for live in LIVE.values() for name in live.keys]
    by_word = rf"\w*({'|'.join(words)})\w*(KEY|TOKEN)"
    return re.compile("|".join([by_word, *(name.replace("*", r"\w+") for name in names)]))


def _at(host: str) -> list[Provider]:
    host = without_usual_port(host)
    return [each for each in PROVIDERS.values() if _matches(host, each.hosts)]


def _is_a_model_of(provider: Provider, model: str) -> bool:
    return bool(provider.models and re.match(provider.models, model))


def _matches(text: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(text, glob) for glob in globs)
