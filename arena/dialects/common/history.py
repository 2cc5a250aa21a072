"""Pairs tool calls with their results, for the dialects that want the two side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from arena.dialects.neutral import Message


@dataclass
class ToolRound:
    """The ids of one turn's calls, and of the results that come straight after it."""

    calls: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    @property
    def unanswered(self) -> str:
        return ", ".join(call for call in self.calls if call not in self.results)

    @property
    def unasked(self) -> list[str]:
        return [result for result in self.results if result not in self.calls]


def rounds(messages: Iterable[Message], *, merge_turns: bool) -> Iterator[ToolRound]:
    """The rounds of calls and results. `merge_turns` joins assistant messages in a row."""
    current, previous = ToolRound(), ""
    for message in messages:
        if message.role == "tool":
            current.results.append(message.call_id)
        else:
            if not (merge_turns and message.role == previous == "assistant"):
                yield current
                current = ToolRound()
            current.calls += (call.id for call in message.calls)
        previous = message.role
    yield current
