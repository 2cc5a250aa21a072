"""Sets the project up on a machine that has only Python, and runs it.

python start.py test [ARGS]   the quick tests; add -m "not slow" for all that CI runs
python start.py ARGS          the same as `arena ARGS`
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path
from subprocess import DEVNULL

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# A file's tests share their runs, so they stay on one core. A later -m or -n replaces these.
QUICK = ("-m", "not slow and not long")
PARALLEL = ("-n", "logical", "--maxprocesses=8", "--dist=loadfile")


def install(extra: str) -> None:
    """Does nothing until pyproject.toml changes."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extra}"
    if stamp.exists() and stamp.read_text() == wanted and PYTHON.exists():
        return
    print(f"Installing into {VENV}", file=sys.stderr)
    uv = [str(PYTHON), "-m", "uv"]
    if not PYTHON.exists() or subprocess.call([*uv, "--version"], stdout=DEVNULL, stderr=DEVNULL):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.check_call([PYTHON, "-m", "pip", "install", "-q", "uv"], stdout=sys.stderr)
    wanted_here = ["--compile-bytecode", "-p", PYTHON, "-e", f".{extra}"]
    subprocess.check_call([*uv, "pip", "install", "-q", *wanted_here], cwd=ROOT)
    stamp.write_text(wanted)


def enter_environment() -> None:
    """For the project's scripts: goes on in the project's own environment."""
    if Path(sys.prefix).resolve() != VENV.resolve():
        install("")
        sys.exit(subprocess.call([PYTHON, *sys.argv]))


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("arena needs Python 3.10 or newer.")
    testing = arguments[:1] == ["test"]
    try:
        install("[dev]" if testing else "")
    except subprocess.CalledProcessError:
        sys.exit("The install failed; the cause is above. Mend it, and run this again.")
    if testing:
        return subprocess.call(
            [PYTHON, "-m", "pytest", *QUICK, *PARALLEL, *arguments[1:]], cwd=ROOT
        )
    command = [str(PYTHON.with_name("arena")), *(arguments or ["run"])]
    if os.name == "nt":
        return subprocess.call(command)
    return os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
