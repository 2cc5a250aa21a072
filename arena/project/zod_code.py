"""The schemas of the user's Zod objects, asked of a Node process that has loaded them."""

import asyncio
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from arena.errors import Problem, bad_input, suggest
from arena.escaping import one_line
from arena.load.adapters import load_adapters
from arena.load.sources.documents import Location
from arena.load.sources.named import NamedSchema
from arena.load.text import SCRIPT_SUFFIXES, decode, read_bytes
from arena.model import Adapter, Json, Reading, UserCode
from arena.project.describer import FIX_IF_DENIED, Importer, NoAnswerError, was_denied
from arena.project.layout import Project
from arena.project.python_code import shown, variables_for
from arena.project.zod_text import ZodText
from arena.provider.guard import secrets_of
from arena.run import cache, environments, node, pins
from arena.run.environments import Environment, InstallError
from arena.run.processes import Children

_SCALARS = ("string", "number", "integer", "boolean")
_LOOKS_OUTSIDE = re.compile(
    r"""["'](node:|(fs|fs/promises|child_process|module|https?|net)["'])"""
    r"|\bprocess\.(?!env\b)|\bfetch\(|\b(import|require)\(\s*[^\s\"']"
)


@dataclass
class ZodObject:
    spec: UserCode
    constants: Sequence[str | float]
    describer: Importer

    def read(self, values: Sequence[Json]) -> list[Reading]:
        replies = list(map(json.dumps, values))
        doing = "parsing a value with it"
        self.spec, answer = _asked(self.describer, self.spec, doing, replies=replies)
        readings: list[Reading] = answer["readings"]
        return readings


class ZodCode:
    def __init__(self, project: Project, seconds: float) -> None:
        self._project, self._seconds = project, seconds
        self._describer: Importer | None = None

    def close(self) -> None:
        if self._describer:
            self._describer.close()

    def schemas(self, file: Path, name: str) -> list[NamedSchema]:
        """With no `name`, those that the file exports."""
        if not file.is_file():
            raise bad_input("cannot be read: no such file", "check the path.", file=file)
        describer = self._describer = self._describer or _started(file, self._seconds)
        root, path = self._project.root, file.resolve()
        folder = root if root in path.parents else path.parent
        spec = UserCode(
            "zod", str(path), name, folder=str(folder), env=variables_for(self._project)
        )
        spec, answer = _asked(describer, spec, "importing it")
        texts = {
            shown(path): decode(read_bytes(Path(path)), errors="replace")
            for path in sorted(answer["files"], key=lambda path: path != spec.file)
        }
        packages = node.installed_beside(Path(spec.file), answer["packages"])
        spec = replace(spec, digest=cache.digest(list(texts.values()), packages))
        spec = replace(spec, cache_key=_cache_key(spec, texts.values(), answer["packages"]))
        text = ZodText({path: texts[path] for path in texts if path.endswith(SCRIPT_SUFFIXES)})
        found = []
        for export in _chosen(answer["schemas"], name, file):
            code = ZodObject(replace(spec, name=export), text.constants(export), describer)
            found.append(_named(answer["schemas"][export], code, text))
        return found


def first_file(schemas: Iterable[NamedSchema]) -> Path | None:
    """Of a Zod object among these. The packages beside it are the project's own."""
    return next(
        (Path(each.code.spec.file) for each in schemas if isinstance(each.code, ZodObject)), None
    )


def paired(
    schemas: Iterable[NamedSchema], usual: Sequence[str], adapters: Iterable[Adapter]
) -> list[NamedSchema]:
    """A Zod object goes to the entries that take it as it is, and the rest to the `usual` ones."""
    on_node = [entry for each in adapters if each.runtime == "node" for entry in each.entries]
    with_zod = [entry.id for entry in on_node if "class" in (entry.takes, entry.tools)]
    found = []
    for each in schemas:
        entries = with_zod if isinstance(each.code, ZodObject) else each.entries or usual
        found.append(each if each.problems else replace(each, entries=tuple(entries)))
    return found


def _cache_key(spec: UserCode, texts: Iterable[str], packages: Iterable[str]) -> str:
    """Empty where the code may read what no digest covers, itself or through a package."""
    known = pins.package_names(pins.with_layers(_node_adapter()))
    if not known.issuperset(packages) or any(map(_LOOKS_OUTSIDE.search, texts)):
        return ""
    return cache.digest(spec.digest, node.stamp_beside(Path(spec.file)), date.today())


def _node_adapter() -> Adapter:
    return next(a for a in load_adapters().values() if a.runtime == "node" and a.bundled)


def _started(file: Path, seconds: float) -> Importer:
    """In the bundled Node adapter's environment, which can read TypeScript and has a Zod."""
    adapter = _node_adapter()
    if why := environments.missing_runtime(adapter):
        fix = "install Node.js 20 or newer, or check a file with the schema's z.toJSONSchema()."
        raise bad_input(f"cannot be read: {why}", fix, file=file)

    async def built() -> Environment:
        async with Children() as children:
            return await environments.prepare(adapter, children, current=False, overrides=())

    try:
        environment = asyncio.run(built())
    except InstallError as error:
        raise bad_input(str(error), "check npm and the network.", file=file) from None
    script = Path(environment.folder or "", node.INSTALLED_DESCRIBER)
    return Importer([environment.program, script], seconds)


def _asked(
    describer: Importer, spec: UserCode, doing: str, **question: Json
) -> tuple[UserCode, Json]:
    file = shown(spec.file)
    try:
        spec, answer = describer.about(spec, **question)
    except NoAnswerError as error:
        fix = "keep the schemas in a file that does nothing else, or raise --timeout."
        raise bad_input(f"{doing} {error}", fix, file=file) from None
    if "error" in answer:
        fix = "mend that. If a package is missing, install the project's dependencies."
        if was_denied(answer):
            fix = FIX_IF_DENIED
        said = one_line(secrets_of().out_of_error(answer["error"]), 400)
        raise bad_input(f"{doing} failed: {said}", fix, file=file)
    return spec, answer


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


def _named(described: Json, code: ZodObject, text: ZodText) -> NamedSchema:
    export, file = code.spec.name, shown(code.spec.file)
    name = Path(file).stem if export == "default" else export
    schema = described.get("schema", {})
    named = NamedSchema(name, schema.get("description", ""), schema, None, file, export, code)
    if "error" in described:
        what = f"Zod cannot give its JSON Schema: {one_line(described['error'], 300)}"
        problem = Problem(what, "give each member a JSON type.", file, name)
        return replace(named, problems=(problem,))

    def origins(pointer: str) -> Location | None:
        return text.locate(export, re.findall(r"[^.\[\]]+", named.field_at(pointer)))

    return replace(named, origins=origins)
