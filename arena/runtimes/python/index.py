"""A Python package's releases, asked of uv, which knows the user's index and skips yanked ones."""

import platform
import sys
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from arena.load.text import parse_toml
from arena.model import Adapter
from arena.processes import Children
from arena.runtimes.environment import Environment
from arena.runtimes.protocol import Versions
from arena.runtimes.python import install, pins
from arena.runtimes.releases import moment_of, stamp


@dataclass(frozen=True)
class PythonIndex:
    adapter: Adapter
    package: str

    def why_unusable(self) -> str | None:
        fits = install.fits(self.adapter, platform.python_version())
        return None if fits else f"it needs Python {self.adapter.python}"

    async def newest(
        self, below: str | None, before: datetime | None, children: Children
    ) -> tuple[str, datetime | None] | None:
        wanted = f"{self.package}<{below}" if below else self.package
        text = await self._compile(wanted, before, children, "--no-deps", "--format", "pylock.toml")
        (found,) = parse_toml(text, "the resolver's answer")["packages"]
        files = [*found.get("wheels", ()), found.get("sdist", {})]
        times = [file["upload-time"] for file in files if "upload-time" in file]
        return found["version"], moment_of(stamp(min(times))) if times else None

    async def resolve(self, version: str, before: datetime, children: Children) -> Versions:
        wanted = f"{pins.direct(self.adapter)}\n{self.package}=={version}"
        return pins.versions_in(await self._compile(wanted, before, children, "--no-annotate"))

    async def install(
        self, wanted: Versions, before: datetime, folder: Path, children: Children
    ) -> Environment:
        text = "".join(f"{name}=={version}\n" for name, version in wanted.items())
        built = await install.build(self.adapter, folder, text, children, "--no-deps")
        # Compiling is most of a first import, and most packages stay from one release to the next.
        return replace(built, variables={"PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")})

    async def _compile(
        self, wanted: str, before: datetime | None, children: Children, *flags: str
    ) -> str:
        (children.scratch / "in.txt").write_text(wanted, encoding="utf-8")
        ours = ("--python", sys.executable)
        python = pins.for_oldest_python(self.adapter) if self.why_unusable() else ours
        return await children.output(
            *(pins.uv(), "pip", "compile", "in.txt", "--no-header", *python, *flags),
            *(("--exclude-newer", stamp(before)) if before else ()),
            cwd=children.scratch,
        )
