"""What `arena check` takes from a project where the user names no source, dialect or model."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from arena.dialects import DEFAULT_DIALECTS
from arena.errors import InputError
from arena.files import shown
from arena.load.requirements import read_requirements
from arena.load.schemas import all_checked
from arena.load.sources.named import NamedSchema
from arena.model import Adapter, Entry, ModelCall, Unread
from arena.project import hosts
from arena.project.layout import Project
from arena.project.sites import Site
from arena.project.sources import Sources, unread
from arena.providers.lookup import dialects_for, maker_of
from arena.runtimes import BY_SUFFIX

_DEPENDENCIES = ("dependencies", "optional-dependencies", "group")
_MOST_MODELS = 2  # on one dialect


def schemas_at(
    sites: Sequence[Site], sources: Sources, adapters: Mapping[str, Adapter]
) -> list[NamedSchema]:
    """Each type and tool that can be imported, with the entries that its sites suggest."""
    uses: dict[tuple[str, str], list[Site]] = {}
    for site in sorted(sites, key=lambda site: site.slot):
        for each in site.subjects:
            if each.file and each.expression:
                uses.setdefault((each.file, each.expression), []).append(site)
    found: dict[object, NamedSchema] = {}
    for (file, name), own in uses.items():
        path = sources.project.root / file
        try:
            (named,) = all_checked(
                sources.reader(BY_SUFFIX[path.suffix]).schemas(path, name, functions=True)
            )
        except InputError as error:
            found.setdefault(error.problems, unread(f"{shown(str(path))}:{name}", error.problems))
            continue
        entries = dict.fromkeys(entry.id for site in own for entry in _entries(site, adapters))
        found[file, name] = replace(named, slot=named.slot or own[0].slot, entries=tuple(entries))
    return list(found.values())


def left_out(sites: Sequence[Site]) -> Iterator[Unread]:
    for site in sites:
        for each in (each for each in site.subjects if not each.file):
            why = "the chosen entries and dialects need a name to import it by, and it has none"
            yield Unread(each.name, site.file, why, "define it at the top of a module.")


def models_by_dialect(names: Sequence[str], dialects: Sequence[str]) -> dict[str, list[str]]:
    """The models by dialect. Each goes with its vendor's, or else with all of `dialects`."""
    found: dict[str, list[str]] = {}
    for name in names:
        own = dialects_for(name) if "/" not in name else []
        for dialect, model in own or [(dialect, name) for dialect in dialects]:
            found.setdefault(dialect, []).append(model)
    return found


def usual_models(
    project: Project, sites: Sequence[Site], calls: Sequence[ModelCall]
) -> dict[str, list[str]]:
    """The models for each dialect that the code names, or whose SDK the project depends on."""
    declared = _dependencies(project)
    names = [call.model for call in calls if call.model and call.has_rules]
    names += [name for site in sites for name in site.models]
    named = models_by_dialect(list(dict.fromkeys(names)), ())
    return {
        dialect: list(dict.fromkeys(named.get(dialect, [])))[:_MOST_MODELS]
        for dialect in DEFAULT_DIALECTS
        if dialect in named
        or any(prefix.rstrip("*") in declared for prefix in maker_of(dialect).prefixes)
    }


def hosted_models(project: Project, calls: Sequence[ModelCall]) -> dict[str, list[str]]:
    """The models for each dialect that is no default, but that the project calls or depends on."""
    declared = _dependencies(project).lower()
    found: hosts.Hosted = {host: [] for host in hosts.HOSTS if re.search(rf"\b{host}\b", declared)}
    found |= hosts.in_project(project)
    for call in calls:
        if call.dialect in hosts.HOSTS and call.model:
            found[call.dialect] = [call.model, *found.get(call.dialect, ())]
    return {host: list(dict.fromkeys(models))[:_MOST_MODELS] for host, models in found.items()}


def _dependencies(project: Project) -> str:
    whole = project.settings.project or {}
    tables = (whole.get("project"), whole.get("tool", {}).get("poetry"))
    lists = [table.get(key) for table in tables if isinstance(table, dict) for key in _DEPENDENCIES]
    declared = json.dumps(lists, default=str)
    for name in ("requirements.txt", "requirements.in"):
        declared += " ".join(read_requirements(project.root / name))
    return declared


def _entries(site: Site, adapters: Mapping[str, Adapter]) -> list[Entry]:
    """The framework's entries for the modes that the line names, or else its recommended one."""
    own = [entry for name in site.frameworks[:1] for entry in adapters[name].entries]
    leads = [entry for entry in own if site.names(entry.spotted_by)]
    leads = leads or [entry for entry in own if entry.recommended or entry.no_typed_output]
    if site.slot == "output":
        return leads
    return [entry for entry in (*leads, *own) if entry.tools != "none"][:1]
