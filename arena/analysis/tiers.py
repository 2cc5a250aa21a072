"""Entries are ranked in tiers, by the worst harm that any fault does."""

from collections.abc import Collection, Mapping
from typing import Literal

from arena.results import HARMS, Harm

Tier = Literal["loud", "quiet", "signalled", "silent", "unranked"]  # stored in the matrix's JSON

# Best first. Any of a tier's harms puts an entry there, or lower.
_HARMS_OF: dict[Tier, tuple[Harm, ...]] = {
    "loud": (),
    "quiet": ("nothing", "unbounded"),
    "signalled": ("signalled_bad_data",),
    "silent": ("bad_data",),
    "unranked": (),
}
BEST_FIRST = list(_HARMS_OF)


def tier_of(harms: Collection[Harm], *, was_tested: bool) -> Tier:
    for tier in reversed(BEST_FIRST):
        if any(harm in harms for harm in _HARMS_OF[tier]):
            return tier
    return "loud" if was_tested else "unranked"


def harms_of(tier: Tier) -> tuple[Harm, ...]:
    """The harms that put an entry in this tier."""
    return _HARMS_OF[tier]


def rank_of(tier: Tier, harms: Mapping[Harm, int]) -> tuple[int, ...]:
    """A key that sorts the best first: by tier, then by how many faults do each harm."""
    return BEST_FIRST.index(tier), *(harms.get(harm, 0) for harm in HARMS)
