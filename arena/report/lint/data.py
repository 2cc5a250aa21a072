"""What `arena lint --json` prints."""

from dataclasses import asdict

from arena.analysis.lint import Linted
from arena.findings.lint import Lint
from arena.load.sources.named import NamedSchema
from arena.model import Json
from arena.schema.rules import RuleFinding

_OF_A_FINDING = ("pointer", "provider", "rule", "effect", "message", "fix", "keyword")
_OF_ITS_RULE = ("evidence", "date", "sources")


def as_json(lint: Lint, *, failed: bool) -> Json:
    results = lint.results
    requests = {each.named.request: each.of_its_request for each in results if each.of_its_request}
    return {
        "failed": failed,
        "findings": [finding.as_json() for finding in lint.findings],
        "schemas": [_schema(result) for result in results],
        "requests": [
            {"request": request, "findings": [_finding(finding) for finding in found]}
            for request, found in requests.items()
        ],
    }


def _schema(result: Linted) -> Json:
    named = result.named
    fields: Json = {
        "name": named.name,
        "file": named.file,
        "place": named.place,
        "slot": result.slot,
        "strict": result.strict,
        "verdicts": {provider: result.verdict(provider) for provider in result.providers},
        "notes": list(named.notes),
        "problems": list(map(asdict, named.problems)),
        "findings": [_placed(finding, named) for finding in result.findings],
    }
    if result.measured:
        fields["engines"] = {
            each.engine: {
                "release": each.release,
                "valid": each.valid,
                "stopped": len(each.stopped),
            }
            for each in result.measured
        }
    if result.if_strict_output is not None:
        fields["if_strict_output"] = [_placed(each, named) for each in result.if_strict_output]
    if result.changes is not None:
        fields |= {"fixed": named.schema, "changes": list(map(asdict, result.changes))}
    return fields


def _finding(finding: RuleFinding) -> dict[str, Json]:
    own = {key: getattr(finding, key) for key in _OF_A_FINDING}
    if finding.value is not None:
        own["value"] = finding.value
    return own | {key: getattr(finding.source, key) for key in _OF_ITS_RULE}


def _placed(finding: RuleFinding, named: NamedSchema) -> Json:
    file, line = named.locate(finding.at) or (None, None)
    field = named.field_at(finding.pointer)
    return _finding(finding) | {"field": field, "file": file, "line": line}
