"""What the user's code reads from outside its process, so that a cache can tell when that changes.

An input is named "KIND PATH", and its stamp changes when what the code learnt there does.
"""

import hashlib
import importlib.util
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from arena.worker.user_tools import is_installed

NO_FILE = "no file"  # the stamp of a folder or a device
MOST_BYTES_HASHED = 8 * 2**20

_OTHER_PROGRAM_EVENTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"),
    "socket.connect",
)
_PATH_EVENTS = ("open", "import", "sqlite3.connect", "os.listdir", "os.scandir")
_HARNESS = str(Path(__file__).parents[1]) + os.sep
_stat = os.stat


class Inputs:
    """The inputs of this process, from now on.

    `project` is the folder of code that is run against the local provider. Its connections and
    whatever its frameworks start are then no inputs, but a program that it starts itself is.
    """

    def __init__(self, project: Path | None = None) -> None:
        self._project = project
        self.stamps: dict[str, str] = {}
        self.are_known = True  # not once the code has asked another program
        # For every class, since a table that one has loaded may be kept for the next.
        self.validators_look_outside = False
        self._is_validating = False
        self._not_inputs = (_HARNESS, str(Path.home()), "/proc/", "/sys/", "/dev/")
        self._thread = threading.local()
        sys.addaudithook(self._on_event)
        for name in ("stat", "lstat", "access"):  # they raise no event, and tell if a file exists
            setattr(os, name, self._noting(getattr(os, name)))
        if sys.version_info < (3, 11):  # whose pathlib keeps the os.stat that it first saw
            vars(Path)["_accessor"].stat = os.stat

    @contextmanager
    def validating(self) -> Iterator[None]:
        self._is_validating = True
        try:
            yield
        finally:
            self._is_validating = False

    def _noting(self, look: Callable[..., Any]) -> Callable[..., Any]:
        def note_and_look(path: Any, *arguments: Any, **keywords: Any) -> Any:
            self._on_event("open", (path, None, os.O_RDONLY))
            return look(path, *arguments, **keywords)

        return note_and_look

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _PATH_EVENTS + _OTHER_PROGRAM_EVENTS or getattr(
            self._thread, "is_noting", False
        ):
            return
        self._thread.is_noting = True
        try:
            self._note(event, arguments, sys._getframe(1))
        except (OSError, ValueError):  # a name that no file can have is for the code to find out
            pass
        finally:
            self._thread.is_noting = False

    def _note(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        if event in _OTHER_PROGRAM_EVENTS:
            if self._asks_another_program(event, caller):
                self.are_known = False
                self.validators_look_outside |= self._is_validating
            return
        is_listing = event in ("os.listdir", "os.scandir")
        named = arguments[1] if event == "import" else arguments[0] or (is_listing and ".")
        is_written = event == "open" and arguments[2] & os.O_WRONLY
        if is_written or not isinstance(named, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(named))  # noqa: PTH100 (links stay, and may be moved)
        if path.endswith(".pyc") and "__pycache__" in path:
            path = importlib.util.source_from_cache(path)
        if path.startswith(self._not_inputs):
            return
        if is_installed(path + os.sep):
            kind = "installed"
        elif is_listing:
            # The search for a module must not count the reports that are written beside it.
            kind = "modules" if "importlib" in caller.f_code.co_filename else "listing"
        else:
            kind = "file"
        self.validators_look_outside |= self._is_validating and kind in ("file", "listing")
        if (name := f"{kind} {path}") not in self.stamps:
            self.stamps[name] = stamp(name)

    def _asks_another_program(self, event: str, caller: FrameType) -> bool:
        if self._project is None:
            return not _is_a_library_starting(caller)
        return event != "socket.connect" and _is_called_from(self._project, caller)


def path_of(name: str) -> str:
    return name.partition(" ")[2]


def stamp(name: str) -> str:
    """The present state of an input."""
    kind, _, path = name.partition(" ")
    try:
        facts = _stat(path)
        if kind == "listing":
            content = ascii(sorted(each.name for each in Path(path).iterdir())).encode()
        elif kind == "modules":
            modules = (*Path(path).glob("*.py"), *Path(path).glob("*/__init__.py"))
            content = ascii(sorted(each.relative_to(path) for each in modules)).encode()
        elif not stat.S_ISREG(facts.st_mode):
            return NO_FILE
        elif kind == "installed" or facts.st_size > MOST_BYTES_HASHED:
            return f"{facts.st_size} {facts.st_mtime_ns}"
        else:
            content = Path(path).read_bytes()
    except OSError:
        return "missing"
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def _is_a_library_starting(frame: FrameType | None) -> bool:
    """Whether the innermost import is a package's, which may ask `uname` or for a new release."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    file = frame.f_code.co_filename if frame else _HARNESS
    return is_installed(file) and not file.startswith(_HARNESS)  # arena may be installed there too


def _is_called_from(project: Path, frame: FrameType) -> bool:
    """Whether the nearest caller outside the standard library is the project's own code."""
    standard = str(Path(os.__file__).parent)
    while frame.f_back and frame.f_code.co_filename.startswith(standard):
        if "-packages" in frame.f_code.co_filename:
            return False
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(str(project))
