"""How a project's own calls are measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.model import Json, LoggedReply


@dataclass(frozen=True)
class Method:
    """All of a check's options that can change what it finds of the project's own calls."""

    command: Sequence[str] = ()
    examples: Sequence[Json] = ()
    limit: int = 6  # bad replies for each output
    seconds: float = 60  # for each step
    unconfined: bool = False
    provider: str = ""  # to judge the calls at as well, as if they had moved there
    model: str = ""  # of that provider
    replies: Sequence[LoggedReply] = ()  # from production
