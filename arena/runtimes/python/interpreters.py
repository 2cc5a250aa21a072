"""What a Python interpreter has installed. Asking changes nothing in it."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from arena import cache
from arena.errors import bad_input
from arena.runtimes.requirements import package_name

OLDEST = (3, 10)
SECONDS = 60

# Names are read from the folders of metadata, which is a tenth of the time of opening each.
# An installer makes such a folder anew, so its time of change tells of a reinstall.
_ASK = """
import sys
sys.path = [p for p in sys.path if p]
import json, os, platform, site
usual = [*site.getsitepackages(), site.getusersitepackages()]
sites, packages, editable, stamps = [], {}, set(), [sys.version, sys.path]
for folder in filter(os.path.isdir, reversed(sys.path)):
    names = sorted(os.listdir(folder))
    is_site = folder in usual or any(name.endswith(".dist-info") for name in names)
    if is_site:
        sites.insert(0, folder)
    for name in names:
        (stem, ending), path = os.path.splitext(name), os.path.join(folder, name)
        if ending in (".dist-info", ".egg-info") and os.path.exists(path):
            package, version = (stem.split("-") + [""])[:2]
            packages[package] = version
            stamps.append([name, os.stat(path).st_mtime_ns, os.stat(path).st_ctime_ns])
            try:
                with open(os.path.join(path, "direct_url.json"), "rb") as file:
                    is_editable = json.load(file)["dir_info"]["editable"]
            except (OSError, ValueError, KeyError):
                is_editable = not is_site
            if is_editable:
                editable.add(package)
print()
print(json.dumps([platform.python_version(), sites, packages, sorted(editable), stamps]))
"""


@dataclass(frozen=True)
class Interpreter:
    program: str
    version: str
    sites: tuple[str, ...] = ()
    packages: dict[str, str] = field(default_factory=dict)
    editable: tuple[str, ...] = ()  # the packages whose code changes with no install
    fingerprint: str = ""  # changes when a distribution is installed, even at the same version

    @property
    def minor(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")[:2]))

    def has(self, package: str | None) -> bool:
        return package_name(package or "") in self.packages


def python_in(environment: Path) -> Path:
    """The interpreter of a virtual or conda environment."""
    if os.name != "nt":
        return environment / "bin/python"
    is_condas = (environment / "conda-meta").is_dir()
    return environment / ("python.exe" if is_condas else "Scripts/python.exe")


def interpreter_at(path: str | Path) -> Interpreter:
    """The interpreter at `path`, which may be the folder of a virtual or conda environment."""
    program = Path(path).absolute()  # not resolved: a virtual environment's is a link
    if program.is_dir():
        program = python_in(program)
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
        version, sites, found, editable, stamps = json.loads(printed.splitlines()[-1])
    except OSError as error:
        raise bad_input(f"cannot be run: {error.strerror}", fix, file=program) from None
    except (subprocess.SubprocessError, ValueError, IndexError):
        raise bad_input("does not answer as Python does", fix, file=program) from None
    packages = {package_name(name): release for name, release in found.items()}
    interpreter = Interpreter(
        str(program),
        version,
        tuple(sites),
        dict(sorted(packages.items())),
        tuple(map(package_name, editable)),
        cache.digest(stamps),
    )
    if interpreter.minor < OLDEST:
        raise bad_input(f"is Python {version}, and arena needs 3.10 or newer", fix, file=program)
    return interpreter
