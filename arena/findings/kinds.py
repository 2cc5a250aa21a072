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

# A title and a meaning, for the tools that list the kinds.
MEANINGS: dict[FindingKind, tuple[str, str]] = {
    "emptied": ("A field always comes back empty", "What is sent allows the field no data."),
    "rejected": ("The request is refused", "The provider answers it with an error."),
    "broken": ("The schema is broken", "It is malformed, or no valid value fits it."),
    "unsent": ("The schema is never sent", "The framework fails before it makes a request."),
    "unoffered": ("A tool is not offered", "The code hands it over, and the model cannot call it."),
    "unenforced": ("A bad value gets through", "It reaches your code with no exception."),
    "wrong-value": ("A good value is changed", "It arrives changed, as another type, or never."),
    "false-rejection": ("A valid reply is rejected", "It is raised on, or asked for again."),
    "runaway": ("The retries never end", "The model is asked again while its replies are bad."),
    "swallowed": ("A failure is hidden", "The model fails for good, and the answer looks normal."),
    "untested": ("Something was not tested", "It could not be measured, so it has not passed."),
    "loosened": ("The schema is loosened", "The model is allowed values that yours rejects."),
    "tightened": ("The schema is narrowed", "The model is denied values that yours accepts."),
    "ignored": ("A constraint is ignored", "The provider accepts it, and does not apply it."),
    "class": ("The class differs from its schema", "It is stricter or laxer than it says."),
    "cosmetic": ("A minor difference, or advice", "No value is known to be lost or let through."),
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
