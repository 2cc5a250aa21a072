"""The command that runs one cell again.

It keeps each flag of the run's own command, but those that choose cells or say where results go.
So a flag that is added later is carried over with no change here, unless it takes no value.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from arena.escaping import for_shell
from arena.load.find import BUNDLED
from arena.load.text import read_text
from arena.model import REPLAY, Json, Trial
from arena.report.targets import flags_for
from arena.server.secrets import MASK
from arena.store.reader import ARENAS, Run

SWITCHES = (
    "--stream",
    "--resume",
    "--brief",
    "--full",
    "--dry-run",
    "--no-cache",
    "--unconfined",
    "--pytest",
)  # flags with no value
_OF_THE_WHOLE_RUN = (
    *("--entry", "--case", "--shard", "--shuffle", "--jobs", "--max-calls", "--fail-on"),
    *("--out", "--resume", "--save", "--format", "--output", "-o", "--brief"),
)
_OF_THE_WIRE = ("--dialect", "--model", "--stream")
_OF_THE_TARGET = (*_OF_THE_WIRE, "--provider", "--base-url", "--param", "--target", "--targets")
_OF_THE_SETUP = ("--env", "--with", "--adapter", "--timeout")  # `check` shares these with `run`
_OF_AN_AUDIT = (
    *("--server", "--pytest", "--example", "--call-tool", "--output-tool", "--allow-host"),
    "--stdin",
)
_OF_A_MOVE = ("--provider", "--model")
_OF_OWN_CALLS = (*_OF_THE_SETUP, "--python", "--example", "--limit", "--unconfined")


@dataclass
class _Command:
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    flags: list[list[str]] = field(default_factory=list)  # each with its value, if it has one
    own_command: list[str] = field(default_factory=list)  # the user's, from the `--` on

    def without(self, *names: str) -> list[str]:
        dropped = (*_OF_THE_WHOLE_RUN, *names)
        return [word for flag in self.flags if flag[0] not in dropped for word in flag]

    def only(self, *names: str) -> list[str]:
        return [word for flag in self.flags if flag[0] in names for word in flag]


def command_for(run: Run, trial: Trial, *, portable: bool = False, engine: str = "") -> str:
    """The command, for the run's own folder. `portable` names a bundled arena by its id.

    With an `engine`, the command judges the trial's schema in that grammar engine.
    """
    stored, target = _parsed(run.header["command"]), trial.target
    if run.header["report"] == "calls":
        kept = stored.only(*_OF_OWN_CALLS, *(_OF_A_MOVE if run.before_the_move else ()))
        return for_shell("arena", "check", *kept, *_of_a_check(run, trial), *stored.own_command)
    if trial.arena.kind == "audit":
        replay = ["--replay", trial.case.id] if trial.case.turns else ["--limit", "0"]
        audit = for_shell("arena", "audit", *replay, *stored.only(*_OF_AN_AUDIT))
        return f"{audit} -- {trial.entry.call}"
    entry, case = ["--entry", trial.entry.id], ["--case", trial.case.id]
    wire = ["--dialect", target.dialect, "--model", target.model]
    if target.stream:
        wire.append("--stream")
    setup = stored.only(*_OF_THE_SETUP) or _setup(run.header, trial.entry.adapter)
    if target.gateway:
        setup = [*setup, "--gateway", target.gateway]
    own_class = run.header["arenas"][trial.arena.id].get("class")  # which no arena can hold
    is_repeatable = "-" not in stored.arguments and MASK not in run.header["command"]

    if stored.name == "check" and (is_repeatable or own_class):
        words = ["check", *stored.arguments, *entry, *wire, *stored.without(*_OF_THE_WIRE)]
        words += _of_a_check(run, trial)
    elif own_class:
        source = f"{own_class['file']}:{own_class['name']}"
        words = ["check", source, "--slot", trial.case.slot, *entry, *wire, *setup]
        words += case
    elif target.responder == REPLAY:
        carried = stored.without() if stored.name == "replay" else setup
        words = ["replay", run.header["replayed"], *entry, *case, *carried]
    else:
        is_plain = target.is_scripted and not target.parameters
        where = ["--provider", target.responder, *wire] if is_plain else flags_for(target)
        carried = stored.without(*_OF_THE_TARGET, "--engine") if stored.name == "run" else setup
        words = ["run", _arena(run, trial, portable), *entry, *case, *where, *carried]
    return for_shell("arena", *words, *(["--engine", engine] if engine else []))


def _of_a_check(run: Run, trial: Trial) -> list[str]:
    """The flag that names a check's case, with its arena where other subjects have one too."""
    name = trial.case.id
    return ["--case", f"{trial.arena.id}/{name}" if len(run.subjects) > 1 else name]


@cache
def _parsed(command: str) -> _Command:
    """The command's parts, which are empty for a run that no command line started."""
    try:
        program, name, *rest = shlex.split(command)
    except ValueError:
        return _Command()
    parsed, words = _Command(name), iter(rest)
    for word in words:
        if word == "--":
            parsed.own_command = [word, *words]
        elif word == "-" or not word.startswith("-"):
            parsed.arguments.append(word)
        else:
            parsed.flags.append(_flag(word, words))
    return parsed if program == "arena" else _Command()


def _flag(word: str, following: Iterator[str]) -> list[str]:
    if word in SWITCHES:
        return [word]
    if word.startswith("--") and "=" in word:
        return word.split("=", 1)
    if not word.startswith("--") and word[2:]:  # as in -ofile
        return [word[:2], word[2:]]
    return [word, next(following, "")]


def _setup(header: Json, adapter: str) -> list[str]:
    words = ["--env", "current"] if header["adapters"][adapter]["env"] == "current" else []
    for override in header["adapters"][adapter]["with"]:
        words += ["--with", override]
    for path in header.get("adapter_paths", ()):
        words += ["--adapter", path]
    return words


def _arena(run: Run, trial: Trial, portable: bool) -> str:
    arena = trial.arena
    if portable and _is_bundled(arena.id, tuple(arena.files.items())):
        return arena.id
    return (run.folder / ARENAS / arena.id).as_posix()


@cache
def _is_bundled(arena: str, files: Sequence[tuple[str, str]]) -> bool:
    paths = ((BUNDLED / "arenas" / arena / name, content) for name, content in files)
    return all(path.is_file() and read_text(path) == content for path, content in paths)
