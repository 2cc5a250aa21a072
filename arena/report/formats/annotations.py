"""Findings for the tools that put them beside the code: SARIF, and GitHub's workflow commands."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from arena import __version__
from arena.escaping import for_a_line, for_terminal
from arena.findings.finding import Finding
from arena.findings.kinds import LEVELS, MEANINGS, FindingKind
from arena.model import Json, Route
from arena.report.findings import remarks
from arena.report.repository import Repository

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def sarif(findings: Sequence[Finding], repository: Repository) -> str:
    rules = list(map(_rule, dict.fromkeys(finding.kind for finding in findings)))
    driver = {"name": "arena", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_result(each, repository) for each in findings]}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def github(findings: Sequence[Finding], repository: Repository) -> str:
    """A workflow command for each finding but the notes, as GitHub shows only a few."""
    return "".join(_command(each, repository) for each in findings if each.level != "note")


def text_of(finding: Finding) -> str:
    where = "; ".join(map(_route, finding.routes[:6]))
    if more := len(finding.routes[6:]):
        where += f"; and {more} more"
    lines = (finding.message, where, *remarks(finding), finding.warned, f"help: {finding.fix}")
    return "\n".join(map(for_a_line, filter(None, lines)))


def _route(route: Route) -> str:
    return f"{route.name} ({route.model}, simulated)" if route.model else route.name


def _rule(kind: FindingKind) -> Json:
    title, meaning = MEANINGS[kind]
    advice = (
        f"{meaning} The last line of each result says what to change. "
        "To accept one as it is, add it to `ignore` in the project's settings for arena."
    )
    return {
        "id": kind,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {meaning}"},
        "help": {"text": advice},
        "defaultConfiguration": {"level": LEVELS[kind]},
    }


def _result(finding: Finding, repository: Repository) -> Json:
    """A SARIF result. It always has a location, or else GitHub refuses the whole file."""
    path, line = repository.locate(finding)
    place = {
        "artifactLocation": {"uri": quote(path, errors="replace")},
        "region": {"startLine": line},
    }
    return {
        "ruleId": finding.kind,
        "level": finding.level,
        "message": {"text": text_of(finding)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"arenaKey/v1": finding.key},
    }


def _command(finding: Finding, repository: Repository) -> str:
    path, line = repository.locate(finding)
    known = {"file": path, "line": line, "title": f"arena: {finding.kind}"}
    properties = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in known.items()
    )
    return f"::{_GITHUB_LEVELS[finding.level]} {properties}::{_escaped(text_of(finding))}\n"


def _escaped(text: str) -> str:
    """The text with no newline, which would end the command and could start another."""
    return for_terminal(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
