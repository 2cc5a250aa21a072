"""Reads each kind of arena's own keys into cases."""

from collections.abc import Sequence
from typing import Protocol

from arena.load.folder import ArenaFolder
from arena.model import Case, Json


class CaseReader(Protocol):
    def cases(self, table: Json, folder: ArenaFolder) -> Sequence[Case]: ...


def kinds() -> dict[str, CaseReader]:
    """Late, since `arena list` reads no case."""
    from arena.load.kinds import answer, tool_call, wire

    return {"answer": answer, "wire": wire, "tool_call": tool_call}
