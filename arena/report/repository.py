"""Where a finding stands in the repository, for the tools that put it beside the code."""

import os
import re
from pathlib import Path

from arena.findings.finding import Finding

_PROGRAM = re.compile(r"[^\s'\"=]+\.(?:py|[cm]?[jt]s|tsx|sh)\b")
_MANIFESTS = ("pyproject.toml", "package.json", "requirements.txt", "README.md")


class Repository:
    """The git repository of the working directory, or else that directory itself."""

    def __init__(self, command: str = "", run_folder: Path | None = None) -> None:
        """Takes the command and the folder of the run that gave the findings."""
        here = Path.cwd()
        upwards = [here, *here.parents]
        self._root = next((each for each in upwards if (each / ".git").exists()), here)
        # A run names files from where it ran or from its project, and its folder is mostly there.
        self._bases = [*upwards, *(run_folder.resolve().parents if run_folder else ())]
        self._known: dict[tuple[str, str], str | None] = {}
        stand_ins = map(self._path, [*_PROGRAM.findall(command), *_MANIFESTS])
        self._stand_in = next(filter(None, stand_ins), ".")

    def locate(self, finding: Finding) -> tuple[str, int]:
        """A path from the root, and a line.

        Where neither the finding nor a call of it is in a file here, as in an audit or for an MCP
        server, it is the first line of the program that the command names, or else of a manifest.
        """
        if finding.file and (path := self._path(finding.file, finding.source)):
            return path, finding.line or 1
        for call in finding.calls:
            if path := self._path(call.file):
                return path, call.line or 1
        return self._stand_in, 1

    def _path(self, file: str, source: str = "") -> str | None:
        """The file's path from the root. Of several, it is the first with the `source` line."""
        if (file, source) not in self._known:
            paths = (Path(os.path.normpath(base / file)) for base in self._bases)
            inside = (path for path in paths if self._root in path.parents)
            found = list(dict.fromkeys(filter(os.path.isfile, inside)))
            if len(found) > 1:
                line = source.encode(errors="replace")
                found.sort(key=lambda path: line not in path.read_bytes())
            best = found[0].relative_to(self._root).as_posix() if found else None
            self._known[file, source] = best
        return self._known[file, source]
