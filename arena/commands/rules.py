"""`arena rules`: which rules a name stands for, and where `--verify` sends their examples."""

from collections.abc import Iterator

from arena.dialects import BY_NAME
from arena.errors import bad_input, suggest
from arena.load.targets import read_targets
from arena.model import Target
from arena.providers import BOOKS, LIVE, PROVIDERS, WITH_RULES
from arena.providers.lookup import has_rules, owner_of, usual_model
from arena.providers.provider import Provider
from arena.schema.rules.catalogue import Rule, rules_of, rules_of_provider


def provider_named(name: str) -> Provider:
    """The provider with this name, or with a rule book of this name."""
    known = [*WITH_RULES, *BOOKS]
    if name not in known:
        raise bad_input(f'unknown provider "{name}"', suggest(name, list(dict.fromkeys(known))))
    return PROVIDERS.get(name) or owner_of(name)


def listed(name: str) -> list[Rule]:
    """The rules of a provider, or of one book, with those that it passes on from others."""
    provider = provider_named(name)
    if name == provider.name and provider.books:
        return rules_of_provider(name)
    return list(dict.fromkeys(rules_of(name)))


def targets(name: str, model: str, base_url: str | None) -> list[Target]:
    """The provider's endpoint, in each dialect that the name has rules for."""
    provider = provider_named(name)
    if not (dialects := list(_dialects(provider, name))):
        fix = "name the provider whose rules your server has, with --base-url."
        raise bad_input(f"there is no one endpoint to verify {name} against", fix)
    model = model or provider.model or usual_model(BY_NAME[dialects[0]].rule_books[0])
    return read_targets(
        providers=[provider.name], dialects=dialects, models=[model], base_url=base_url,
        specs=(), file=None, parameters=(), stream=False,
    )  # fmt: skip


def _dialects(provider: Provider, name: str) -> Iterator[str]:
    for dialect in LIVE[provider.name].dialects if provider.live else ():
        is_meant = name == provider.name or name in BY_NAME[dialect].rule_books
        if is_meant and has_rules(provider.name, dialect):
            yield dialect
