"""Makes a whole schema of one part of a document, with all that it refers to under `$defs`."""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote

from arena.load.sources.documents import Part
from arena.model import Json, Schema
from arena.scoring.subschemas import Path, pointer, subschemas


def extracted(start: Part) -> Schema:
    """A `$ref` that leads nowhere stays as it is, for the schema's check to report."""
    start = Part(start.document, start.path)
    root: Schema = _copy(start)
    addresses = {start.at(*path): _address(path) for path, _ in _walk(root)}
    definitions: Schema = {}
    taken = set(root["$defs"]) if isinstance(root.get("$defs"), dict) else set()
    pieces = [(start, root)]
    for part, piece in pieces:  # grows with each new definition
        for path, subschema in _walk(piece):
            if (target := _target(part.at(*path))) is None:
                continue
            if target not in addresses:
                name = _free_name(target, taken)
                addresses[target] = _address(("$defs", name))
                definitions[name] = _copy(target)
                pieces.append((target, definitions[name]))
            subschema["$ref"] = addresses[target]
    for _, piece in pieces:
        for _, subschema in _walk(piece):
            subschema.pop("$id", None)  # each `$ref` now starts at the root
    if definitions:
        root["$defs"] = {**root["$defs"], **definitions} if root.get("$defs") else definitions
    return root


def _target(part: Part) -> Part | None:
    if not (reference := part.words("$ref")):
        return None
    path = part.document.references.target(pointer(part.path), reference)
    return None if path is None else Part(part.document, path)


def _walk(schema: Json) -> Iterator[tuple[Path, Schema]]:
    waiting: list[tuple[Path, Schema]] = [((), schema)] if isinstance(schema, dict) else []
    for path, subschema in waiting:
        yield path, subschema
        waiting += ((path + steps, below) for steps, below in subschemas(subschema))


def _free_name(target: Part, taken: set[str]) -> str:
    stem = name = re.sub(r"[^\w.-]", "_", str(target.path[-1]) if target.path else "root")
    while name in taken:
        name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
    taken.add(name)
    return name


def _address(path: Path) -> str:
    return "#" + quote(pointer(path), safe="/~$")


def _copy(part: Part) -> Json:
    return json.loads(json.dumps(part.value))
