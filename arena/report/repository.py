"""Where a finding stands in the repository, for the tools that put it beside the code."""

import os
import re
from pathlib import Path

from arena.findings.finding import Finding

_PROGRAM = re.compile(r"[^\s'\"=]+\.(?:py|[cm]?[jt]s|tsx|sh)\b")
_MANIFESTS = ("pyproject.toml", "package.json", "requirements.txt", "README.md")


class Repository:
    """The one that holds the working directory. Without git, that directory is its root."""

    def __init__(self, command: str = "", run_folder: Path | None = None) -> None:
        """`command` and `run_folder` are those of the run that the findings are of."""
        here = Path.cwd()
        upwards = [here, *here.parents]
        self._root = next((each for each in upwards if (each / ".git").exists()), here)
        # A run names files from where it ran or from its project, and its folder is mostly there.
        self._bases = [*upwards, *(run_folder.resolve().parents if run_folder else ())]
        self._known: dict[str, str | None] = {}
        stand_ins = map(self._path, [*_PROGRAM.findall(command), *_MANIFESTS])
        self._stand_in = next(filter(None, stand_ins), ".")

    def locate(self, finding: Finding) -> tuple[str, int]:
        """A path from the root, and a line.

        Where neither the finding nor a call of it is in a file here, as in an audit or for an MCP
        server, it is the first line of the program that the command names, or else of a manifest.
        """
        places = [(finding.file, finding.line), *((c.file, c.line) for c in finding.calls)]
        for file, line in places:
            if file and (path := self._path(file)):
                return path, line or 1
        return self._stand_in, 1

    def _path(self, file: str) -> str | None:
        if file not in self._known:
            paths = (Path(os.path.normpath(base / file)) for base in self._bases)
            inside = (path for path in paths if self._root in path.parents)
            found = next(filter(os.path.isfile, inside), None)
            self._known[file] = found.relative_to(self._root).as_posix() if found else None
        return self._known[file]
