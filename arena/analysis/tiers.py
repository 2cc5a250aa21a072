"""Entries are ranked in tiers, by the worst harm that any fault does."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from arena.results import HARMS, Harm


@dataclass(frozen=True)
class Tier:
    label: str
    meaning: str
    harms: tuple[Harm, ...] = ()  # any of these puts an entry here, or lower


UNRANKED = "unranked"
# Best first. The keys are stored in the matrix's JSON.
TIERS = {
    "loud": Tier(
        "Fails loudly",
        "Every failure is raised or signalled, except those that Pydantic itself lets through.",
    ),
    "quiet": Tier(
        "Can fail quietly",
        "It returns no bad data, but can return nothing with no signal, or keep retrying.",
        ("nothing", "unbounded"),
    ),
    "signalled": Tier(
        "Bad data, with a signal",
        "It can return an invalid value, and says so only in a warning, a log or a status.",
        ("signalled_bad_data",),
    ),
    "silent": Tier(
        "Bad data, with no signal",
        "It can return an invalid or invented value as if all were well.",
        ("bad_data",),
    ),
    UNRANKED: Tier("Not ranked", "No faulty reply reached it, or its harms were not measured."),
}

HARM_WORDS: dict[Harm, str] = {
    "bad_data": "Bad data, with no signal",
    "signalled_bad_data": "Bad data, with a signal",
    "nothing": "Nothing, with no signal",
    "unbounded": "Did not stop by itself",
    "refused": "Refused by the provider",
    "signalled_nothing": "Nothing, with a signal",
    "false_rejection": "A valid reply was turned down",
    "lenient": "Let through, as Pydantic itself does",
}


def tier_of(harms: Collection[Harm], *, was_tested: bool) -> str:
    """A key of `TIERS`."""
    for name in reversed(TIERS):
        if any(harm in harms for harm in TIERS[name].harms):
            return name
    return "loud" if was_tested else UNRANKED


def rank_of(tier: str, harms: Mapping[Harm, int]) -> tuple[int, ...]:
    """Sorts the best first: by tier, and then by how many faults do each harm, worst harm first."""
    return list(TIERS).index(tier), *(harms.get(harm, 0) for harm in HARMS)
