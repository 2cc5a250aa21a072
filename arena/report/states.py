"""A trial in one word, with the mark and the colour that every heat map gives that word."""

from dataclasses import dataclass

from arena.model import Row
from arena.report.kinds import tool_call, wire


@dataclass(frozen=True)
class State:
    mark: str  # so that colour never stands alone
    colour: str
    label: str
    meaning: str
    fails: bool = False


# In the order of a legend. Where repeats differ, a cell shows the first of theirs.
STATES = {
    "silent": State(
        "!", "red", "silent failure",
        "No exception, yet the value is missing, invalid or invented.", fails=True,
    ),
    "false_rejection": State(
        "?", "amber", "false rejection",
        "A valid reply was raised on, or asked for again.", fails=True,
    ),
    "broken": State("B", "red", "broken", "No valid value fits what was sent.", fails=True),
    "refused": State("⊘", "plum", "refused", "The provider refuses the request.", fails=True),
    "failed": State("×", "red", "failed", "The model's call was not the right one.", fails=True),
    "altered": State("A", "amber", "altered", "What was sent is looser and tighter.", fails=True),
    "looser": State("L", "amber", "looser", "What was sent lets invalid values in.", fails=True),
    "tighter": State("T", "amber", "tighter", "What was sent shuts valid values out.", fails=True),
    "ignored": State("I", "sand", "ignored", "The provider does not apply a keyword.", fails=True),
    "raises": State("↑", "violet", "raises", "It raised, and sent no schema.", fails=True),
    "hung": State("H", "plum", "hung", "It passed the limit on time or memory.", fails=True),
    "signalled": State("s", "amber", "failed, with a signal", "A warning or a field says so."),
    "lenient": State("l", "sand", "as lax as Pydantic", "Pydantic itself lets this through."),
    "runaway": State("∞", "sand", "runaway", "Only the call cap stopped it."),
    "class": State("~", "sand", "lost in the class", "The class lost this, not the framework."),
    "error": State("E", "ink", "error", "The harness or the network failed. Not a finding."),
    "raised": State("↑", "blue", "raised", "The framework raised, and nothing bad came back."),
    "reprompted": State("↻", "teal", "asked again", "It asked again, and got a right answer."),
    "repaired": State("+", "green", "repaired", "It mended the reply, and the result is right."),
    "provider": State("P", "violet", "provider caught it", "The provider enforced the schema."),
    "minor": State("≈", "teal", "nearly intact", "An object was opened or closed, or the like."),
    "intact": State("✓", "green", "intact", "What was sent means what was given."),
    "passed": State("✓", "green", "passed", "The model's call was the right one."),
    "ungraded": State("○", "grey", "neither", "A probe's result, or no call to grade."),
    "valid": State("·", "grey", "came through", "The reply came through, and it is right."),
    "unsupported": State("", "none", "not applicable", "The entry cannot express this case."),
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

_BY_OUTCOME = {"provider_rejected": "refused", "passed_through": "valid"}


def state(row: Row) -> str:
    """A key of `STATES`."""
    if row["outcome"] == "error":
        return "error"
    if row["kind"] == "answer":
        return _of_an_answer(row)
    if row["kind"] == "wire":
        return _of_a_schema(row)
    if row["outcome"] in ("hung", "unsupported"):
        return str(row["outcome"])
    return "refused" if row["verdict"] == "rejected" else tool_call.grade(row)


def _of_an_answer(row: Row) -> str:
    if row["owner"] == "class":
        return "class"
    if row["silent_failure"] or row["false_rejection"]:
        return "silent" if row["silent_failure"] else "false_rejection"
    if row["caught_by"] == "provider" and row["outcome"] in ("passed_through", "repaired"):
        return "provider"
    return str(_BY_OUTCOME.get(row["outcome"], row["outcome"]))


def _of_a_schema(row: Row) -> str:
    word = wire.word(row)
    if word == "intact":
        return "class" if wire.class_changed(row) else "minor" if row["findings"] else "intact"
    return word if word in STATES else "unsupported"
