"""The schemas of the user's Python classes and functions, asked of the code itself."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from arena.cache import Cache, digest, harness_digest
from arena.errors import InputError, Problem, bad_input, suggest
from arena.files import note_input, shown
from arena.load.adapters import api_names
from arena.load.sources.documents import Location
from arena.load.sources.named import NamedSchema
from arena.model import Adapter, Json, Reading, UserCode
from arena.processes.describer import FIX_IF_DENIED, Importer, NoAnswerError, was_denied
from arena.processes.sandbox import LAUNCHER
from arena.runtimes import prepare_and_wait
from arena.runtimes.environment import InstallError, UsersProject
from arena.runtimes.python.interpreters import Interpreter, interpreter_at
from arena.server.guard import secrets_of
from arena.worker import inputs
from arena.worker.scan.handovers import uses_any


@dataclass
class PythonObject:
    """A class or a tool of the user's, which can validate values."""

    spec: UserCode
    constants: Sequence[str | float]
    describer: Importer

    def read(self, values: Sequence[Json]) -> list[Reading]:
        try:
            self.spec, answer = self.describer.about(self.spec, read=values)
        except NoAnswerError as error:
            what, fix = (
                f"validating a value {error}",
                "fix the slow validator, or raise --timeout.",
            )
            raise bad_input(what, fix, file=shown(self.spec.file), place=self.spec.name) from None
        if "failure" in answer:
            raise InputError(_not_imported(answer, self.spec))
        if answer["validators_look_outside"]:
            self.spec = replace(self.spec, cache_key="")
        readings: list[Reading] = answer["readings"]
        return readings


class PythonReader:
    """The `CodeReader` for Python files and modules. It caches what it has described."""

    def __init__(
        self, project: UsersProject, adapters: Mapping[str, Adapter], cache: Cache, seconds: float
    ) -> None:
        self._project, self._cache, self._seconds = project, cache, seconds
        self._adapters = adapters
        self._describers: dict[str, Importer] = {}

    def close(self) -> None:
        for describer in self._describers.values():
            describer.close()

    def schemas(self, where: Path | str, name: str, *, functions: bool) -> list[NamedSchema]:
        spec = self._spec(where, name)
        # A class may ask for the date as it is made, or as it validates.
        around = (self._interpreter.fingerprint, date.today(), harness_digest())
        key = digest("described", asdict(spec), functions, around)
        kept = self._cache.get(key)
        if kept is None or _have_changed(kept[2]):
            kept = self._described(spec, functions, key)
            self._cache.put(key, kept)
        spec, program, answer = kept
        for file in (spec.file, *_files_among(answer["inputs"])):
            note_input(file)
        return list(_named(spec, answer, self._describer(program)))

    @cached_property
    def _arenas_python(self) -> Interpreter:
        return interpreter_at(sys.executable)

    @property
    def _interpreter(self) -> Interpreter:
        return self._project.interpreter or self._arenas_python

    def _spec(self, where: Path | str, name: str) -> UserCode:
        project = self._project
        if isinstance(where, Path) and not where.is_file():
            raise bad_input("cannot be read: no such file", "check the path.", file=where)
        file = where.resolve() if isinstance(where, Path) else project.file_of(where)
        module, home = project.module_of(file) if file else (str(where), project.root)
        return UserCode(
            "python",
            str(file or ""),
            name,
            module,
            str(project.root),
            tuple(map(str, project.search_path(home))),
            self._interpreter.sites,
            project.variables,
            api_names=api_names(self._adapters),
        )

    def _described(self, spec: UserCode, functions: bool, key: str) -> tuple[UserCode, str, Json]:
        program = self._interpreter.program
        spec, answer = self._asked(program, spec, functions)
        missing = answer.get("failure", {}).get("missing")
        if missing and (other := self._lender(missing)):
            program, spec = other.program, replace(spec, sites=(*spec.sites, *other.sites))
            spec, answer = self._asked(program, spec, functions)
        if "failure" in answer:
            raise InputError(_not_imported(answer, spec))
        stamps = sorted(answer["inputs"].items())
        own = [stamp for name, stamp in stamps if name.startswith("file ") and name.endswith(".py")]
        whole = digest(self._interpreter.version, self._interpreter.packages, own)
        cache_key = digest(key, stamps) if answer["inputs_are_known"] else ""
        file = spec.file or answer["file"]
        return replace(spec, file=file, digest=whole, cache_key=cache_key), program, answer

    def _lender(self, missing: str) -> Interpreter | None:
        """An environment with the module that the project lacks: arena's, or an adapter's."""
        if missing == "pydantic":
            return self._arenas_python
        for adapter in self._adapters.values():
            if any(uses_any([missing], entry.imports) for entry in adapter.entries):
                with suppress(InstallError):
                    return interpreter_at(prepare_and_wait(adapter).program)
        return None

    def _asked(self, program: str, spec: UserCode, functions: bool) -> tuple[UserCode, Json]:
        try:
            return self._describer(program).about(spec, functions=functions)
        except NoAnswerError as error:
            fix = 'move that work under `if __name__ == "__main__":`, or raise --timeout.'
            file = shown(spec.file) if spec.file else spec.module
            raise bad_input(f"importing it {error}", fix, file=file) from None

    def _describer(self, program: str) -> Importer:
        return self._describers.setdefault(
            program, Importer([program, "-B", LAUNCHER, "--describe"], self._seconds)
        )


def _have_changed(answer: Json) -> bool:
    stamps = answer["inputs"].items()
    return not answer["inputs_are_known"] or any(
        inputs.stamp(name) != then for name, then in stamps
    )


def _files_among(stamps: Mapping[str, str]) -> list[str]:
    names = (name for name, stamp in stamps.items() if stamp != inputs.NO_FILE)
    return [name.removeprefix("file ") for name in names if name.startswith("file ")]


def _named(spec: UserCode, answer: Json, describer: Importer) -> Iterator[NamedSchema]:
    subjects = answer["subjects"]
    for each in subjects:
        name, file = each["name"], shown(spec.file)
        if each.get("unknown"):
            what = f'has no class or function called "{name}"'
            raise bad_input(what, suggest(name, answer["known"]), file=file)
        if "no_schema" in each:
            what = f"Pydantic cannot give its JSON Schema: {each['no_schema']}"
            fix = "give each field a JSON type."
            if "typing_extensions.TypedDict" in each["no_schema"]:
                fix = "import TypedDict from typing_extensions, or use Python 3.12 or newer."
            problem = Problem(what, fix, file, name)
            yield NamedSchema(name, "", {}, None, file, name, problems=(problem,))
            continue
        schema, tool = each["schema"], each["tool"]
        places = {at: Location(shown(own), line) for at, (own, line) in each["places"].items()}
        yield NamedSchema(
            tool["name"] if tool else name,
            tool["description"] if tool else schema.get("description", ""),
            schema,
            "tool" if tool else None,
            places[""].file if "" in places else file,
            name,
            PythonObject(replace(spec, name=name), each["constants"], describer),
            origins=_nearest(places),
            parts=(*each["holds"], *each["bases"]),
        )


def _nearest(places: dict[str, Location]) -> Callable[[str], Location | None]:
    def locate(pointer: str) -> Location | None:
        while pointer and pointer not in places:
            pointer = pointer.rpartition("/")[0]
        return places.get(pointer)

    return locate


def _not_imported(answer: Json, spec: UserCode) -> Problem:
    failure = answer["failure"]
    file = shown(spec.file) if spec.file else spec.module
    message = secrets_of().out_of_error(failure["message"])  # it may quote a .env file
    what = f"importing it raised {failure['raised']}: {message[:300]}"
    fix = "fix that error, or save the class's JSON Schema and name that file."
    if failure["missing"]:
        fix = "install it in the project's environment, and name that with --python."
    elif was_denied(answer):
        fix = FIX_IF_DENIED
    elif failure["raised"] == "SystemExit" or "loopback only" in failure["message"]:
        fix = 'move that work under `if __name__ == "__main__":`, or into a function.'
    elif failure["raised"] in ("KeyError", "ValidationError"):
        fix = "if it needs a variable, set it under `env` in [tool.arena]: it sees none of yours."
    place = ""
    if failure["file"] and failure["line"]:
        inner = shown(failure["file"])
        place = f"line {failure['line']}" if inner == file else f"at {inner}:{failure['line']}"
    return Problem(what, fix, file, place)
