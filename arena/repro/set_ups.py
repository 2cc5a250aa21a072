"""An entry's call as a user would write it for the real provider, from its adapter's set_ups.md."""

import re
from collections.abc import Mapping

from arena.escaping import for_shell
from arena.load.text import read_text
from arena.model import Adapter
from arena.repro import names, zod
from arena.repro.requirements import Packages

SET_UPS = "set_ups.md"
_SECTION = re.compile(r"^## +(\S+)\n+```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def set_up(adapter: Adapter, entry: str, dialect: str, versions: Mapping[str, str]) -> str | None:
    """The entry's snippet under the command that installs its packages, or None if it has none."""
    code = snippets(adapter).get(entry)
    if code is None:
        return None
    packages = Packages(adapter, versions, [dialect])
    if adapter.runtime == "node":
        return f"// {for_shell('npm', 'install', *packages.direct(zod.packages(code)))}\n{code}"
    return f"# {for_shell('pip', 'install', *packages.direct(names.imported(code)))}\n{code}"


def snippets(adapter: Adapter) -> dict[str, str]:
    """The code under each heading of the adapter's set_ups.md, by the entry that it names."""
    file = adapter.folder / SET_UPS
    return dict(_SECTION.findall(read_text(file))) if file.is_file() else {}
