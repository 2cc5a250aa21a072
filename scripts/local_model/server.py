"""llama.cpp's server with a small chat model, both fetched on first use."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from uv import find_uv_bin

from arena import cache
from arena.errors import bad_input

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "SmolLM2-135M-Instruct-Q8_0"
START_SECONDS = 120

_HERE = Path(__file__).parent
_INSTALLERS = ("micromamba", "mamba", "conda")


def can_be_set_up() -> bool:
    return any(map(shutil.which, ("llama-server", *_INSTALLERS)))


@contextmanager
def serving(port: int = 0, threads: int = 1) -> Iterator[str]:
    """Yields the base URL."""
    folder = cache.root() / "local-model"
    folder.mkdir(parents=True, exist_ok=True)
    command = [program(folder), "--model", _weights(folder), "--alias", MODEL]
    port = _free(port)
    command += ["--host", "127.0.0.1", "--port", port, "--threads", threads, "--parallel", 1]
    command += ["--ctx-size", 8192, "--jinja", "--chat-template-file", _HERE / "chat.jinja"]
    command += ["--cache-ram", 256]
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_ready(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise bad_input("the server did not start", "read its log.", file=log.name)
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def program(folder: Path) -> str:
    own = folder / "llama"
    if found := shutil.which("llama-server", path=own / "bin") or shutil.which("llama-server"):
        return found
    installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
    if installer is None:
        fix = "put llama.cpp's llama-server on PATH, or install micromamba, which will fetch it."
        raise bad_input("llama.cpp is missing", fix)
    channel = ["--override-channels", "--channel", "conda-forge"]
    _step(
        "Installing llama.cpp", installer, "create", "-qy", "-p", own, *channel, "llama.cpp=*=cpu*"
    )
    return str(own / "bin" / "llama-server")


def _weights(folder: Path) -> Path:
    file = folder / f"{MODEL}.gguf"
    if not file.exists():
        script = [find_uv_bin(), "run", "--quiet", "--script", _HERE / "convert.py"]
        _step(f"Downloading {REPOSITORY} (270 MB)", *script, REPOSITORY, file)
        shutil.rmtree(folder / "hub")
    return file


def _step(title: str, *command: object) -> None:
    print(f"{title}, once.", file=sys.stderr)
    if subprocess.run(list(map(str, command)), stdout=sys.stderr).returncode:
        raise bad_input(f"{title} failed", "see the message above, and run this again.")


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError):
        raise bad_input(f"port {port} cannot be used", "choose another with --port.") from None


def _is_ready(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        with suppress(OSError, HTTPException):
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        return False
    finally:
        connection.close()
