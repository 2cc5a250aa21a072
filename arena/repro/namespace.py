"""The definitions of a Python script, which come from several modules."""

import json

from arena.repro.excerpt import Excerpt
from arena.repro.names import clash, meanings

_FUTURE = "from __future__ import "


class Namespace:
    """Holds an excerpt in the script itself if its names are free, and otherwise as files."""

    def __init__(self, scaffolding: str) -> None:
        self.future: set[str] = set()  # imports that must come first
        self.sections: list[str] = []
        self.files: dict[str, str] = {}
        self._meanings = meanings(scaffolding)

    def add(self, excerpt: Excerpt, name: str) -> str:
        """Returns the expression by which the script reaches `name` of the excerpt's module."""
        code = excerpt.joined()
        if code is None or clash(meanings(code), self._meanings):
            for path, text in excerpt.files().items():
                if text not in self.files.setdefault(path, ""):
                    self.files[path] += f"{text}\n"
            return f"import_module({json.dumps(excerpt.module, ensure_ascii=False)}).{name}"
        self._meanings |= meanings(code)
        lines = code.split("\n")
        self.future.update(line for line in lines if line.startswith(_FUTURE))
        code = "\n".join(line for line in lines if line not in self.future).strip()
        if code not in self.sections:
            self.sections.append(code)
        return name
