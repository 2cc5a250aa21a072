"""Findings for the tools that put them beside the code: SARIF, and GitHub's workflow commands."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from arena import __version__
from arena.escaping import for_terminal
from arena.findings.finding import Finding
from arena.findings.kinds import LEVELS
from arena.model import Json, Route
from arena.report.findings import remarks

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def sarif(findings: Sequence[Finding]) -> str:
    kinds = list(dict.fromkeys(finding.kind for finding in findings))
    rules = [{"id": kind, "defaultConfiguration": {"level": LEVELS[kind]}} for kind in kinds]
    driver = {"name": "arena", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": list(map(_result, findings))}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def github(findings: Sequence[Finding]) -> str:
    """Notes are left out, as GitHub shows only a few annotations for each step."""
    return "".join(_command(finding) for finding in findings if finding.level != "note")


def text_of(finding: Finding) -> str:
    where = "; ".join(map(_route, finding.routes[:6]))
    if more := len(finding.routes[6:]):
        where += f"; and {more} more"
    lines = (finding.message, where, *remarks(finding), finding.warned, f"help: {finding.fix}")
    return "\n".join(filter(None, lines))


def _route(route: Route) -> str:
    return f"{route.entry or 'the application'} on {route.dialect} ({route.model}, simulated)"


def _result(finding: Finding) -> Json:
    result: Json = {
        "ruleId": finding.kind,
        "level": finding.level,
        "message": {"text": text_of(finding)},
    }
    if finding.file:
        place: Json = {"artifactLocation": {"uri": quote(finding.file, errors="replace")}}
        if finding.line:
            place["region"] = {"startLine": finding.line}
        result["locations"] = [{"physicalLocation": place}]
    return result


def _command(finding: Finding) -> str:
    known = {"file": finding.file, "line": finding.line, "title": f"arena: {finding.kind}"}
    properties = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in known.items()
        if value
    )
    return f"::{_GITHUB_LEVELS[finding.level]} {properties}::{_escaped(text_of(finding))}\n"


def _escaped(text: str) -> str:
    """A newline would end the command, and let what follows pass for another."""
    return for_terminal(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
