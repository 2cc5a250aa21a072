"""When an adapter gets a second worker."""

from collections import deque

import pytest

from arena.load.adapters import load_adapters
from arena.run.pool import _Queue
from arena.runtimes.environment import Environment


@pytest.mark.parametrize(
    ("seconds", "is_wanted"),
    [([0.2] * 15, True), ([2.0] * 4 + [0.02] * 11, False), ([0.2] * 3, False)],
    ids=["slow trials", "an import for each dialect", "too few to tell"],
)
def test_a_second_worker_must_earn_its_start_back(seconds, is_wanted):
    waiting, environment = deque([None] * 80), Environment("python", "python 3")
    queue = _Queue(load_adapters()["raw"], waiting, environment, workers=1, start_seconds=2)
    queue.latest_seconds.extend(seconds)
    assert queue.wants_a_worker == is_wanted
