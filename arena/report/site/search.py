"""What the search box can find. assets/search.js matches a query against it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.analysis.matrix import ANSWERS, ARGUMENTS
from arena.engines import PACKAGES
from arena.report import engines
from arena.report.rules import error_variants, wording
from arena.report.site.addresses import address, provider_address
from arena.report.site.catalogue import Catalogue
from arena.report.site.providers import EnginePage, ProviderPage
from arena.report.vocabulary import EFFECTS, LAPSES
from arena.schema.rules.catalogue import own_rules

_PLACES = {ANSWERS: "In the answer", ARGUMENTS: "In a tool's arguments"}
_WITH_LOOK_AHEAD = ("Decimal", "z.email")  # in their patterns, with some releases
_QUOTED = re.compile(r"""(?<!\w)(["'`]).*?\1|#/\S*""")


@dataclass(frozen=True)
class Findable:
    title: str
    address: str
    aside: str  # is shown under the title
    names: Sequence[str] = ()  # what else it is called
    words: str = ""  # that lead to it too, but count for less
    errors: Sequence[str] = ()  # in which … stands for the user's own names


def index(
    catalogue: Catalogue, providers: Sequence[ProviderPage], grammars: Sequence[EnginePage]
) -> list[Findable]:
    return [
        *_frameworks(catalogue),
        *map(_provider, providers),
        *(_engine(page) for page in grammars),
        *_topics(catalogue),
        *(rule for page in providers for rule in _rules(page)),
        *(habit for page in grammars for habit in _habits(page)),
    ]


def _frameworks(catalogue: Catalogue) -> Iterator[Findable]:
    for each in catalogue.frameworks:
        record = catalogue.records[each.lead]
        package = record["version"].rpartition(" ")[0]
        calls = " ".join(catalogue.records[mode]["configuration"] for mode in each.modes)
        names = [each.id, record["framework"], package]
        yield Findable(each.product, address(each), "Framework", names, calls)


def _topics(catalogue: Catalogue) -> Iterator[Findable]:
    for topic in catalogue.features.values():
        title, *others = topic.names
        is_in_zod = any(name.startswith("z.") for name in others)
        words = f"{topic.id} Pydantic {'Zod' if is_in_zod else ''}"
        yield Findable(title, address(topic), " · ".join(others), others, words)
    for arena, faults in catalogue.faults.items():
        for topic in faults.values():
            title, *others = topic.names
            aside = " · ".join([_PLACES[arena], *others])
            yield Findable(title, address(topic), aside, others, f"{topic.id} {_PLACES[arena]}")


def _provider(page: ProviderPage) -> Findable:
    provider = page.provider
    names = [provider.name, *provider.prefixes, *provider.hosts[:1]]
    models = " ".join(re.findall(r"[a-z]{3,}", f"{provider.models} {provider.model}"))
    aside = "Provider: what it refuses and ignores"
    return Findable(provider.label, provider_address(provider.name), aside, names, models)


def _engine(page: EnginePage) -> Findable:
    aside, names = "Grammar engine: what it refuses and ignores", [PACKAGES[page.engine]]
    return Findable(page.label, provider_address(page.engine), aside, names, "grammar engine")


def _rules(page: ProviderPage) -> Iterator[Findable]:
    name, label = page.provider.name, page.provider.label
    for rule in own_rules(name):
        is_about_look_ahead = re.search(rule.when.get("features", "^$"), "(?!")
        types = _WITH_LOOK_AHEAD if is_about_look_ahead else ()
        yield Findable(
            f"{label}, {EFFECTS[rule.effect].word}: {wording(rule)}",
            f"{provider_address(name)}#{rule.id}",
            f"Fix: {rule.fix}",
            [rule.id, *types],
            rule.fix,
            error_variants(rule),
        )


def _habits(page: EnginePage) -> Iterator[Findable]:
    for number, habit in enumerate(page.habits, 1):
        lapse = habit.lapse
        yield Findable(
            f"{page.label}, {LAPSES[lapse.kind].word}: {engines.example([lapse])}",
            f"{provider_address(page.engine)}#seen-{number}",
            f"Fix: {lapse.fix}",
            errors=[_QUOTED.sub("…", lapse.why)] if lapse.kind == "refused" else [],
        )
