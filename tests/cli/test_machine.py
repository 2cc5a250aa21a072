"""Streams that are closed or full, a cache that cannot be written, and odd folder names."""

import errno
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from arena.run.engine import run
from arena.run.options import RunOptions
from arena.testing import LocalProvider

ARENA = shlex.join([sys.executable, "-m", "arena"])
REQUEST = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Go."}]}).encode()
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full here")


def ask(base_url):
    with build_opener(ProxyHandler({})).open(f"{base_url}/chat/completions", REQUEST) as reply:
        return reply.status


def unread_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    return os.fdopen(writing, "wb")


@needs_dev_full
@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [
        (">&-", 0, ""),
        ("", 0, ""),
        (">/dev/full", 3, "error: the output could not be written: No space left on device\n"),
        (">/dev/full 2>&1", 3, ""),
    ],
)
def test_a_closed_or_full_stdout_is_no_traceback(redirection, status, message):
    with unread_pipe() as pipe:
        command = f"{ARENA} list {redirection}"
        done = subprocess.run(command, shell=True, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (status, message)


@needs_dev_full
@pytest.mark.parametrize("stdout", [unread_pipe, lambda: Path("/dev/full").open("wb")])  # noqa: SIM115
def test_serve_answers_whatever_becomes_of_its_log(stdout):
    command = [*shlex.split(ARENA), "serve", "--reply", "hello"]
    with stdout() as log, subprocess.Popen(command, stdout=log, stderr=subprocess.PIPE) as server:
        try:
            exported = next(line for line in server.stderr if b"OPENAI_BASE_URL" in line)
            assert [ask(exported.decode().partition("=")[2].strip()) for _ in range(3)] == [200] * 3
        finally:
            server.send_signal(signal.SIGINT)
        assert b"Traceback" not in server.stderr.read()


def test_a_provider_without_a_log_keeps_nothing():
    heard = []
    with LocalProvider("hello", keeps_log=False, on_exchange=heard.append) as provider:
        assert ask(provider.base_url()) == 200
    assert (len(heard), provider.exchanges, provider.requests) == (1, [], [])


def test_a_cache_that_is_built_need_not_be_writable(tmp_path, write, monkeypatch):
    def options(out):
        return RunOptions.from_flags(entries=["vanilla_typed"], out=tmp_path / out)

    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    def arena(name):
        schema = f"schema = {{ type = 'object', properties.{name}.type = 'string' }}\n"
        case = "[[cases]]\nid = 'c'\nreplies = ['{}']\n"
        return write(f"{name}.toml", f"id = 'a'\nkind = 'answer'\nprompt = 'Go.'\n{schema}{case}")

    run([arena("first")], options("before"))
    # File modes would not stop root, so each way of writing to the cache is refused instead.
    monkeypatch.setattr("os.utime", refuse)
    monkeypatch.setattr("arena.runtimes.environment._locked", refuse)
    monkeypatch.setattr("arena.runtimes.python.classes.write_atomically", refuse)
    (row,) = run([arena("a_class_that_is_never_cached")], options("after")).rows()
    assert row["outcome"] in ("passed_through", "repaired"), row["reason"]


def test_a_printed_command_runs_as_it_stands(cli, tmp_path):
    said = cli("run", "--entry", "raw", "--case", "valid", "--out", "my run's $HOME").stderr
    command = next(line for line in said.splitlines() if "--brief" in line).partition("arena")[2]
    done = subprocess.run(ARENA + command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert "schema_violation" in done.stdout, done.stderr
