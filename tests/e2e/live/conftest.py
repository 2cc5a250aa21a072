import os
from contextlib import ExitStack

import pytest

from arena.providers import LIVE
from tests.e2e.live.endpoint import Endpoint

LANDMARK = """
id = "landmark"
kind = "answer"
prompt = "Describe the Eiffel Tower."
entries = ["raw"]

[schema]
type = "object"
properties = { name = { type = "string" }, year = { type = "integer" } }
required = ["name", "year"]
additionalProperties = false

[[cases]]
id = "tower"
replies = ['{"name": "scripted"}']
"""


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """So that no test can reach a real provider, or send a real key."""
    names = {name for each in LIVE.values() for name in each.keys} | {"OPENAI_BASE_URL"}
    for name in names & os.environ.keys():
        monkeypatch.delenv(name)


@pytest.fixture
def endpoint():
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(Endpoint(answer))


@pytest.fixture
def landmark(write):
    return write("landmark/arena.toml", LANDMARK)


@pytest.fixture
def live(tmp_path, monkeypatch):
    """Runs an arena against an endpoint, in this process and with short back-offs."""
    from arena.run.engine import run
    from arena.run.options import RunOptions

    monkeypatch.setattr("arena.server.upstream.FIRST_BACKOFF_SECONDS", 0.005)

    def go(arena, server, out="run", **options):
        options = {"models": ["m"], "base_url": server.url, "out": tmp_path / out} | options
        return run([arena], RunOptions.from_flags(**options))

    return go
