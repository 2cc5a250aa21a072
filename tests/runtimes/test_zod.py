import json
import os
import shutil
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.load.adapters import load_adapters
from arena.project.sources import Sources, project_for
from arena.runtimes import RUNTIMES, prepare_and_wait
from arena.runtimes.node import describe
from arena.store.reader import Run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")]

BOOKING = """\
import { z } from "zod";
import { Guest } from "./guest";

console.log("loaded");
export const Room = z.enum(["single", "double"]);
export const Booking = z.object({
  code: z.string().refine((code) => code.startsWith("BK-")),
  day: z.iso.date().transform((text) => new Date(text)),
  guest: Guest,
});
"""
GUEST = """\
import { z } from "zod";
export const Guest = z.object({
  email: z.email(),
  wishes: z.record(z.string(), z.string()),
});
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "booking.ts").write_text(BOOKING)
    (tmp_path / "guest.ts").write_text(GUEST)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def read(source, seconds=60):
    with Sources(project_for([source], None), seconds=seconds) as sources:
        return sources.read(source)


def check(cli, project, *options, exits=0):
    shutil.rmtree(project / "run", ignore_errors=True)
    cli("check", *options, "--limit", 3, "--out", "run", "-o", "found.json", exits=exits)
    return Run(project / "run"), json.loads((project / "found.json").read_text())["findings"]


def test_each_field_has_its_line_and_each_refinement_its_constants(project):
    (booking,) = read("booking.ts")
    assert booking.origins("/properties/day") == ("booking.ts", 8)
    assert booking.origins("/properties/guest/properties/email") == ("guest.ts", 3)
    assert booking.code.constants == ["BK-"]


def test_a_schema_that_may_read_a_file_is_never_cached(project):
    assert read("guest.ts")[0].code.spec.cache_key
    (project / "guest.ts").write_text(f'import {{ readFileSync }} from "node:fs";\n{GUEST}')
    assert not read("booking.ts")[0].code.spec.cache_key


def test_the_framework_gets_the_very_object(cli, project):
    bad = {"code": "X", "day": "2024-05-11", "guest": {"email": "a@example.com", "wishes": {}}}
    dialects = ("--dialect", "openai-chat", "--dialect", "anthropic")
    run, findings = check(cli, project, "booking.ts", *dialects, "--reply", json.dumps(bad))
    assert [(each.name, each.language) for each in run.subjects] == [("Booking", "zod")]
    errors = [each for each in findings if each["level"] == "error"]
    assert {(e["kind"], e["field"], e["file"], e["line"]) for e in errors} == {
        ("rejected", "guest.wishes", "guest.ts", 4)
    }
    assert all("z.record" in each["fix"] for each in errors)
    rows = {row["case"]: row for row in run.answer_rows() if row["dialect"] == "anthropic"}
    assert rows["reply_1_always"]["outcome"] == "raised"  # the refinement ran
    valid = [row for case, row in rows.items() if case.startswith("valid")]
    assert valid and all(row["value"]["day"].endswith("T00:00:00.000Z") for row in valid)
    assert not any("allOf" in run.evidence(row).exchanges[0].request for row in run.wire_rows())


def test_the_projects_own_packages_are_used(cli, project):
    """A copy of the pinned SDK stands for the project's, with a mark in its requests."""
    pinned = Path(prepare_and_wait(load_adapters()["vercel_ai"]).folder, "node_modules")
    own = project / "node_modules"
    own.mkdir()
    for package in pinned.iterdir():
        if package.name != "ai":
            (own / package.name).symlink_to(package)
    shutil.copytree(pinned / "ai", own / "ai")
    manifest = json.loads((own / "ai/package.json").read_text())
    (own / "ai/package.json").write_text(json.dumps(manifest | {"version": "99.0.0"}))
    with (own / "ai/dist/index.mjs").open("a") as old, (own / "ai/dist/index.js").open("a") as new:
        for file in (old, new):
            file.write('\n;{ const f = fetch; fetch = (...a) => (console.warn("own"), f(...a)); }')
    for env, is_own in (("project", True), ("pinned", False)):
        run, _ = check(cli, project, "booking.ts:Booking", "--dialect", "gemini", "--env", env)
        assert (run.version("vercel_ai_typed") == "ai 99.0.0") == is_own
        warnings = run.evidence(next(iter(run.wire_rows()))).warnings
        assert ("WARNING console: own" in warnings) == is_own


def test_a_release_that_the_adapter_cannot_drive_is_no_pass(cli, project, write):
    write("node_modules/ai/package.json", '{"version": "5.0.9"}')
    write("room.ts", 'import { z } from "zod";\nexport const Room = z.object({ n: z.number() });')
    command = ("check", "room.ts", "--dialect", "gemini", "--limit", 1, "--fail-on", "error")
    assert "has ai 5.0.9" in " ".join(cli(*command, exits=3).stdout.split())
    cli(*command, "--env", "pinned")


def test_a_framework_that_the_file_imports_and_the_project_lacks_is_lent(cli, project, write):
    write("tools.ts", f'import {{ tool }} from "ai";\n{GUEST}\ntool({{ inputSchema: Guest }});')
    run, _ = check(cli, project, "tools.ts:Guest", "--dialect", "anthropic")
    assert all(run.evidence(row).users_class for row in run.wire_rows()) and run.outcomes


def test_a_change_to_an_imported_file_is_a_change(project):
    before = read("booking.ts:Booking")[0].code.spec.digest
    (project / "guest.ts").write_text(GUEST.replace("email()", "email().refine(() => false)"))
    assert read("booking.ts:Booking")[0].code.spec.digest != before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cjs", 'const { z } = require("zod"); exports.A = z.object({ n: z.number() });'),
        ("a.mjs", 'import * as z from "zod/mini"; export const A = z.object({ n: z.number() });'),
        ("a.mts", 'import { z } from "zod/v3"; export const A = z.object({ n: z.number() });'),
    ],
)
def test_other_kinds_of_module_and_of_zod(project, name, text):
    (project / name).write_text(text)
    (named,) = read(f"{name}:A")
    assert named.schema["properties"] == {"n": {"type": "number"}}
    assert named.schema.get("additionalProperties", True) is True  # other members are stripped


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("export const A = z.object({", "bad.ts:1: "),
        ('import "left-pad";', 'Could not resolve "left-pad"'),
        ('throw new Error("no database");', "no database"),
        ("process.exit(4);", "ended the process, with status 4"),
        ("while (true) {}", "did not finish in 10 s"),
        ("export const A = 1;", "exports no Zod schema"),
        (GUEST, 'exports no Zod schema called "A"'),
    ],
)
def test_a_file_that_cannot_be_read(project, text, words):
    (project / "bad.ts").write_text(text)
    with pytest.raises(InputError) as raised:
        read("bad.ts:A", seconds=10)
    assert words in str(raised.value)


def test_without_node(cli, project):
    done = cli("lint", "booking.ts", exits=2, env=os.environ | {"PATH": str(project)})
    assert "needs Node.js" in done.stderr and "Traceback" not in done.stderr


def test_a_named_schema_goes_through_the_framework_that_the_project_lists(project, write):
    write("package.json", json.dumps({"dependencies": {"@langchain/core": "^1", "zod": "^4"}}))
    write("node_modules/openai/package.json", "{}")  # which another package has brought
    spec = read("guest.ts")[0].code.spec
    entries = RUNTIMES["node"].entries_for(spec, list(load_adapters().values()))
    assert entries and all(each.startswith("langchain_js") for each in entries)


def test_a_manifest_that_is_not_json_is_named_and_installs_no_framework(project, monkeypatch):
    (project / "package.json").write_text("{not json")
    monkeypatch.setattr(describe, "_prepared", lambda adapter, _: pytest.fail(adapter.id))
    with pytest.raises(InputError, match=r"package\.json:1"):
        read("guest.ts")
