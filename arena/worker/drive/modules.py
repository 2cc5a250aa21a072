"""Imports the project's modules, and forgets them again. Other packages stay imported."""

import ast
import builtins
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from arena.worker.drive import shortcut
from arena.worker.drive.stand_ins import StandIns
from arena.worker.user_tools import is_installed


class Modules:
    """The project's modules. Each is given by its `file`, its dotted `module` and its `paths`."""

    def __init__(self, root: Path, stand_ins: StandIns) -> None:
        self.root = root
        # With a shortcut: the file and line that it leads to, and then those of its start.
        self.shortcut: Sequence[tuple[str, int]] = ()
        self._path, self._variables = list(sys.path), dict(os.environ)
        self._read_code = SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda loader, name: self._code(loader, name)  # type: ignore[method-assign,assignment]

        def first(items: Iterable[Any]) -> Any:
            return next(iter(items))

        def optional(name: str, make: Callable[[], Any]) -> dict[str, Any]:
            try:
                return {name: make()}
            except Exception:
                prompt = stand_ins.of(list[dict[str, str]] if name == "messages" else str, name)
                return {name: prompt} if name in ("messages", "input", "contents") else {}

        helper = SimpleNamespace(of=stand_ins.by_name, first=first, optional=optional)
        helper.assume = lambda: stand_ins.assumed.add("options")
        setattr(builtins, shortcut.HELPER, helper)

    def forget(self, variables: Mapping[str, str]) -> None:
        """Makes the next import start as a new process would, with these variables added."""
        for name, module in list(sys.modules.items()):
            own = vars(module) if isinstance(module, ModuleType) else {}
            place = own.get("__file__") or next(iter(getattr(own.get("__path__"), "_path", ())), "")
            if str(place).startswith(str(self.root)) and not is_installed(place):
                del sys.modules[name]
        os.environ.clear()
        os.environ.update({**variables, **self._variables})
        os.chdir(self.root)
        sys.path[:] = self._path

    def load(self, where: Mapping[str, Any], *, again: bool = False) -> ModuleType:
        file, name = self.root / where["file"], where["module"]
        paths = [os.path.normpath(self.root / each) for each in where["paths"]]
        # The folder above the project comes last, as what lies there must shadow no package.
        own = [each for each in paths if each.startswith(str(self.root))]
        sys.path[:] = dict.fromkeys([*own, *sys.path, *paths])
        sys.argv[:] = [str(file)]
        if where.get("is_main"):
            return self._execute("__main__", file, name.rpartition(".")[0])
        if again:
            sys.modules.pop(name, None)
        if "." not in file.stem:
            module = importlib.import_module(name)
            if getattr(module, "__file__", None) == str(file):
                return module
        # Its name is no module's, as with `v1.2.py`, or another package has that name too.
        private = f"user_{abs(hash(file))}"
        return (not again and sys.modules.get(private)) or self._execute(private, file, "")

    def _execute(self, name: str, file: Path, package: str) -> ModuleType:
        spec = spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = module_from_spec(spec)
        module.__package__ = package
        try:
            spec.loader.exec_module(module)
        except BaseException:
            sys.modules[name] = ModuleType(name) if name == "__main__" else None  # type: ignore[assignment]
            raise
        return module

    def _code(self, loader: Any, name: str) -> CodeType | None:
        file = str(loader.path)
        if not (self.shortcut and file.startswith(str(self.root))) or is_installed(file):
            return self._read_code(loader, name)
        line, start = (at if self.root / own == Path(file) else None for own, at in self.shortcut)
        tree = shortcut.with_a_shortcut(ast.parse(Path(file).read_bytes()), line, start)
        return compile(tree, file, "exec", dont_inherit=True)
