"""The one table of words for a result, which every format and every page uses.

The judge gives each trial a `State`. A harm, a verdict, a kind of finding, a rule's effect and an
engine's lapse that state the same fact have that state's term. Stored names never change.
"""

from dataclasses import dataclass

from arena.analysis.tiers import Tier
from arena.engines.measured import LapseKind
from arena.findings.kinds import FindingKind
from arena.report.document import Cell, Tone, capital
from arena.results import STATE_OF_HARM, Feedback, Harm, State, Verdict

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("red", "plum", "ink"), "bad"),
    **dict.fromkeys(("amber", "sand"), "warn"),
    **dict.fromkeys(("green", "teal"), "good"),
    "none": "muted",
}


@dataclass(frozen=True)
class Term:
    """How one result is worded and coloured."""

    word: str  # for a cell or a legend
    colour: str  # a key of `COLOURS`
    meaning: str = ""  # a sentence
    mark: str = ""  # for a heat map, so that colour never stands alone
    longer: str = ""  # a phrase around the word, for running text
    fails: bool = False  # a trial in this state fails as a test

    @property
    def phrase(self) -> str:
        return self.longer or self.word

    @property
    def tone(self) -> Tone:
        return _TONES.get(self.colour, "plain")

    @property
    def cell(self) -> Cell:
        return Cell(self.word, self.tone)


# fmt: off

# In the order of a legend. Where repeats differ, a cell shows the first of theirs.
STATES: dict[State, Term] = {
    "silent": Term(
        "bad data, silently", "red", "An invalid or invented value arrives as if all were well.",
        "!", "gave bad data, silently", fails=True,
    ),
    "unenforced": Term(
        "lets bad data in", "red", "The bad value gets through to your code.", "!", fails=True
    ),
    "signalled": Term(
        "bad data, flagged", "amber",
        "An invalid or invented value arrives, and only a warning, a log or a status says so.",
        "s", "gave bad data, flagged", fails=True,
    ),
    "silent_nothing": Term(
        "nothing, silently", "red", "No value arrives, and nothing says why.",
        "∅", "gave nothing, silently", fails=True,
    ),
    "signalled_nothing": Term(
        "nothing, flagged", "amber",
        "No value arrives, and only a warning, a log or a status says why.",
        "n", "gave nothing, flagged", fails=True,
    ),
    "false_rejection": Term(
        "false rejection", "amber", "A valid reply is raised on, or asked for again.",
        "?", "rejected: a false rejection", fails=True,
    ),
    "emptied": Term(
        "always empty", "red", "What is sent allows a field no data.",
        "0", "narrowed, so a field is always empty", fails=True,
    ),
    "broken": Term("broken", "red", "No valid value fits what is sent.", "B", fails=True),
    "refused": Term(
        "refused", "plum", "The provider refuses the request.",
        "⊘", "refused by the provider", fails=True,
    ),
    "failed": Term("failed", "red", "The model's call is not the right one.", "×", fails=True),
    "swallowed": Term(
        "hid the failure", "amber", "The model keeps failing, and the answer looks normal.",
        "S", fails=True,
    ),
    "altered": Term(
        "loosened and narrowed", "amber",
        "What is sent allows invalid values, and forbids valid ones.", "A", fails=True,
    ),
    "looser": Term("loosened", "amber", "What is sent allows invalid values.", "L", fails=True),
    "tighter": Term("narrowed", "amber", "What is sent forbids valid values.", "N", fails=True),
    "ignored": Term(
        "partly ignored", "sand", "The provider does not apply a keyword.",
        "I", "partly ignored by the provider", fails=True,
    ),
    "raises": Term(
        "not sent", "amber", "The framework raises before it sends the schema.",
        "↑", "not sent: the framework raised", fails=True,
    ),
    "hung": Term("hung", "plum", "It passes the limit on time or memory.", "H", fails=True),
    "runaway": Term(
        "never stopped", "plum", "It keeps asking, and only arena's cap on calls ends that.",
        "∞", "never stopped asking",
    ),
    "lenient": Term(
        "lax like Pydantic", "sand",
        "A bad reply, such as NaN or a duplicate key, is accepted, as in Pydantic.",
        "l", "accepted, lax like Pydantic", fails=True,
    ),
    "own_loop": Term(
        "looped in your code", "sand",
        "The framework leaves the loop to the caller, and the adapter's has no limit.",
        "∞", "looped in your code, with no limit",
    ),
    "gave_up": Term(
        "gave up", "sand",
        "It rejects a wrapped reply, retries, and in the end returns that text, still wrapped.",
        "g", "gave up, and returned the text that it had rejected",
    ),
    "unanswered": Term(
        "kept, no answer", "sand",
        "What is sent means what was given, but no valid answer comes back.", "○",
    ),
    "untold": Term("could not tell", "sand", "Nothing outside shows what became of it.", "…"),
    "error": Term(
        "error", "ink", "The harness or the network failed, which says nothing of the framework.",
        "E", "ended in error",
    ),
    "class": Term(
        "not counted", "grey",
        "The class or function made from the schema is at fault, and not the framework.",
        "~", "not counted, as the class made from the schema is at fault",
    ),
    "raised": Term(
        "raised", "blue", "The framework raises, and nothing bad comes back.",
        "↑", "raised an exception",
    ),
    "stopped": Term("stopped", "green", "The application ends, or says that it failed.", "↑"),
    "reprompted": Term(
        "asked again", "teal", "It asks again, and nothing bad comes back.",
        "↻", "asked again, and returned a right value",
    ),
    "repaired": Term(
        "repaired", "green", "It repairs the reply, and the result is right.",
        "+", "repaired the reply",
    ),
    "provider": Term(
        "provider caught it", "violet", "The provider enforces the schema, so the reply is valid.",
        "P", "the provider caught it",
    ),
    "minor": Term(
        "kept, minor change", "teal",
        "What is sent means what was given, but for a change such as an object that is closed.",
        "≈",
    ),
    "intact": Term("kept", "green", "What is sent means what was given.", "✓"),
    "sent": Term("sent", "green", "Nothing is known to be wrong with the request.", "✓"),
    "passed": Term("passed", "green", "The model's call is the right one.", "✓"),
    "ungraded": Term("not graded", "grey", "It is a probe, or there is no call to grade.", "○"),
    "valid": Term(
        "came through", "grey", "The reply comes through, and it is right.",
        "·", "came through as it was",
    ),
    "returned_nothing": Term(
        "told the model", "grey", "The tool does not run, and the model is told why.",
        "∅", "never ran the tool, and told the model why",
    ),
    "unsupported": Term("does not apply", "none", "The entry cannot express this case."),
}

# fmt: on

HARMS: dict[Harm, Term] = {harm: STATES[state] for harm, state in STATE_OF_HARM.items()}
VERDICTS: dict[Verdict, Term] = {
    "verbatim": STATES["intact"],
    "rebuilt": STATES["intact"],
    "loosened": STATES["looser"],
    "tightened": STATES["tighter"],
    "broken": STATES["broken"],
    "rejected": STATES["refused"],
    "ignored": STATES["ignored"],
}

# Results that no single trial has.
SOUND = Term("✓ ok", "green")
SOUND_REQUEST = Term("✓ request", "green")
MAY_BE_REFUSED = Term("may be refused", "sand")
MAY_BE_UNCALLABLE = Term("may never be called", "sand")
UNCERTAIN = Term("uncertain", "none")
PARTLY_TESTED = Term("partly tested", "sand")
NOT_TESTED = Term("not tested", "sand")
NOT_OFFERED = Term("not offered", "none")
NO_GRAMMAR = Term(
    "no grammar", "sand", "The request holds no schema for an engine, so nothing is enforced."
)
NO_TYPED_OUTPUT = Term("No typed output", "grey", "Its docs leave the check to you.")

FINDING_KINDS: dict[FindingKind, Term] = {  # a note has no word, since it fills no cell
    "emptied": STATES["emptied"],
    "rejected": STATES["refused"],
    "broken": STATES["broken"],
    "unsent": STATES["raises"],
    "unoffered": Term("not offered to the model", "red"),
    "unenforced": STATES["unenforced"],
    "wrong-value": Term("wrong value", "red"),
    "false-rejection": STATES["false_rejection"],
    "runaway": STATES["runaway"],
    "untested": PARTLY_TESTED,
    "loosened": STATES["looser"],
    "tightened": STATES["tighter"],
    "ignored": STATES["ignored"],
}
LINT_VERDICTS: dict[str, Term] = {  # worst first
    "invalid": Term("invalid", "red"),
    "refused": STATES["refused"],
    "uncallable": Term("no tool can be called", "plum"),
    "doubtful": MAY_BE_REFUSED,
    "maybe_uncallable": MAY_BE_UNCALLABLE,
    "ignored": STATES["ignored"],
    "blocks": STATES["tighter"],
    "unknown": UNCERTAIN,
    "accepted": Term("accepted", "green"),
}
EFFECTS = {**LINT_VERDICTS, "advice": Term("advice", "none")}  # of a provider's rule
LAPSES: dict[LapseKind, Term] = {
    "refused": STATES["refused"],
    "limit": Term("too large", "plum"),
    "blocks": STATES["tighter"],
    "ignored": STATES["ignored"],
    "untested": PARTLY_TESTED,
}
# A diff's other names for a change are their own words.
CHANGES = {
    "rejected schema": f"{VERDICTS['rejected'].word} schema",
    "tightened schema": f"{VERDICTS['tightened'].word} schema",
}
FEEDBACK: dict[Feedback, str] = {
    "told": "saying why",
    "not_told": "not saying why",
    "same_request": "with the same request",
}
TIERS: dict[Tier, Term] = {  # best first
    "loud": Term(
        "Fails loudly",
        "green",
        "Every failure is raised or flagged, except those that Pydantic itself accepts.",
        "🟢",
    ),
    "quiet": Term(
        "Can fail quietly", "sand", "It can return nothing silently, or keep retrying.", "🟡"
    ),
    "signalled": Term(
        capital(STATES["signalled"].word),
        "amber",
        "Your code can get an invalid value, and only a warning, a log or a status says so.",
        "🟠",
    ),
    "silent": Term(
        capital(STATES["silent"].word),
        "red",
        "Your code can get an invalid or invented value as if all were well.",
        "🔴",
    ),
    "unranked": Term(
        "Not ranked", "grey", "No bad reply reached it, or it rejects valid ones too.", "⚪"
    ),
}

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
