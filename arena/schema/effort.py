"""A limit on the work that one analysis may do. It counts, so it always stops at the same place."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from arena.model import Json
from arena.scoring.validation import UncheckableError

MAX_EFFORT = 150_000  # about one for each part of a schema or a value that a validator visits

_left: ContextVar[float] = ContextVar("effort_left", default=float("inf"))


@contextmanager
def limited(allowances: int = 1) -> Iterator[None]:
    """Has an allowance of its own, so a cached result never depends on who asked first."""
    before = _left.set(MAX_EFFORT * allowances)
    try:
        yield
    finally:
        _left.reset(before)


def spend(cost: int) -> None:
    _left.set(_left.get() - cost)
    if is_spent():
        raise UncheckableError("the schema is too large to search any further")


def is_spent() -> bool:
    return _left.get() < 0


def size(value: Json) -> int:
    return 1 + sum(map(size, _parts(value)))


def to_validate(value: Json, depth: int = 0) -> int:
    """A deep part costs more, since an error in it is passed up through every level."""
    return 1 + depth // 2 + sum(to_validate(part, depth + 1) for part in _parts(value))


def _parts(value: Json) -> Iterable[Json]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
