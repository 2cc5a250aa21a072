"""Findings about what an MCP server lists, against what its source declares."""

from collections.abc import Iterator
from dataclasses import replace

from arena.escaping import one_line
from arena.findings import codes
from arena.findings.finding import Facts, Finding, placed
from arena.findings.flaws import of_flaw, worth_telling
from arena.judge.differences import flaw_of
from arena.model import Schema, Subject, ToolSource
from arena.schema import fields
from arena.schema.compare import Difference, compare
from arena.schema.tree import Tree
from arena.store.reader import Run


def of_subject(run: Run, subject: Subject) -> list[Finding]:
    if not subject.declared:
        return []
    listed = run.arenas[subject.wire].cases[0].schema
    found = findings(subject.name, subject.declared, listed)
    return [placed(each, listed, subject.places, subject.file) for each in found]


def findings(tool: str, declared: ToolSource, listed: Schema) -> Iterator[Finding]:
    """The findings, with no place yet. What the server's own code changes, it may well mean to."""
    found = list(_differences(tool, declared, listed))
    by_sdk = {each.key for each in _differences(tool, declared, declared.by_sdk)} if found else ()
    changed = []
    for each in found:
        if each.key in by_sdk or each.code is codes.LIST_COMPARED_IN_PART:
            yield each
        elif each.kind == "emptied" and not each.field:
            yield replace(each, code=codes.EMPTIED_BY_THE_SERVER)
        else:
            changed.append(each.field or each.facts.keyword)
    if changed:
        yield Finding(codes.CHANGED_BY_THE_SERVER, tool, facts=Facts(name=_in_words(changed)))


def _differences(tool: str, declared: ToolSource, listed: Schema) -> Iterator[Finding]:
    # A field that is left out would show again as many lesser differences.
    if left_out := list(_left_out(tool, declared, listed)):
        yield from left_out
        return
    comparison = compare(declared.schema, listed)
    flaws = [
        flaw_of(each, declared.schema, listed, strict=False)
        for each in comparison.differences
        if not _is_about_unnamed_members(each, declared.schema)
    ]
    for flaw in worth_telling(flaws):
        finding = of_flaw(flaw, tool, declared.language, declared.schema)
        facts = replace(finding.facts, which="listed", in_list=True)
        yield replace(finding, facts=facts, slot="tool")
    if not comparison.complete:
        yield Finding(codes.LIST_COMPARED_IN_PART, tool)


def _is_about_unnamed_members(difference: Difference, declared: Schema) -> bool:
    """SDKs open and close objects as they like. That matters for a map alone."""
    if difference.keyword != "additionalProperties":
        return False
    node = Tree(declared).at(difference.pointer).schema
    return "properties" in node or node.get("additionalProperties", False) is False


def _left_out(tool: str, declared: ToolSource, listed: Schema) -> Iterator[Finding]:
    """A finding for each field that the list does not name, or one for all that an object has.

    No value shows this: an object that is listed with no properties accepts them all.
    """
    gone: list[str] = []
    for holder, members in _members_by_holder(declared.schema).items():
        if any(fields.is_within(holder, outer) for outer in gone):
            continue
        missing = [each for each in members if not fields.members_at(listed, each)]
        gone += missing
        if missing == members:
            is_a_union = not holder and "properties" not in declared.schema
            code = codes.UNION_LISTED_EMPTY if is_a_union else codes.LISTED_EMPTY
            facts = Facts(name=_in_words(missing))
            yield Finding(code, tool, holder, facts, "tool", declared.language)
        else:
            for field in missing:
                yield Finding(codes.NOT_LISTED, tool, field, Facts(), "tool", declared.language)


def _members_by_holder(schema: Schema) -> dict[str, list[str]]:
    """The fields of each object, outer objects first."""
    found: dict[str, list[str]] = {}
    for pointer in fields.member_pointers(schema)[1:]:
        holder = fields.field_at(schema, pointer.rpartition("/properties/")[0])
        members = found.setdefault(holder, [])
        if (field := fields.field_at(schema, pointer)) not in members:
            members.append(field)
    return found


def _in_words(names: list[str]) -> str:
    return one_line(", ".join(f"`{name}`" for name in dict.fromkeys(names)), 120)
