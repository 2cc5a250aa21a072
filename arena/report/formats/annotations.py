"""Findings for the tools that put them beside the code: SARIF, and GitHub's workflow commands."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from arena import __version__
from arena.escaping import for_a_line, for_terminal
from arena.findings.explanations import EXPLANATIONS
from arena.findings.finding import Finding
from arena.findings.kinds import LEVELS, FindingKind
from arena.model import Json, Route
from arena.report.findings import remarks
from arena.report.repository import Repository

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def sarif(findings: Sequence[Finding], repository: Repository) -> str:
    if any(each.standing for each in findings):  # SARIF wants a state on every result or on none
        findings = [each for each in findings if each.standing]
    rules = list(map(_rule, dict.fromkeys(finding.kind for finding in findings)))
    driver = {"name": "arena", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_result(each, repository) for each in findings]}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def github(findings: Sequence[Finding], repository: Repository) -> str:
    """A workflow command for each finding but notes and known ones, as GitHub shows only a few."""
    new = (each for each in findings if each.level != "note" and not each.is_known)
    return "".join(_command(each, repository) for each in new)


def text_of(finding: Finding) -> str:
    lines = [finding.message, where(finding.routes), *remarks(finding), finding.warned]
    lines.append(f"help: {finding.fix}")
    return "\n".join(map(for_a_line, filter(None, lines)))


def where(routes: Sequence[Route]) -> str:
    named = "; ".join(map(_route, routes[:6]))
    return f"{named}; and {len(routes[6:])} more" if routes[6:] else named


def _route(route: Route) -> str:
    return f"{route.name} ({route.model}, simulated)" if route.model else route.name


def _rule(kind: FindingKind) -> Json:
    title, meaning = EXPLANATIONS[kind].title, EXPLANATIONS[kind].meaning
    advice = (
        f"{meaning} The last line of each result says what to change. "
        f"`arena explain {kind}` has an example, and the ways to accept one as it is."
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
    result: Json = {
        "ruleId": finding.kind,
        "level": finding.level,
        "message": {"text": text_of(finding)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"arenaKey/v1": finding.key},
    }
    if finding.standing:
        result["baselineState"] = "unchanged" if finding.is_known else "new"
    return result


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
