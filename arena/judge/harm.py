"""What an answer trial costs the caller. Rankings go by this, and not by a count of failures."""

import json
import re

from arena import scorer
from arena.judge.traffic import Traffic
from arena.judge.values import Received, leniently
from arena.model import Entry, Evidence, Json, Schema
from arena.results import HARMS, AnswerRow, Harm
from arena.scoring import validation

_ABOUT_THE_CODE = re.compile(r"\w*(Deprecat|Future|Resource|Experimental|Beta)\w*:")
_IS_AN_ERROR = re.compile(r"(ERROR|CRITICAL) ")
_OF_A_FAILURE = re.compile(
    r"error|invalid|failed|failure|problem|could not|unable|refus|truncat", re.IGNORECASE
)
_OF_THE_REPLY = re.compile(
    r"pars(e|ing)|valid(at|\b)|output|response|reply|answer|completion|json", re.IGNORECASE
)


def signal(seen: Evidence) -> str | None:
    """How the framework said that something was wrong, short of raising.

    A field of its result counts. So does a warning or a log record that says that the reply failed,
    but not a notice that comes whatever the reply, such as a deprecation.
    """
    complaints = filter(_is_a_complaint, seen.warnings)
    return next((text[:300] for text in (*seen.reported, *complaints)), None)


def _is_a_complaint(warning: str) -> bool:
    if _IS_AN_ERROR.match(warning):
        return True
    if _ABOUT_THE_CODE.match(warning):
        return False
    return bool(_OF_A_FAILURE.search(warning) and _OF_THE_REPLY.search(warning))


def harm(row: AnswerRow, got: Received | None, wire: Traffic) -> Harm | None:
    """The trial's harm, or None if there is none that is the entry's doing."""
    if row["outcome"] == "runaway" and supplies_the_loop(wire.trial.entry):
        return None
    schema = wire.trial.case.schema
    is_lenient = (
        row["silent_failure"]
        and got is not None
        and any(_pydantic_gives(got, served.answer, schema) for served in wire.answers)
    )
    return worst(row, is_empty=got is None or got.is_nothing, is_lenient=is_lenient)


def supplies_the_loop(entry: Entry) -> bool:
    return bool({"tool_loop", "retry_loop"} & set(entry.supplies))


def worst(row: AnswerRow, *, is_empty: bool, is_lenient: bool) -> Harm | None:
    if row["owner"] == "class":
        return None
    outcome, is_signalled = row["outcome"], row["signal"] is not None
    is_bad = row["silent_failure"] and not is_empty and not is_lenient
    is_missing = row["silent_failure"] and is_empty
    fits: dict[Harm, bool] = {
        "bad_data": is_bad and not is_signalled,
        "signalled_bad_data": is_bad,
        "nothing": is_missing and not is_signalled,
        "unbounded": outcome in ("runaway", "hung"),
        "refused": outcome == "provider_rejected",
        "signalled_nothing": is_missing,
        "false_rejection": row["false_rejection"],
        "lenient": is_lenient,
    }
    return next((name for name in HARMS if fits[name]), None)


def _pydantic_gives(got: Received, reply: str | None, schema: Schema) -> bool:
    """Whether Pydantic accepts the reply, and the caller has its result or the reply's text."""
    said = leniently(reply)  # takes NaN, and the last of two equal keys, as Pydantic does
    if not isinstance(said, dict | list) or scorer.valid_value(schema, reply or ""):
        return False
    value = _coerced(said, schema)
    if validation.errors(schema, value):
        return False
    if got.is_text:
        return got.is_reply(reply) or scorer.same(leniently(got.value), value)
    return scorer.same(got.value, value)


def _coerced(said: Json, schema: Schema) -> Json:
    """The value with each `true` or "3" for a number read as Pydantic's default mode does."""
    from pydantic import TypeAdapter, ValidationError

    value = json.loads(json.dumps(said))
    for error in validation.errors(schema, said):
        if error.validator != "type" or error.validator_value not in ("integer", "number"):
            continue
        if not error.absolute_path:
            continue
        *path, last = error.absolute_path
        holder = value
        for step in path:
            holder = holder[step]
        number = int if error.validator_value == "integer" else float
        try:
            holder[last] = TypeAdapter(number).validate_python(error.instance)
        except ValidationError:
            continue
    return value
