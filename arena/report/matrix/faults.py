"""The bundled arenas' faults by name, short enough for a table's cell."""

from collections.abc import Collection, Sequence

from arena.report.document import Span, rich

# Where a cell has room for only some, it names the first: those that a reader knows best.
_NAMES = {
    "missing": "a missing field",
    "range": "an out-of-range number",
    "pattern": "a pattern mismatch",
    "enum": "an unknown enum value",
    "wrong_type": "a wrong type",
    **dict.fromkeys(("cut_in_string", "cut_in_number", "cut_off"), "cut-off JSON"),
    "empty": "an empty reply",
    "refusal": "a refusal",
    **dict.fromkeys(("not_json", "prose_not_tool"), "prose"),
    "prose_tools_on": "prose beside tools",
    "beside_a_call": "an answer beside a tool call",
    **dict.fromkeys(("fence", "fence_braces"), "a Markdown fence"),
    "extra": "an extra field",
    "nan": rich(Span("NaN", style="code")),
    "duplicate_keys": "duplicate keys",
    "true_for_int": rich(Span("true", style="code"), " for a number"),
    "number_as_text": "a quoted number",
    "whole_float": rich(Span("1889.0", style="code"), " for an integer"),
    "huge_integer": "a huge integer",
    "braces_in_text": "braces in a string",
    **dict.fromkeys(("null", "null_optional"), "a forbidden null"),
    "fraction": "a fraction for an integer",
    "enum_case": "a wrong-case enum value",
    "nested": "a missing nested field",
    "array_length": "an overlong array",
    "trailing_comma": "a trailing comma",
    "single_quotes": "single quotes",
    "json_string": "double-encoded JSON",
    "array_around": "an array around the JSON",
    "two_objects": "two JSON objects",
    "prose_around": "prose around the JSON",
    "reasoning": "a reasoning block",
    "valid": "a valid reply",
}
MOST_NAMED = 4


def listed(faults: Collection[str], most: int = MOST_NAMED) -> str:
    """The faults as a phrase, or "" for none. Of more than `most`, one is named as an example."""
    known = (name for fault, name in _NAMES.items() if fault in faults)
    names = [*dict.fromkeys(known), *(fault for fault in faults if fault not in _NAMES)]
    if len(names) > most:
        return rich(names[0], f" and {len(faults) - 1} more")
    if len(names) > 1:
        return rich(joined(names[:-1], ", "), " and ", names[-1])
    return names[0] if names else ""


def joined(texts: Sequence[str], separator: str) -> str:
    """`str.join`, for texts that have spans."""
    return rich(*[part for text in texts for part in (separator, text)][1:])
