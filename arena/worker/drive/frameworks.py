"""What the adapters know of their frameworks' objects, each in its `calls.py`."""

import fnmatch
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.worker.user_code import import_file
from arena.worker.user_tools import ApiNames


class Frameworks:
    """The adapters' hooks. `adapters` has each one's `folder` and its framework's `imports`."""

    def __init__(self, adapters: Mapping[str, Mapping[str, Any]], api: ApiNames) -> None:
        self.api = api
        self._adapters = adapters
        self._loaded: dict[tuple[str, str], ModuleType] = {}
        self._in_use: list[ModuleType] = []
        self._modules_seen = 0

    def hooks(self, name: str) -> list[Any]:
        """The function of this name from each framework that the project has imported."""
        if self._modules_seen != len(sys.modules):
            self._in_use = list(self._imported())
            self._modules_seen = len(sys.modules)
        return [getattr(each, name) for each in self._in_use if hasattr(each, name)]

    def _imported(self) -> Iterator[ModuleType]:
        tops = [name for name in list(sys.modules) if name.count(".") < 2]
        for adapter, table in self._adapters.items():
            is_imported = any(fnmatch.filter(tops, glob) for glob in table["imports"])
            if is_imported and Path(table["folder"], "calls.py").is_file():
                with suppress(ImportError):  # as where the project has a module of that name
                    yield self.load(adapter, "calls.py")

    def first(self, name: str, *arguments: Any) -> Any:
        """The first answer other than None that a hook of this name gives."""
        answers = (hook(*arguments) for hook in self.hooks(name))
        return next((answer for answer in answers if answer is not None), None)

    def load(self, adapter: str, file: str) -> ModuleType:
        if (adapter, file) not in self._loaded:
            path = Path(self._adapters[adapter]["folder"], file)
            sys.path.append(str(path.parent))  # for the modules beside it
            try:
                self._loaded[adapter, file] = import_file(f"arena_{adapter}_{path.stem}", path)
            finally:
                sys.path.remove(str(path.parent))
        return self._loaded[adapter, file]
