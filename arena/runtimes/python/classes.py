"""The Pydantic class that a worker is handed for a JSON Schema."""

import json
from contextlib import suppress
from functools import cache as remember
from pathlib import Path

from arena import cache
from arena.files import write_atomically


@remember
def generated(schema_text: str, name: str) -> dict[str, str]:
    """The class for a schema. It is cached on disk, since the generator is slow to import."""
    file = cache.root() / "classes" / f"{cache.digest(schema_text, name, _generator())}.json"
    try:
        made: dict[str, str] = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        from arena.schema.classes import NoClassError, class_source

        try:
            source = class_source(json.loads(schema_text), name)
            made = {"name": source.name, "source": source.source}
        except NoClassError as error:
            made = {"why_not": str(error)}
        with suppress(OSError):  # the cache may be read-only
            write_atomically(file, json.dumps(made))
    return made


@remember
def _generator() -> str:
    """A digest of the code that drives the library, names its release, and reads the schema."""
    package = Path(__file__).parents[2]
    patterns = ("schema/classes/*.py", "schema/tree.py", "scoring/*.py")
    ours = sorted(file for pattern in patterns for file in package.glob(pattern))
    return cache.digest([file.read_text(encoding="utf-8") for file in ours])
