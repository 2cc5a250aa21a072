import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from arena.processes.confinement import why_unconfined
from tests.paths import FIXTURES

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

needs_confinement = pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")
needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")

# No framework and no download: one request, over plain HTTP.
POST = """
import json
from urllib.request import Request, urlopen

def post(task, *history, **more):
    said = [task.instructions, *history, task.prompt]
    messages = [{"role": "user", "content": text} for text in said]
    body = json.dumps({"model": task.endpoint.model, "messages": messages, **more}).encode()
    with urlopen(Request(f"{task.endpoint.base_url}/chat/completions", body)) as response:
        return json.load(response)["choices"][0]["message"]["content"]
"""


def rows(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


def npm_install(folder, *packages):
    quietly = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    npm = shutil.which("npm")
    subprocess.run([npm, "install", "--prefix", folder, *quietly, *packages], check=True)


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
    shutil.copytree(FIXTURES / "project", tmp_path, dirs_exist_ok=True)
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


@pytest.fixture
def adapter(write):
    """Writes adapters/NAME, whose one entry calls `ask` from `code`."""

    def make(name, code, entry="", top='tools = "none"'):
        write(f"adapters/{name}/adapter.py", POST + code)
        manifest = f'{top}\n[entries.{name}]\ncall = "ask"\n{entry}\n'
        return write(f"adapters/{name}/adapter.toml", manifest)

    return make


@pytest.fixture(scope="session")
def hosts_python(tmp_path_factory):
    """The Python of a new environment that has the hosted providers' own SDKs."""
    folder = tmp_path_factory.mktemp("hosts")
    packages = ["groq", "mistralai", "cerebras-cloud-sdk", "fireworks-ai", "together", "cohere"]
    packages += ["azure-ai-projects>=2", "pydantic-ai-slim[openrouter]"]
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *packages], check=True)
    return shutil.which("python", path=folder / ("Scripts" if sys.platform == "win32" else "bin"))
