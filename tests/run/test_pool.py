"""When an adapter gets a second worker."""

from collections import deque

import pytest

from arena.load.adapters import load_adapters
from arena.run.pool import _Queue
from arena.runtimes.environment import Environment


@pytest.mark.parametrize(
    ("first", "later", "is_wanted"),
    [(0.1, [0.1] * 12, True), (2, [0.1] * 12, False), (0.1, [0.01] * 12, False), (0.1, [1], False)],
    ids=["slow trials", "slow imports", "quick trials", "too few to tell"],
)
def test_a_second_worker_must_earn_its_start_back(first, later, is_wanted):
    waiting, environment = deque([None] * 80), Environment("python", "python 3")
    queue = _Queue(load_adapters()["raw"], waiting, environment, workers=1, start_seconds=1)
    for dialect in ("openai-chat", "anthropic", "gemini"):
        queue.note_time(dialect, first)
    for seconds in later:
        queue.note_time("gemini", seconds)
    assert queue.wants_a_worker == is_wanted
