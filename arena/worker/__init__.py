"""All that an adapter imports. It runs in the framework's environment, on the standard library."""

from arena.worker.references import written_out
from arena.worker.task import Endpoint, Task, Tool, UnknownDialectError, last, wait
from arena.worker.user_tools import InexpressibleError

__all__ = [
    "Endpoint",
    "InexpressibleError",
    "Task",
    "Tool",
    "UnknownDialectError",
    "last",
    "wait",
    "written_out",
]

STACK_HEADER = "x-arena-stack"  # the project's files and lines that a request came through
AUDIT_VARIABLE = "ARENA_AUDITED_TESTS"  # is set for a pytest that an audit has started
AUDIT_MARK = "arena-audit:"  # comes before each answer of that pytest
