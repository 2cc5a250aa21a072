"""Each host's own SDK reads our replies: text and a tool call, plain and streamed."""

import json
import os
import subprocess

import pytest

from arena.server.guard import stand_in_keys
from arena.testing import LocalProvider
from tests.paths import FIXTURES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "provider", ["groq", "mistral", "openrouter", "cerebras", "fireworks", "together"]
)
def test_it_finds_the_provider_by_its_variable_and_reads_each_reply(hosts_python, provider):
    with LocalProvider("Good day.", "Good day.", {"n": 1234}) as local:
        command = [hosts_python, FIXTURES / "programs/hosted.py", provider]
        variables = os.environ | stand_in_keys() | local.environment
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == ["Good day.", "Good day.", '{"n": 1234}', '{"n": 1234}']
    assert {each.provider for each in local.exchanges} == {provider}
    assert [bool(each.tools) for each in local.requests[:4]] == [False, False, True, True]
