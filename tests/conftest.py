import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from arena.run.confinement import why_unconfined

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

needs_confinement = pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder, and checks its exit status."""

    def run(*arguments, exits=0, cwd=tmp_path, **options):
        command = [sys.executable, "-m", "arena", *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == exits, done.stdout + done.stderr
        assert exits != 2 or "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a file below the test's folder, and returns its path."""

    def write(name, content) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def project(tmp_path):
    """The test's folder as a user's project, with the `landmark` arena and the `probe` adapter."""
    shutil.copytree(Path(__file__).parent / "project", tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def mishaps(project, write):
    """Writes the arena `mishaps`, with a case for each prompt. The probe acts on the prompt."""

    def arena(*prompts):
        head = 'id = "mishaps"\nkind = "answer"\nschema = {}\nentries = ["probe"]\n'
        cases = (
            f"[[cases]]\nid = 'c{n}'\nprompt = '{prompt}'\nreplies = ['{{\"n\": {n}}}']\n"
            for n, prompt in enumerate(prompts)
        )
        return write("arenas/mishaps/arena.toml", head + "".join(cases))

    return arena
