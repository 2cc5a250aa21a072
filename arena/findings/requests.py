"""What the providers' rules find in requests, for the fixture and for `arena serve`."""

from collections.abc import Collection

from arena.dialects.neutral import Request
from arena.findings.flaws import of_caution, of_flaw
from arena.schema.rules.requests import about_settings
from arena.traffic.as_sent import caution, flaws_as_sent, flaws_together


def schema_problems(requests: Collection[Request], *, ignored: bool = False) -> list[str]:
    """What is refused or emptied, in words. With `ignored`, also what the provider skips."""
    problems = []
    for request in requests:
        found = [
            of_flaw(flaw, wire.name or "the output", "json", wire.meaning)
            for slot, wire in request.schemas
            for flaw in flaws_as_sent(wire, slot, request.model)
        ]
        found += [
            of_flaw(flaw, "its settings" if "settings" in flaw else "its schemas", "json", {})
            for flaw in flaws_together(request)
        ]
        found += [
            of_caution(each, tool.name, "json")
            for each in filter(None, (caution(rule, "") for rule in about_settings(request)))
            for tool in request.tools
            if each["effect"] == "uncallable"
        ]
        problems += [
            f"On {request.model}: {each.message} (fix: {each.fix})"
            for each in found
            if ignored or each.kind != "ignored"
        ]
    return list(dict.fromkeys(problems))
