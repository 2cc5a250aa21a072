"""From a `Flaw`, which is a provider's rule or a difference from the schema, to its finding."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from jsonpointer import resolve_pointer

from arena.escaping import one_line
from arena.findings import codes
from arena.findings.codes import Code
from arena.findings.finding import Facts, Finding
from arena.model import Json, Language, Schema
from arena.results import CONVERSATION_RULE, Caution, Flaw
from arena.schema import fields
from arena.schema.rules.catalogue import rule_named
from arena.schema.tree import Node
from arena.scoring.validation import UncheckableError

VALUE_WIDTH = 60

_CAUTIONS = {
    "uncallable": codes.UNCALLABLE,
    "maybe_uncallable": codes.MAYBE_UNCALLABLE,
    "doubtful": codes.RULE_MAY_REFUSE,
    "unknown": codes.RULE_UNCERTAIN,
}


def of_flaw(
    flaw: Flaw,
    subject: str,
    language: Language,
    schema: Schema,
    *,
    takes_field_names: bool = False,
    drops_null: Collection[str] = (),
) -> Finding:
    """The finding, with no place or route yet. `schema` is the one that the user declared.

    `takes_field_names` says that the class accepts a field's own name beside its alias.
    `drops_null` has the fields where the framework was seen to read null as absent.
    """
    field = flaw["field"]
    facts = Facts(flaw["keyword"], in_prompt="copy" in flaw)
    details = (f"witness: {flaw['witness']}",) if "witness" in flaw else ()
    if "rule" in flaw:
        code = codes.RULE_IGNORES if flaw["verdict"] == "ignored" else codes.RULE_REFUSES
        if flaw["rule"] == CONVERSATION_RULE:
            code = codes.MESSAGES_REFUSED
        facts = Facts(flaw["keyword"], why=flaw["message"], advice=flaw["fix"])
        details = (f"rule {flaw['rule']}, at {flaw['pointer'] or 'the root'} of what was sent",)
        if "settings" in flaw:
            code, details = codes.SETTINGS_REFUSED, (f"rule {flaw['rule']}",)
    elif "sent_as" in flaw:
        code = codes.RENAMED_HARMLESSLY if takes_field_names else codes.RENAMED
        facts, details = Facts(name=flaw["sent_as"]), ()
    elif flaw["verdict"] == "broken":
        code = codes.NO_VALUE_FITS if "witness" in flaw else codes.MALFORMED
        facts = Facts(why=flaw["message"])
    elif flaw.get("emptied"):
        code, facts = codes.EMPTIED, Facts()
    elif flaw.get("minor"):
        code = codes.OBJECTS_OPENED if flaw["verdict"] == "loosened" else codes.OBJECTS_CLOSED
        field, facts, details = "", Facts(), ()
    elif (flaw["verdict"], flaw["keyword"]) == ("tightened", "required"):
        absent = "null" if field in drops_null else _for_absent(schema, field)
        code = codes.MADE_REQUIRED_HARMLESSLY if absent else codes.MADE_REQUIRED
        facts = replace(facts, value=absent)
    else:
        part = None
        if "witness" in flaw:
            part = resolve_pointer(json.loads(flaw["witness"]), flaw.get("at", ""))
        code = _constraint_code(flaw, is_dropped_null=part is None and field in drops_null)
        facts = replace(facts, value=shown(part))
    return Finding(
        code, subject, field, facts, language=language, rule=flaw.get("rule"), details=details
    )


def for_each_field(finding: Finding, schema: Schema) -> list[Finding]:
    """A refusal of an object's optional fields, as one finding for each, with its own line."""
    rule = rule_named(finding.rule) if finding.rule else None
    if not (rule and rule.effect == "refused" and rule.when.get("check") == "optional_properties"):
        return [finding]
    facts = replace(finding.facts, why="every property must be required, and this is optional")
    optional = dict.fromkeys(fields.optional_members(schema, finding.field))
    return [replace(finding, field=each, facts=facts) for each in optional] or [finding]


def of_caution(caution: Caution, subject: str, language: Language) -> Finding:
    facts = Facts(caution["keyword"], why=caution["message"], advice=caution["fix"])
    code, rule = _CAUTIONS[caution["effect"]], caution["rule"]
    return Finding(code, subject, caution["field"], facts, language=language, rule=rule)


def worth_telling(flaws: Sequence[Flaw]) -> Iterator[Flaw]:
    """The flaws, one for each field, less those that only follow from a renamed member."""
    renamed = [flaw["field"] for flaw in flaws if "sent_as" in flaw]
    holders = [name.rpartition(".")[0] for name in renamed]
    places = [*renamed, *(fields.member(name, fields.ANY_KEY) for name in holders)]
    for flaw in flaws:
        field = flaw["field"]
        is_the_holder = field in holders and flaw["keyword"] in ("additionalProperties", "")
        is_an_echo = is_the_holder or any(fields.is_within(field, place) for place in places)
        if "sent_as" in flaw or "rule" in flaw or not is_an_echo:
            yield flaw
    for flaw in flaws:
        for field in flaw.get("also", ()):
            other = flaw.copy()
            other["field"] = field
            other.pop("sent_as", None)
            other.pop("witness", None)  # which is not its own
            yield other


def shown(value: Json) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), VALUE_WIDTH)


def _constraint_code(flaw: Flaw, *, is_dropped_null: bool) -> Code:
    if flaw["verdict"] == "tightened":
        is_map = flaw["keyword"] == "additionalProperties"
        return codes.KEYS_RULED_OUT if is_map else codes.VALUE_RULED_OUT
    if flaw["keyword"] == "required":
        return codes.MADE_OPTIONAL
    if is_dropped_null:
        return codes.NULL_DROPPED
    return codes.ONLY_DESCRIBED if flaw.get("in_prose") else codes.CONSTRAINT_LOST


def _for_absent(schema: Schema, field: str) -> str:
    """The JSON of an allowed value that means the same as leaving the member out, or ""."""
    for node in fields.members_at(schema, field):
        with suppress(UncheckableError):
            for value in _meaning_absent(node):
                if node.accepts(value):
                    return shown(value)
    return ""


def _meaning_absent(node: Node) -> list[Json]:
    if "default" in node.schema:
        return [node.schema["default"], None]
    # Pydantic leaves a `default_factory` out of the schema, and that is mostly `list` or `dict`.
    return [None, [], {}]
