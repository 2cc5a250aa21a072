"""Code that is named loads as it does at home, and can harm nothing there."""

import json
import shutil
import socket
import sqlite3
import venv
from contextlib import closing

import pytest

from arena.errors import InputError
from arena.processes import sandbox
from arena.project.layout import find_project
from arena.project.sources import Sources
from arena.store.reader import Run
from tests.conftest import needs_confinement

pytestmark = needs_confinement

HEAD = """\
import contextlib, logging.config, os, socket, sqlite3, subprocess
from pathlib import Path
from pydantic import BaseModel, Field, field_validator
HERE = Path(__file__).parent
MOST = 9
"""
PARCEL = """
class Parcel(BaseModel):
    grams: int = Field(le=MOST)
"""
LOGS = "logging.basicConfig(filename=HERE / 'post.log')\n"
VALIDATOR_LOGS = """
    @field_validator("grams")
    def noted(cls, grams):
        (HERE / "post.log").open("a").close()
        return grams
"""


@pytest.fixture
def post(write, tmp_path, monkeypatch):
    """A project, one folder down."""
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(write("post/requirements.txt", "").parent)
    return tmp_path / "post"


def read(source="parcels.py:Parcel"):
    with Sources(find_project(), use_cache=True) as reader:
        return reader.read(source)[0]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def checked(cli, folder, source, entry):
    """The outcomes of a check, which must have found no error."""
    options = ("--entry", entry, "--dialect", "openai-chat", "--limit", 2, "--no-cache")
    cli("check", source, *options, "--fail-on", "error", "--out", "../run", cwd=folder)
    return set(Run(folder.parent / "run").outcomes)


@pytest.mark.parametrize(
    "writes",
    [
        LOGS,
        "open('post.log', 'a')",
        "os.mkdir('uploads')",
        "sqlite3.connect(HERE / 'post.db').execute('create table t (n)')",
        "logging.config.dictConfig(dict(version=1, handlers={'h': {"
        "'class': 'logging.FileHandler', 'filename': 'post.log'}}))",
    ],
)
def test_code_that_writes_beside_itself_loads(post, write, writes):
    write("post/post.log", "a long history\n" * 100_000)
    with closing(sqlite3.connect(post / "post.db")) as database:
        database.execute("create table old as select zeroblob(2000000)")
    write("post/parcels.py", f"{HEAD}{writes}\n{PARCEL}")
    before = contents(post)
    assert read().locate("/properties/grams").file == "parcels.py"
    assert contents(post) == before and not (post / "uploads").exists()


def test_a_copy_reads_what_lies_around_the_project_and_is_never_stale(post, write):
    reads = "with contextlib.suppress(OSError): MOST = int((HERE / '../most.txt').read_text())\n"
    write("post/parcels.py", HEAD + LOGS + reads + PARCEL)
    assert read().schema["properties"]["grams"]["maximum"] == 9
    write("most.txt", "4")
    assert read().schema["properties"]["grams"]["maximum"] == 4


def test_a_project_that_is_installed_as_editable_loads_from_the_copy(post, write):
    venv.create(post / ".venv")
    (next(post.glob(".venv/lib/*/site-packages")) / "post.pth").write_text(str(post / "src"))
    write("post/src/mail/__init__.py", HEAD + LOGS)
    write("post/src/mail/parcels.py", f"from mail import *\n{PARCEL}")
    assert read("mail.parcels:Parcel").file == "src/mail/parcels.py"


def test_an_import_that_needs_more_says_what_it_may_do(post, write, tmp_path):
    write("post/parcels.py", f"{HEAD}open({str(tmp_path / 'elsewhere')!r}, 'w')\n{PARCEL}")
    with pytest.raises(InputError, match=r"(?s)parcels.py, line 6.*only in a copy of the project"):
        read()


def test_a_failed_import_shows_no_secret_of_a_dotenv_file(post, write):
    write("post/.env", "CARRIER_TOKEN=tok-4f9a77c1e2")
    write("post/parcels.py", "raise ValueError(open('.env').read())")
    with pytest.raises(InputError, match=r"CARRIER_TOKEN=\*\*\*\n"):
        read()


def test_where_the_system_cannot_confine_it_an_import_still_runs(post, write, monkeypatch):
    monkeypatch.setattr(sandbox, "why_unconfined", lambda: "no Landlock")
    write("post/parcels.py", HEAD + LOGS + PARCEL)
    assert read().schema["required"] == ["grams"] and (post / "post.log").exists()


@pytest.mark.parametrize(("top", "body"), [("", ""), (LOGS, ""), ("", VALIDATOR_LOGS)])
def test_no_import_of_a_check_deletes_or_connects(cli, write, top, body):
    kept = write("post/kept.txt", "mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        harm = (
            f"with contextlib.suppress(OSError): os.remove({str(kept)!r})\n"
            f"subprocess.run(['rm', {str(kept)!r}])\n"
            f"with contextlib.suppress(OSError): socket.create_connection({server.getsockname()})\n"
        )
        write("post/parcels.py", HEAD + harm + top + PARCEL + body)
        before = contents(kept.parent)
        outcomes = checked(cli, kept.parent, "parcels.py:Parcel", "vanilla_typed")
        with pytest.raises(BlockingIOError):
            server.accept()
    assert contents(kept.parent) == before
    assert "passed_through" in outcomes and not outcomes & {"error", "unsupported"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_a_zod_module_writes_its_log_and_deletes_nothing(cli, write):
    kept = write("post/kept.txt", "mine")
    write(
        "post/parcels.ts",
        'import { appendFileSync, rmSync } from "node:fs";\nimport { z } from "zod";\n'
        f"try {{ rmSync({json.dumps(str(kept))}); }} catch {{}}\n"
        'appendFileSync(`${__dirname}/post.log`, "loaded");\n'
        "export const Parcel = z.object({ grams: z.int().max(9) });\n",
    )
    before = contents(kept.parent)
    outcomes = checked(cli, kept.parent, "parcels.ts", "vercel_ai_typed")
    assert contents(kept.parent) == before
    assert "passed_through" in outcomes and not outcomes & {"error", "unsupported"}
