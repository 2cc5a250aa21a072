"""The kinds of finding: what each costs the user, and how bad that is."""

from typing import Literal

Level = Literal["error", "warning", "note"]
FindingKind = Literal[
    "emptied", "rejected", "broken", "unsent", "unoffered", "unenforced", "wrong-value",
    "false-rejection", "runaway", "swallowed", "untested", "loosened", "tightened", "ignored",
    "class", "cosmetic",
]  # fmt: skip

# Worst first. Data that is lost in silence leads, since nothing else will tell of it.
LEVELS: dict[FindingKind, Level] = {
    "emptied": "error",
    "rejected": "error",
    "broken": "error",
    "unsent": "error",
    "unoffered": "error",
    "unenforced": "error",
    "wrong-value": "error",
    "false-rejection": "error",
    "runaway": "error",
    "swallowed": "warning",
    "untested": "warning",
    "loosened": "warning",
    "tightened": "warning",
    "ignored": "warning",
    "class": "note",
    "cosmetic": "note",
}

ABOUT_THE_SCHEMA: frozenset[FindingKind] = frozenset(("emptied", "broken", "loosened", "tightened"))
ABOUT_BAD_VALUES: frozenset[FindingKind] = frozenset(("unenforced", "runaway"))
ABOUT_VALUES: frozenset[FindingKind] = ABOUT_BAD_VALUES | {"wrong-value", "false-rejection"}
EVERYTHING: frozenset[FindingKind] = frozenset(LEVELS)

# The words of `--fail-on` that name levels. Any kind is such a word too.
LEVELS_BY_WORD: dict[str, tuple[Level, ...]] = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "any": ("error", "warning"),
    "none": (),
}
GATES = (*LEVELS_BY_WORD, *LEVELS)
