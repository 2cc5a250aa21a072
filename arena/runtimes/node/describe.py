"""The schemas of the user's Zod objects, asked of a Node process that has loaded them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from arena import cache
from arena.errors import Problem, bad_input, suggest
from arena.escaping import one_line
from arena.files import shown
from arena.load.sources.documents import Location
from arena.load.sources.named import NamedSchema
from arena.load.text import decode, read_bytes
from arena.model import Adapter, Json, Reading, UserCode
from arena.processes.describer import FIX_IF_DENIED, Importer, NoAnswerError, was_denied
from arena.runtimes import prepare_and_wait
from arena.runtimes.environment import Environment, InstallError, UsersProject
from arena.runtimes.node import install, pins, tools
from arena.runtimes.node.own_packages import installed_beside, stamp_beside
from arena.runtimes.requirements import with_layers
from arena.schema.fields import pointers_along
from arena.server.guard import secrets_of

_SCALARS = ("string", "number", "integer", "boolean")
_LOOKS_OUTSIDE = re.compile(
    r"""["'](node:|(fs|fs/promises|child_process|module|https?|net)["'])"""
    r"|\bprocess\.(?!env\b)|\bfetch\(|\b(import|require)\(\s*[^\s\"']"
)


@dataclass
class ZodObject:
    """A Zod object of the user's, which can validate values."""

    spec: UserCode
    constants: Sequence[str | float]
    describer: Importer

    def read(self, values: Sequence[Json]) -> list[Reading]:
        replies = list(map(json.dumps, values))
        doing = "parsing a value with it"
        self.spec, answer = _asked(self.describer, self.spec, doing, replies=replies)
        _raise_any_error(answer, self.spec, doing)
        readings: list[Reading] = answer["readings"]
        return readings


class ZodReader:
    """The `CodeReader` for TypeScript and JavaScript files."""

    def __init__(
        self, project: UsersProject, adapters: Mapping[str, Adapter], seconds: float
    ) -> None:
        self._project, self._seconds = project, seconds
        self._adapters = [each for each in adapters.values() if each.runtime == "node"]
        self._describer: Importer | None = None

    def close(self) -> None:
        if self._describer:
            self._describer.close()

    def schemas(self, where: Path | str, name: str, *, functions: bool) -> list[NamedSchema]:
        if not (file := Path(where)).is_file():
            raise bad_input("cannot be read: no such file", "check the path.", file=file)
        try:
            environment, command = tools.environment(), tools.node_script("describe.mjs")
        except tools.NoNodeError as error:
            fix = f"{error.fix} Or check a file with the schema's z.toJSONSchema()."
            raise bad_input(f"cannot be read: {error.why}", fix, file=file) from None
        describer = self._describer = self._describer or Importer(command, self._seconds)
        root, path = self._project.root, file.resolve()
        spec = UserCode(
            "zod",
            str(path),
            name,
            folder=str(root if root in path.parents else path.parent),
            sites=(str(environment.folder),),
            env=self._project.variables,
        )
        spec, answer = _described(describer, spec, self._adapters)
        texts = {
            shown(path): decode(read_bytes(Path(path)), errors="replace")
            for path in sorted(answer["files"], key=lambda path: path != spec.file)
        }
        packages = installed_beside(Path(spec.file), answer["packages"])
        spec = replace(spec, digest=cache.digest(list(texts.values()), packages))
        cache_key = _cache_key(spec, texts.values(), answer["packages"], self._adapters)
        spec = replace(spec, cache_key=cache_key)
        found = []
        for export in _chosen(answer["schemas"], name, file):
            described = answer["schemas"][export]
            code = ZodObject(replace(spec, name=export), described.get("constants", ()), describer)
            found.append(_named(described, code))
        return found


def _described(
    describer: Importer, spec: UserCode, adapters: Sequence[Adapter]
) -> tuple[UserCode, Json]:
    """Loads the file. A framework that it imports and the project lacks is taken from the pins."""
    spec, answer = _asked(describer, spec, "importing it")
    at_hand = pins.package_names(install.DESCRIBER)  # a broken package.json hides even those
    for adapter in adapters if "error" in answer else ():
        if (pins.package_names(adapter) - at_hand).intersection(answer.get("missing", ())):
            lent = _prepared(adapter, Path(shown(spec.file)))
            spec = replace(spec, sites=(*spec.sites, str(lent.folder)))
            spec, answer = _asked(describer, spec, "importing it")
    _raise_any_error(answer, spec, "importing it")
    return spec, answer


def _cache_key(
    spec: UserCode, texts: Iterable[str], packages: Iterable[str], adapters: Sequence[Adapter]
) -> str:
    """The key for cached results. It is empty where the code may read what no digest covers."""
    bundled = [install.DESCRIBER, *(each for each in adapters if each.bundled)]
    known = {name for each in bundled for name in pins.package_names(with_layers(each))}
    if not known.issuperset(packages) or any(map(_LOOKS_OUTSIDE.search, texts)):
        return ""
    return cache.digest(spec.digest, stamp_beside(Path(spec.file)), date.today())


def _prepared(adapter: Adapter, file: Path) -> Environment:
    """An environment that is needed to read this file."""
    try:
        return prepare_and_wait(adapter)
    except InstallError as error:
        raise bad_input(str(error), "check npm and the network.", file=file) from None


def _asked(
    describer: Importer, spec: UserCode, doing: str, **question: Json
) -> tuple[UserCode, Json]:
    try:
        return describer.about(spec, **question)
    except NoAnswerError as error:
        fix = "keep the schemas in a file that does nothing else, or raise --timeout."
        raise bad_input(f"{doing} {error}", fix, file=shown(spec.file)) from None


def _raise_any_error(answer: Json, spec: UserCode, doing: str) -> None:
    if "error" in answer:
        fix = "fix that error. If a package is missing, install the project's dependencies."
        if was_denied(answer):
            fix = FIX_IF_DENIED
        said = one_line(secrets_of().out_of_error(answer["error"]), 400)
        raise bad_input(f"{doing} failed: {said}", fix, file=shown(spec.file))


def _chosen(schemas: dict[str, Json], name: str, file: Path) -> list[str]:
    if not schemas:
        raise bad_input("exports no Zod schema", "write `export const Name = z.…`.", file=file)
    if name and name not in schemas:
        raise bad_input(f'exports no Zod schema called "{name}"', suggest(name, schemas), file=file)
    if name:
        return [name]
    # An exported enum or string is a part of the others, and nobody's whole answer.
    whole = [key for key, it in schemas.items() if it.get("schema", {}).get("type") not in _SCALARS]
    return whole or list(schemas)


def _named(described: Json, code: ZodObject) -> NamedSchema:
    export, file = code.spec.name, shown(code.spec.file)
    name = Path(file).stem if export == "default" else export
    schema = described.get("schema", {})
    named = NamedSchema(name, schema.get("description", ""), schema, None, file, export, code)
    if "error" in described:
        what = f"Zod cannot give its JSON Schema: {one_line(described['error'], 300)}"
        problem = Problem(what, "give each member a JSON type.", file, name)
        return replace(named, problems=(problem,))

    def origins(pointer: str) -> Location | None:
        inwards = pointers_along(schema, named.field_at(pointer))
        place = next(filter(None, map(described["places"].get, reversed(inwards))), None)
        return Location(shown(place[0]), place[1]) if place else None

    return replace(named, origins=origins)
