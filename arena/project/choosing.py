"""What a bare `arena check` runs: the project's own types, frameworks and providers."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from arena.dialects import BY_NAME
from arena.errors import InputError, bad_input
from arena.load.schemas import NamedSchema, all_checked
from arena.model import Adapter, Entry
from arena.project.discovery import Lost, Survey, Use, survey, uses_any
from arena.project.python_code import shown
from arena.project.sources import Sources, unread

# For each dialect: how its models' names start, and the word by which projects depend on it.
_VENDORS = {
    "openai-chat": (r"gpt-|o\d", "openai"),
    "openai-responses": (r"gpt-|o\d", "openai"),
    "anthropic": ("claude-", "anthropic"),
    "gemini": ("gemini-", "google|gemini"),
}
_MANIFESTS = ("requirements.txt", "requirements.in", "setup.py", "Pipfile")


@dataclass(frozen=True)
class Chosen:
    schemas: list[NamedSchema]
    entries: list[str]
    models: dict[str, list[str]]  # by dialect
    found: Survey
    lost: list[Lost]  # those in modules that import a framework


def choose(
    sources: Sources, adapters: Mapping[str, Adapter], *, may_be_empty: bool = False
) -> Chosen:
    project = sources.project
    found = survey(project, project.root)
    entries = [entry for adapter in adapters.values() for entry in adapter.entries]
    used = _modes(entries, found, found.imports)
    schemas = _used_schemas(sources, found, entries)
    if not schemas and not may_be_empty:
        try:
            schemas = sources.read(shown(str(project.root)))
        except InputError:
            fix = "run this in a project's folder, or name a source: arena check app/models.py:Name"
            raise bad_input(
                "found no type, tool or schema to check", fix, file=project.root
            ) from None
    paired = {name for each in schemas for name in each.entries}
    if schemas and all(each.entries or each.problems for each in schemas):
        used = [entry for entry in used if entry in paired]
    used += sorted(paired - set(used))  # such as an SDK that one module calls by itself
    lost = [each for each in found.lost if _modes(entries, found, each.imports)]
    return Chosen(schemas, used, _models(sources, found), found, lost)


def models_by_dialect(names: Sequence[str], dialects: Sequence[str]) -> dict[str, list[str]]:
    """Each goes with its own vendor's dialects, or else with all of `dialects`."""
    found: dict[str, list[str]] = {}
    for name in names:
        prefix, _, bare = name.partition(":")
        own = [d for d, (start, word) in _VENDORS.items() if re.match(start, name)]
        if bare and (prefix in BY_NAME or any(re.match(v[1], prefix) for v in _VENDORS.values())):
            by_word = [d for d, (_, word) in _VENDORS.items() if re.match(word, prefix)]
            name, own = bare, [prefix] if prefix in BY_NAME else by_word
        for dialect in own or dialects:
            found.setdefault(dialect, []).append(name)
    return found


def _used_schemas(sources: Sources, found: Survey, entries: Sequence[Entry]) -> list[NamedSchema]:
    uses: dict[tuple[str, str], list[Use]] = {}
    for use in sorted(found.uses, key=lambda use: use.slot):
        uses.setdefault((str(use.file), use.name), []).append(use)
    schemas: dict[object, NamedSchema] = {}
    for (file, name), own in uses.items():
        imports = frozenset().union(*(use.imports for use in own))
        try:
            (named,) = all_checked(sources.python.schemas(own[0].file, name, functions=True))
        except InputError as error:
            schemas.setdefault(error.problems, unread(f"{shown(file)}:{name}", error.problems))
            continue
        modes = _modes(entries, found, imports)
        if own[0].slot == "tool":  # which does not depend on the output's mode
            modes = _one_for_each_framework(modes, entries)
        spotted = tuple(e.id for e in entries if e.id in modes and e.spotted_by in found.names)
        slot = named.slot or own[0].slot
        schemas[file, name] = replace(named, slot=slot, entries=tuple(modes), spotted=spotted)
    return list(schemas.values())


def _modes(
    entries: Sequence[Entry], found: Survey, imports: frozenset[str] | set[str]
) -> list[str]:
    """Of each framework that is imported: its recommended call, and those that the code names."""
    used = [entry for entry in entries if uses_any(imports, entry.imports)]
    # A vendor's SDK is imported beside most frameworks, and counts only where it stands alone.
    used = [entry for entry in used if not _is_an_sdk(entry)] or used
    leads = [e for e in used if e.recommended or e.no_typed_output or e.spotted_by in found.names]
    return [entry.id for entry in leads]


def _is_an_sdk(entry: Entry) -> bool:
    return any(word in entry.imports for _, word in _VENDORS.values())


def _one_for_each_framework(modes: Sequence[str], entries: Sequence[Entry]) -> list[str]:
    """The first that takes tools: among the modes, or else among the framework's other entries."""
    adapters = dict.fromkeys(entry.adapter for entry in entries if entry.id in modes)
    ranked = sorted(entries, key=lambda entry: entry.id not in modes)
    with_tools = [entry for entry in ranked if entry.tools != "none"]
    firsts = (next((e.id for e in with_tools if e.adapter == name), None) for name in adapters)
    return [name for name in firsts if name]


def _models(sources: Sources, found: Survey) -> dict[str, list[str]]:
    """A vendor counts if the code names one of its models, or the project depends on its SDK."""
    project = sources.project
    whole = project.settings.project or {}
    declared = json.dumps([whole.get("project"), whole.get("tool", {}).get("poetry")], default=str)
    files = (project.root / name for name in _MANIFESTS)
    declared += " ".join(file.read_text(errors="replace") for file in files if file.is_file())
    declared += " ".join(found.imports)
    named = models_by_dialect([name for name, _ in Counter(found.models).most_common()], ())
    models = {
        dialect: named.get(dialect, [BY_NAME[dialect].default_model])[:2]
        for dialect, (_, word) in _VENDORS.items()
        if dialect in named or re.search(word, declared)
    }
    return models or {dialect: [BY_NAME[dialect].default_model] for dialect in _VENDORS}
