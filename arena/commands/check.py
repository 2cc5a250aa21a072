"""`arena check`: a project's own calls, or named schemas through the chosen entries.

What runs entries is imported late, since a repeated check of a project costs little but imports.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arena.calls.method import Method
from arena.commands import own_calls
from arena.commands.check_options import CheckOptions, gate_of
from arena.errors import bad_input, suggest
from arena.escaping import for_shell
from arena.files import shown
from arena.load.adapters import load_adapters
from arena.load.replies import replies_meaning
from arena.load.sources.json_text import json_or_file
from arena.project.languages import LANGUAGES
from arena.project.layout import Project
from arena.project.sources import is_dotted, project_for
from arena.run.options import Observer, RunOptions
from arena.runtimes.requirements import LATEST, package_name
from arena.store.header import Origin
from arena.store.reader import CALLS, TODAY, Run
from arena.store.writer import new_folder

if TYPE_CHECKING:
    from arena.project.upgrade import Upgraded


def check(
    sources: str | Sequence[str],
    options: CheckOptions | None = None,
    settings: RunOptions | None = None,
    observer: Observer | None = None,
) -> Run:
    """Checks the sources, which are whatever `arena lint` reads, or else the current project."""
    options, settings = options or CheckOptions(), settings or RunOptions()
    observer = observer or Observer()
    named = [sources] if isinstance(sources, str) else list(sources)
    project = project_for(named, options.python)
    configured = project.settings
    is_project_check = not (named or options.mcp)
    if options.command and not is_project_check:
        what = "a command adds calls to the check of a project, and this names a source"
        raise bad_input(what, "leave out the source, or the -- and what follows it.")
    if options.provider and not is_project_check:
        what = "--provider moves the calls of a project, and this names a source"
        raise bad_input(what, "leave out the source, or use `arena lint SOURCE --provider NAME`.")
    if is_project_check and not options.provider:
        named = [_from_the_root(source, str(project.root)) for source in configured.sources]
    if is_project_check and settings.environments.env == "current" and not project.interpreter:
        project = replace(project, python=sys.executable)
    examples = options.examples or [shown(str(project.root / file)) for file in configured.examples]
    fail_on = options.fail_on or configured.fail_on or (["error"] if is_project_check else [])
    options = replace(options, fail_on=fail_on, examples=examples)
    if options.provider:
        return _check_a_move(project, options, settings, observer)
    if not settings.selection.entries:
        settings = replace(
            settings, selection=replace(settings.selection, entries=configured.entries)
        )
    servers = configured.mcp if is_project_check else ()
    if not is_project_check or (named and not options.command):
        from arena.commands.named import check_named

        return check_named(project, named, servers, None, options, settings, observer)
    return _check_project(project, named, options, settings, observer)


def _check_project(
    project: Project,
    named: Sequence[str],
    options: CheckOptions,
    settings: RunOptions,
    observer: Observer,
) -> Run:
    """Checks the project's own calls, and any other pairings that flags or settings ask for."""
    configured, output = project.settings, settings.output
    method, is_paired = _method(options, settings), _asks_for_pairings(project, options, settings)
    if settings.environments.overrides and not (is_paired or named):
        return _check_an_upgrade(project, options, settings, observer)
    if settings.environments.overrides:
        found = _measured(_upgraded(project, settings).project, method, options, settings, observer)
    else:
        found = _measured(project, method, options, settings, observer)
    for server in () if configured.mcp else found.scan.servers[:1]:
        language = LANGUAGES["python" if server.endswith(".py") else "node"]
        flag = for_shell("--mcp", language.server_command(project, server))
        observer.notice(f"An MCP server is not started unasked: add {flag}")
    paired = None
    if is_paired and not named:
        from arena.commands import pairings

        found = replace(found, unread=[*found.unread, *pairings.left_out(found.scan.sites)])
        is_any_named = any(each.file for site in found.scan.sites for each in site.subjects)
        paired = found if is_any_named else None
    origin = gate_of(project, options) | Origin(has_servers=bool(configured.mcp))
    if not (paired or named or configured.mcp):
        folder = Path(output.out) if output.out else new_folder()
        return own_calls.store(found, folder, project, output.command, origin, output.resume)
    from arena.commands.named import check_named

    run = check_named(project, named, configured.mcp, paired, options, settings, observer)
    own_calls.store(found, run.folder / CALLS, project, output.command, origin, output.resume)
    return Run(run.folder)


def _check_a_move(
    project: Project, options: CheckOptions, settings: RunOptions, observer: Observer
) -> Run:
    """Checks the project's calls at another provider. The run holds that of today's calls."""
    from arena.commands.rules import provider_named

    provider, targets, output = provider_named(options.provider), settings.targets, settings.output
    if not provider.books:
        raise bad_input(f"{provider.name} stands for no one provider", "name your server's kind.")
    if not provider.live:
        raise bad_input(f"arena cannot judge a move to {provider.label}", "name the model's maker.")
    other_pairings = (settings.selection.entries, targets.dialects, targets.gateway, targets.stream)
    if settings.environments.overrides:
        raise bad_input("--provider and --with each show one change", "ask for one at a time.")
    if any(other_pairings) or options.engines or len(targets.models) > 1:
        what = "--provider keeps each call as your code makes it, and takes one --model at most"
        raise bad_input(what, "leave out --entry, --dialect, --gateway, --stream and --engine.")
    if options.replies:
        raise bad_input("--provider serves no reply", "leave out --reply, or --provider.")
    model = "".join(targets.models)
    method = replace(_method(options, settings), limit=0, provider=provider.name, model=model)
    today = _measured(project, method, options, settings, observer)
    assert today.moved
    folder, origin = Path(output.out) if output.out else new_folder(), gate_of(project, options)
    moved = origin | Origin(moved_to=provider.name)
    own_calls.store(today.moved, folder, project, output.command, moved, output.resume)
    own_calls.store(today, folder / TODAY, project, output.command, origin, output.resume)
    return Run(folder)


def _check_an_upgrade(
    project: Project, options: CheckOptions, settings: RunOptions, observer: Observer
) -> Run:
    """Checks the project's calls on other versions. The run holds that of today's versions."""
    from arena.project.upgrade import installed

    names, output = installed(project), settings.output
    for spec in settings.environments.overrides:
        if not names:
            fix = f"make one with `{project.command_for_an_environment}`, or with `npm install`."
            raise bad_input(f"--with {spec}: the project has no environment of its own", fix)
        if spec != LATEST and (name := package_name(spec)) not in names:
            what = f'--with {spec}: the project has no package "{name}"'
            raise bad_input(what, suggest(name, sorted(names)))
    method, other = _method(options, settings), _upgraded(project, settings)
    today = _measured(project, method, options, settings, observer)
    found = _measured(other.project, method, options, settings, observer)
    folder, origin = Path(output.out) if output.out else new_folder(), gate_of(project, options)
    upgraded = origin | Origin(upgraded={name: [*pair] for name, pair in other.moved.items()})
    own_calls.store(found, folder, project, output.command, upgraded, output.resume)
    own_calls.store(today, folder / TODAY, project, output.command, origin, output.resume)
    return Run(folder)


def _upgraded(project: Project, settings: RunOptions) -> "Upgraded":
    from arena.project.upgrade import upgraded

    adapters = load_adapters(settings.selection.adapters).values()
    frameworks = [each.package for each in adapters if each.package]
    return upgraded(project, settings.environments.overrides, frameworks)


def _method(options: CheckOptions, settings: RunOptions) -> Method:
    examples = [json_or_file(text, "--example") for text in options.examples]
    limit = Method.limit if options.limit is None else options.limit
    method = Method(options.command, examples, limit, settings.limits.timeout, options.unconfined)
    return replace(method, replies=replies_meaning(options.replies, options.intended))


def _measured(
    project: Project,
    method: Method,
    options: CheckOptions,
    settings: RunOptions,
    observer: Observer,
) -> own_calls.OwnCalls:
    adapters, use_cache = load_adapters(settings.selection.adapters), settings.output.use_cache
    return own_calls.own_calls(project, adapters, method, use_cache, observer, options.output)


def _asks_for_pairings(project: Project, options: CheckOptions, settings: RunOptions) -> bool:
    configured, targets, entries = project.settings, settings.targets, settings.selection.entries
    routes = (entries, targets.dialects, configured.dialects, targets.gateway, options.engines)
    models = (targets.models, configured.models, targets.stream)
    about_one = (options.tool, options.slot, options.save)
    return any((*routes, *models, settings.environments.env == "pinned", *about_one))


def _from_the_root(source: str, root: str) -> str:
    """A source that the settings name from the project's root, as seen from the working one."""
    return source if is_dotted(source) else shown(f"{root}/{source}")
