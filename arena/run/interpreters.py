"""What a Python interpreter has installed. Asking changes nothing in it."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import bad_input
from arena.run import pins

OLDEST = (3, 10)
SECONDS = 60

# Names are read from the folders of metadata, which is a tenth of the time of opening each.
_ASK = """
import json, os, platform, site, sys
sites = [p for p in sys.path if os.path.basename(p).endswith("-packages") and os.path.isdir(p)]
packages, editable = {}, []
for folder in reversed(sites):
    for name in sorted(os.listdir(folder)):
        stem, ending = os.path.splitext(name)
        if ending in (".dist-info", ".egg-info"):
            package, version = (stem.split("-") + [""])[:2]
            packages[package] = version
            if os.path.exists(os.path.join(folder, name, "direct_url.json")):
                editable.append(package)
print()
print(json.dumps([platform.python_version(), sites, packages, editable]))
"""


@dataclass(frozen=True)
class Interpreter:
    program: str
    version: str
    sites: tuple[str, ...] = ()
    packages: dict[str, str] = field(default_factory=dict)
    unreleased: tuple[str, ...] = ()  # from a folder or a repository: the version says too little

    @property
    def minor(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")[:2]))

    def has(self, package: str | None) -> bool:
        return pins.package_name(package or "") in self.packages


def interpreter_at(path: str | Path) -> Interpreter:
    """`path` is an interpreter, or a virtual environment."""
    program = Path(path).absolute()  # not resolved: a virtual environment's is a link
    if program.is_dir():
        program /= "Scripts/python.exe" if os.name == "nt" else "bin/python"
    fix = "name a Python interpreter, or the folder of a virtual environment, with --python."
    try:
        printed = subprocess.run(
            [program, "-E", "-B", "-c", _ASK],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=tempfile.gettempdir(),
            timeout=SECONDS,
            check=True,
        ).stdout
        version, sites, found, editable = json.loads(printed.splitlines()[-1])
    except OSError as error:
        raise bad_input(f"cannot be run: {error.strerror}", fix, file=program) from None
    except (subprocess.SubprocessError, ValueError, IndexError):
        raise bad_input("does not answer as Python does", fix, file=program) from None
    packages = {pins.package_name(name): release for name, release in found.items()}
    unreleased = tuple(map(pins.package_name, editable))
    interpreter = Interpreter(
        str(program), version, tuple(sites), dict(sorted(packages.items())), unreleased
    )
    if interpreter.minor < OLDEST:
        raise bad_input(f"is Python {version}, and arena needs 3.10 or newer", fix, file=program)
    return interpreter
