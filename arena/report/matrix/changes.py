"""How a stored file of the matrix differs from what a run gives. The JSON names each cell."""

import difflib
import json

from arena.store.header import differences


def changes(name: str, stored: str, wanted: str) -> list[str]:
    if name.endswith(".json") and stored:
        found = differences(json.loads(stored)["entries"], json.loads(wanted)["entries"], "entries")
        if found:
            return found
    if not stored or name.endswith(".svg"):
        return ["it is out of date" if stored else "it is missing"]
    lines = difflib.unified_diff(stored.splitlines(), wanted.splitlines(), lineterm="", n=0)
    return [line for line in list(lines)[2:] if not line.startswith("@@")] or ["its last line"]
