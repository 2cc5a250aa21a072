"""`arena adapter new`: a folder that already runs."""

import json
import re
from pathlib import Path
from string import Template

from arena.errors import bad_input
from arena.load.adapters import load_adapters
from arena.load.text import read_text

_TEMPLATES = Path(__file__).parent / "templates"


def scaffold(name: str, package: str | None = None, runtime: str = "python") -> Path:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        fix = "use lower-case letters, digits and underscores, and start with a letter."
        raise bad_input(f'"{name}" cannot name an adapter', fix)
    files = _FILES[runtime](name, package or "openai")
    folder = Path("adapters") / name
    adapters = load_adapters()
    taken = {*adapters, *(entry for adapter in adapters.values() for entry in adapter.declares)}
    if folder.exists() or taken & {name, f"{name}_typed"}:
        raise bad_input(f'the name "{name}" is taken', "choose another. Nothing was changed.")
    try:
        folder.mkdir(parents=True)
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
    except OSError as error:
        fix = "run this in a folder that you can write to."
        raise bad_input(f"cannot be written: {error.strerror}", fix, file=folder) from None
    return folder


def _python_files(name: str, package: str) -> dict[str, str]:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?", package):
        fix = "write it as pip install takes it. For a package on npm, add --runtime node."
        raise bad_input(f'"{package}" is not a package\'s name', fix)
    return {
        "adapter.toml": _manifest("adapter.toml.txt", name, package.split("[")[0]),
        "adapter.py": read_text(_TEMPLATES / "adapter.py.txt"),
        "requirements.in": "\n".join(dict.fromkeys([package, "openai", "pydantic"])) + "\n",
    }


def _node_files(name: str, package: str) -> dict[str, str]:
    if not re.fullmatch(r"(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", package):
        fix = "write its name on npm, with no version."
        raise bad_input(f'"{package}" is not a package\'s name', fix)
    dependencies = dict.fromkeys(sorted({package, "openai", "tsx", "zod"}), "*")
    listed = {"name": name, "private": True, "type": "module", "dependencies": dependencies}
    return {
        "adapter.toml": _manifest("node.adapter.toml.txt", name, package),
        "adapter.ts": read_text(_TEMPLATES / "adapter.ts.txt"),
        "package.json": json.dumps(listed, indent=2) + "\n",
    }


def _manifest(template: str, name: str, package: str) -> str:
    return Template(read_text(_TEMPLATES / template)).substitute(name=name, package=package)


_FILES = {"python": _python_files, "node": _node_files}  # by runtime
