"""Each kind of finding in words, for `arena explain`, the manual and SARIF."""

from dataclasses import dataclass

from arena.findings.kinds import FindingKind


@dataclass(frozen=True)
class Explanation:
    title: str
    meaning: str
    example: str
    fixes: tuple[str, ...]


EXPLANATIONS: dict[FindingKind, Explanation] = {
    "emptied": Explanation(
        "A field always comes back empty",
        "The schema that is sent allows a field no data, and nothing raises.",
        "`taxes: dict[str, float]` is sent as an object that allows no keys, so every invoice "
        "comes back with `taxes == {}`.",
        (
            "Use a list of pairs in place of the map, each with a `key` and a `value`.",
            "Use another mode of the framework, where the finding names one.",
        ),
    ),
    "rejected": Explanation(
        "The request is refused",
        "The provider answers the request with an error, for its schema or its settings.",
        "A strict output format with an optional field gets a 400 from OpenAI on every call.",
        (
            "Change what the rule objects to. `arena explain RULE` shows a schema that passes.",
            "For a JSON Schema, `arena lint --fix` prints one that the provider accepts.",
        ),
    ),
    "broken": Explanation(
        "The schema is broken",
        "What is sent is malformed, or no valid value fits it.",
        "A framework drops `$defs` and keeps the `$ref` that points there.",
        (
            "Read what was sent with `arena show`, and simplify that part of the type.",
            "Try a newer release of the framework with `arena check --with`.",
        ),
    ),
    "unsent": Explanation(
        "The schema is never sent",
        "The framework raises or hangs on your type, before it makes a request.",
        "An SDK raises on a `dict` field while it converts the class, and sends a trivial class.",
        ("Change the part of the type that the exception names.", "Use another mode."),
    ),
    "unoffered": Explanation(
        "A tool is not offered",
        "A tool that your code hands over never reaches the model, or cannot be called there.",
        "An agent is given `tools=[search]`, and its model's class sends a request with no tools.",
        (
            "Use a model class that takes tools, and see that nothing replaces the list.",
            "Where a rule is named, drop the setting that keeps the model from calling tools.",
        ),
    ),
    "unenforced": Explanation(
        "A bad value gets through",
        "A value that breaks the schema reaches your code or your tool's body, with no exception.",
        "The schema says `maximum: 10`, the model sends 7742, and `json.loads` hands it on.",
        (
            "Validate the reply before you use it, as with `Order.model_validate_json(…)` or "
            "`Order.parse(…)`.",
            "Check why the reply ended, and use none that met the limit on tokens.",
        ),
    ),
    "wrong-value": Explanation(
        "A good value is changed",
        "A value arrives changed, as another type, or not at all.",
        "A tool declares `when: date`, and its body gets a `str`.",
        (
            "Convert the value in your own code, and test a result for emptiness.",
            "Compare what was sent with what arrived, in `arena show`.",
        ),
    ),
    "false-rejection": Explanation(
        "A valid reply is rejected",
        "A valid reply is raised on, or asked for again.",
        "The model sends a valid value for a field with an alias, and the framework asks again.",
        ("Read the exception in `arena show`, and change that part of the type or the mode.",),
    ),
    "runaway": Explanation(
        "The retries never end",
        "The model is asked again without end while its replies are bad.",
        "A `while True` loop asks again after each `ValidationError`, and pays for each call.",
        ("Put a limit on the retries, or on the agent's steps.",),
    ),
    "swallowed": Explanation(
        "A failure is hidden",
        "The model kept failing, and the application went on as if it had not.",
        'A handler catches every exception and answers 200 with `{"items": []}`, which its caller '
        "cannot tell from a real answer.",
        (
            "Tell the caller, with an error status or a field that says so.",
            "If the fallback is meant, ignore the finding.",
        ),
    ),
    "untested": Explanation(
        "Something was not tested",
        "Something could not be measured, so it has not passed. The finding says why.",
        "A call is reached only after a login, so no request was seen, and the gate exits with 3.",
        (
            "Reach the call with your own script or tests: `arena check -- COMMAND`.",
            "Give a valid value with `--example`, where your validators accept no derived one.",
        ),
    ),
    "loosened": Explanation(
        "The schema is loosened",
        "The model is allowed values that your type rejects.",
        "`Field(ge=1)` is left out of what is sent, so the model may answer 0.",
        ("Say the constraint in the field's description too, and keep validating it.",),
    ),
    "tightened": Explanation(
        "The schema is narrowed",
        "The model is denied values that your type accepts.",
        "A field with a default is sent as required, so the model has to invent a value.",
        (
            "Allow null, as in `X | None = None` or `.nullable()`.",
            "If your own code should fill the field in, take it out of what the model is asked.",
        ),
    ),
    "ignored": Explanation(
        "A constraint is ignored",
        "The provider accepts a constraint, and does not enforce it.",
        "A provider takes a schema with `pattern`, and lets the model write any string.",
        ("Say the constraint in the field's description, and validate it in your own code.",),
    ),
    "class": Explanation(
        "The class differs from its schema",
        "Your class is stricter or laxer than its own JSON Schema.",
        "A validator wants `end` after `start`, which the model cannot see in the schema.",
        ("Say the rule in the field's description.",),
    ),
    "cosmetic": Explanation(
        "A minor difference, or advice",
        "No value is known to be lost or let through, as when a title is dropped.",
        "A field's title never reaches the model.",
        ("Nothing, in most cases. Say it in the prompt, if it matters.",),
    ),
}
