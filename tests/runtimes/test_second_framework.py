"""A second framework on Node is one folder, which every command then uses."""

import json
import shutil
from pathlib import Path

import pytest

from arena.load.adapters import load_adapters
from arena.runtimes import prepare_and_wait
from arena.store.reader import Run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")]

ENTRY = "mine_typed"
TICKET = """\
import {{ z }} from "{zod}";
export const Ticket = z.object({{ code: z.string().refine((code) => code.startsWith("T-")) }});
"""


@pytest.fixture(autouse=True)
def folder(cli, tmp_path):
    cli("adapter", "new", "mine", "--runtime", "node")
    return tmp_path / "adapters/mine"


def check(cli, write, zod="zod"):
    folder = write("ticket.ts", TICKET.format(zod=zod)).parent
    flags = ("--dialect", "openai-chat", "--limit", 1, "--reply", json.dumps({"code": "X"}))
    cli("check", "ticket.ts", *flags, "--out", "run")
    return Run(folder / "run")


def test_it_conforms_as_it_is_written(cli):
    assert cli("adapter", "test", "mine").stdout.count("passes") == 2


def test_it_is_listed_and_run(cli, tmp_path):
    assert ENTRY in cli("list").stdout
    cli("run", "--entry", ENTRY, "--case", "valid", "--case", "enum_always", "--out", "run")
    run = Run(tmp_path / "run")
    outcomes = {row["case"]: row["outcome"] for row in run.rows()}
    assert outcomes == {"valid": "passed_through", "enum_always": "raised"}
    assert run.version(ENTRY).startswith("openai ")


@pytest.mark.parametrize("zod", ["zod", "zod/v3"])
def test_it_is_handed_the_users_zod_object(cli, write, folder, zod):
    listed = folder / "package.json"  # openai 7 refuses a refinement of Zod 3
    listed.write_text(listed.read_text().replace('"openai": "*"', '"openai": "6"'))
    run = check(cli, write, zod)
    rows = {row["case"]: row for row in run.answer_rows() if row["entry"] == ENTRY}
    assert rows["reply_1_always"]["outcome"] == "raised"  # which only the refinement can cause
    # The project has no framework, and the other bundled ones are `only_if_installed`.
    assert {entry.adapter for entry in run.entries.values()} == {"mine", "vercel_ai"}


def test_a_project_that_has_it_meets_no_other_framework(cli, write, folder, tmp_path):
    installed = prepare_and_wait(load_adapters([folder])["mine"]).folder
    (tmp_path / "node_modules").symlink_to(Path(installed, "node_modules"))
    assert {entry.adapter for entry in check(cli, write).entries.values()} == {
        "mine",
        "openai_node",
    }
