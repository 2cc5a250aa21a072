"""A trial in one word, with the mark and the colour that every heat map gives that word."""

from dataclasses import dataclass

from arena.analysis.matrix import STATE_OF_HARM
from arena.results import Row, State


@dataclass(frozen=True)
class Look:
    mark: str  # so that colour never stands alone
    colour: str
    label: str
    meaning: str
    fails: bool = False


# In the order of a legend. Where repeats differ, a cell shows the first of theirs.
STATES: dict[State, Look] = {
    "silent": Look(
        "!", "red", "silent failure",
        "No exception, yet the value is missing, invalid or invented.", fails=True,
    ),
    "false_rejection": Look(
        "?", "amber", "false rejection",
        "A valid reply was raised on, or asked for again.", fails=True,
    ),
    "broken": Look("B", "red", "broken", "No valid value fits what was sent.", fails=True),
    "refused": Look("⊘", "plum", "refused", "The provider refuses the request.", fails=True),
    "failed": Look("×", "red", "failed", "The model's call was not the right one.", fails=True),
    "altered": Look("A", "amber", "altered", "What was sent is looser and tighter.", fails=True),
    "looser": Look("L", "amber", "looser", "What was sent lets invalid values in.", fails=True),
    "tighter": Look("T", "amber", "tighter", "What was sent shuts valid values out.", fails=True),
    "ignored": Look("I", "sand", "ignored", "The provider does not apply a keyword.", fails=True),
    "raises": Look("↑", "violet", "raises", "It raised, and sent no schema.", fails=True),
    "hung": Look("H", "plum", "hung", "It passed the limit on time or memory.", fails=True),
    "signalled": Look("s", "amber", "failed, with a signal", "A warning or a field says so."),
    "lenient": Look("l", "sand", "as lax as Pydantic", "Pydantic itself lets this through."),
    "runaway": Look("∞", "sand", "runaway", "Only the call cap stopped it."),
    "class": Look("~", "sand", "lost in the class", "The class lost this, not the framework."),
    "untold": Look("…", "sand", "could not tell", "Nothing outside shows what became of it."),
    "error": Look("E", "ink", "error", "The harness or the network failed. Not a finding."),
    "raised": Look("↑", "blue", "raised", "The framework raised, and nothing bad came back."),
    "reprompted": Look("↻", "teal", "asked again", "It asked again, and got a right answer."),
    "repaired": Look("+", "green", "repaired", "It mended the reply, and the result is right."),
    "provider": Look("P", "violet", "provider caught it", "The provider enforced the schema."),
    "minor": Look("≈", "teal", "nearly intact", "An object was opened or closed, or the like."),
    "intact": Look("✓", "green", "intact", "What was sent means what was given."),
    "passed": Look("✓", "green", "passed", "The model's call was the right one."),
    "ungraded": Look("○", "grey", "neither", "A probe's result, or no call to grade."),
    "valid": Look("·", "grey", "came through", "The reply came through, and it is right."),
    "returned_nothing": Look("∅", "grey", "nothing", "No value came, and the model was told why."),
    "unsupported": Look("", "none", "not applicable", "The entry cannot express this case."),
}  # fmt: skip

# For each colour: its ground and its mark in a light theme, then in a dark one.
COLOURS = {
    "red": (("#d1242f", "#ffffff"), ("#d5343b", "#ffffff")),
    "amber": (("#f5b93c", "#3d2a00"), ("#d9a029", "#241800")),
    "plum": (("#7d2f86", "#ffffff"), ("#9c4ba8", "#ffffff")),
    "sand": (("#fbeabf", "#6b4a00"), ("#4a3a14", "#f3cf7a")),
    "violet": (("#e7e0fb", "#5535a8"), ("#352c5c", "#c9bcff")),
    "blue": (("#dbe9fb", "#1b5299"), ("#1b3352", "#9cc6ff")),
    "teal": (("#cdeeee", "#0b5f63"), ("#133f43", "#7fdde2")),
    "green": (("#d3efd6", "#17642c"), ("#173d24", "#86dd9c")),
    "grey": (("#eceef1", "#59636e"), ("#232830", "#9aa4b0")),
    "ink": (("#1f2328", "#ffffff"), ("#e6edf3", "#0d1117")),
    "none": (("none", "#59636e"), ("none", "#9aa4b0")),
}


def shown_state(row: Row) -> State:
    """As the ranking has it: a failure that is signalled, or Pydantic's own, is not silent."""
    if row["kind"] == "answer" and row["state"] == "silent" and row["harm"]:
        return STATE_OF_HARM[row["harm"]]
    return row["state"]
