"""All the findings about one subject on one route, and what was left untested there."""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena.analysis.check import Result
from arena.findings import handled, sent
from arena.findings.finding import ABOUT_VALUES, EVERYTHING, Finding
from arena.findings.words import found, named
from arena.generate.from_schema import VALID

# Frameworks read a host from the start of a model's name, and then take another route.
_OTHER_HOST = re.compile(
    r"(azure\w*|bedrock\w*|vertex\w*|google[-_]vertex\w*|ollama\w*|groq|openrouter|mistral\w*"
    r"|together\w*|fireworks\w*|deepseek|cohere|xai|hosted_vllm)[/:]"
)
_ON_BEDROCK = re.compile(
    r"arn:aws[\w-]*:bedrock:|((us|us-gov|eu|apac|jp|au|global)\.)?(anthropic|amazon|meta)\.[a-z]"
)
_BAD_VALUE_KINDS = frozenset(("unenforced", "runaway"))


def names_another_host(result: Result) -> bool:
    model, dialect = result.route.model, result.route.dialect
    if dialect == "ollama":  # where a colon comes before a tag, as in mistral:7b
        return bool(_OTHER_HOST.match(model)) and bool(re.match(r"ollama|[^:]+/", model))
    return bool(_OTHER_HOST.match(model) or (dialect != "bedrock" and _ON_BEDROCK.match(model)))


def _to_measure_its_route(model: str) -> str:
    if _ON_BEDROCK.match(model):
        return "add --dialect bedrock."
    if host := re.match(r"(bedrock|ollama)\w*[/:]", model):
        return f"use --dialect {host[1]}, and give --model the name without {host[0]}"
    return "give --model the bare name, to measure this route."


def findings(result: Result) -> Iterator[Finding]:
    row = result.wire

    def untested(message: str, fix: str) -> Finding:
        return found(result, "untested", "", message, fix, row, unmeasured=EVERYTHING)

    if result.not_asked or row is None:
        why = result.not_asked or "the run is unfinished"
        fix = (
            "see what each entry can do with `arena list`." if result.not_asked else "add --resume."
        )
        yield untested(f"{{it}} was not tested: {why}", fix)
        return
    if names_another_host(result):
        message = (
            f"{{it}} was not tested on the route that {result.route.model} names: "
            f"the trials went by {result.route.dialect}, with that name as the model's"
        )
        yield untested(message, _to_measure_its_route(result.route.model))
    of_the_schema = list(sent.findings(result, row))
    yield from of_the_schema
    if sent.is_unsent(row) or {"rejected", "broken"} & {*row["verdicts"]}:
        message = "Replies for {it} were not tested where no usable request reaches a model"
        stopped = untested(message, "mend the request first.")
        yield replace(stopped, unmeasured=EVERYTHING if sent.is_unsent(row) else ABOUT_VALUES)
    elif not any(each.unmeasured == EVERYTHING for each in of_the_schema):
        yield from handled.findings(result)
        yield from _left_out(result)


def _left_out(result: Result) -> Iterator[Finding]:
    subject = result.subject
    example = "give a value that it accepts with --example."
    if not any(case.group == VALID for case, _ in result.values):
        why = "; ".join(
            f"{named(subject, field)}: {why}" for field, why in subject.stricter.items()
        )
        message = f"Replies for {{it}} were not tested: it accepts no value that was tried ({why})"
        yield found(result, "untested", "", message, example, None, unmeasured=ABOUT_VALUES)
    elif subject.violations and not subject.limit:
        message = "Bad values of {it} were not tested: --limit is 0"
        yield found(result, "untested", "", message, "raise it.", None, unmeasured=_BAD_VALUE_KINDS)
    for field in subject.unreached:
        message = f"{{it}} was not tested: {subject.name} accepts no value with it that was tried"
        yield found(result, "untested", field, message, example, None, unmeasured=_BAD_VALUE_KINDS)
