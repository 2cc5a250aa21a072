"""An arena's folder. An arena is data: it can read files inside this folder, and no others."""

import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from arena.errors import InputError, bad_input, suggest
from arena.load.text import parse_json, read_text
from arena.model import Json, Schema


class ArenaFolder:
    """Remembers what was read, so that a run can keep a copy. `files` stands in for a disk."""

    def __init__(self, file: Path, files: Mapping[str, str] | None = None) -> None:
        self.file = file
        self.files = dict(files) if files is not None else {"arena.toml": read_text(file)}
        self._on_disk = files is None
        self._schemas: dict[str, Schema] = {}

    def error(self, what: str, fix: str, place: str = "") -> InputError:
        return bad_input(what, fix, file=self.file, place=place)

    def text(self, name: str, place: str = "") -> str:
        relative = PurePosixPath(name.replace("\\", "/"))
        if str(relative) not in self.files:
            self.files[str(relative)] = read_text(self._inside(relative, place))
        return self.files[str(relative)]

    def schema(self, source: str | Json, place: str = "") -> Schema:
        """A checked schema, from a file's name or an inline table."""
        from arena.load.schema_checks import check_schema

        if not isinstance(source, str):
            try:
                inline: Schema = json.loads(json.dumps(source, allow_nan=False))
            except (TypeError, ValueError):
                what = "the schema holds a date, a time, nan or inf, which JSON lacks"
                raise self.error(what, "put it in quotes.", place) from None
            check_schema(inline, str(self.file), place)
            return inline
        if source not in self._schemas:
            file = self.file.parent / source
            schema = parse_json(self.text(source, place), file)
            check_schema(schema, str(file))
            if not isinstance(schema, dict):
                raise bad_input("the schema must be an object", 'write {} for "any".', file=file)
            self._schemas[source] = schema
        return self._schemas[source]

    def check_fits(self, text: str, schema: Schema, fix: str, place: str) -> None:
        from arena import scorer
        from arena.scoring.validation import UncheckableError

        try:
            broken = scorer.mismatches(schema, scorer.parse_json(text))
        except UncheckableError as error:
            raise self.error(str(error), "simplify the schema.", place) from None
        except ValueError as error:
            raise self.error(f"not valid JSON: {error}", fix, place) from None
        if broken:
            what = f"breaks the schema at {broken[0].pointer or '/'}: {broken[0].message}"
            raise self.error(what, fix, place)

    def _inside(self, relative: PurePosixPath, place: str) -> Path:
        root = self.file.parent.resolve()
        path = self.file.parent / relative
        escapes = relative.is_absolute() or ".." in relative.parts or "\0" in str(relative)
        try:
            escapes = escapes or not path.resolve().is_relative_to(root)
            exists = self._on_disk and not escapes and path.is_file()
        except (OSError, RuntimeError):  # a name too long for a file, or a loop of links
            exists = False
        if escapes:
            fix = "copy the file into that folder, and name it by a relative path."
            raise self.error(f'"{relative}" is outside the arena\'s folder', fix, place)
        if not exists:
            beside = sorted(p.name for p in root.iterdir()) if self._on_disk else self.files
            raise self.error(
                f'there is no file "{relative}"', suggest(relative.name, beside), place
            )
        return path
