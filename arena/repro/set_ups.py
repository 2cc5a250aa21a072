"""An entry's call as a user would write it for the real provider, from its adapter's set_ups.md."""

import re
from collections.abc import Mapping

from arena.cache import SET_UPS
from arena.escaping import for_shell
from arena.load.text import read_text
from arena.model import Adapter
from arena.repro import names, zod
from arena.repro.requirements import PACKAGES

# By runtime: what starts a comment, the installer, and what finds a snippet's imports.
_INSTALLING = {"python": ("#", "pip", names.imported), "node": ("//", "npm", zod.packages)}
_SECTION = re.compile(r"^## +(\S+)\n+```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def set_up(adapter: Adapter, entry: str, dialect: str, versions: Mapping[str, str]) -> str | None:
    """The entry's snippet under the command that installs its packages, or None if it has none."""
    code = snippets(adapter).get(entry)
    if code is None:
        return None
    comment, installer, imported_by = _INSTALLING[adapter.runtime]
    packages = PACKAGES[adapter.runtime](adapter, versions, [dialect]).direct(imported_by(code))
    return f"{comment} {for_shell(installer, 'install', *packages)}\n{code}"


def snippets(adapter: Adapter) -> dict[str, str]:
    """The code under each heading of the adapter's set_ups.md, by the entry that it names."""
    file = adapter.folder / SET_UPS
    return dict(_SECTION.findall(read_text(file))) if file.is_file() else {}
