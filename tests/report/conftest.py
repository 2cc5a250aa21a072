"""Real runs that every test of a format shares."""

import json
import shutil
from contextlib import contextmanager

import pytest
import tomli_w

from arena.commands.check import check
from arena.commands.check_options import CheckOptions
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.store.reader import Run
from tests.paths import FIXTURES
from tests.report.hostile import HOSTILE
from tests.schema.test_rules import TEXT, record


def stored(folder, arenas, entries, **options):
    return run(arenas, RunOptions.from_flags(entries=entries, out=folder / "run", **options))


@pytest.fixture(scope="session")
def ordinary(tmp_path_factory):
    """An arena of each kind."""
    cases = ["valid", "missing_*", "fence_always", "optional.*", "enums.*", "vague*", "closed*"]
    return stored(
        tmp_path_factory.mktemp("ordinary"),
        ["schema_violation", "wire_fidelity", "tool_fidelity", "schema_evolution"],
        ["vanilla*", "raw"],
        cases=cases,
        providers=["mock", "mock-enforcing"],
        dialects=["openai-chat", "anthropic"],
        repeats=1,
    )


@pytest.fixture(scope="session")
def two_vendors(tmp_path_factory):
    entries = ["anthropic_sdk_typed", "vanilla_typed"]
    folder = tmp_path_factory.mktemp("two_vendors")
    return stored(folder, ["schema_violation"], entries, cases=["valid", "empty_always"])


def hostile_run(folder, first_reply):
    """Every text that a user, a model or a framework writes holds `HOSTILE`."""
    adapter = shutil.copytree(FIXTURES / "adapters/rewriter", folder / "rewriter")
    described = {"takes": "schema", "description": HOSTILE}
    entries = {
        "RENAMED": {"call": "trusting", **described},
        "picky": {"call": "picky", **described},
    }
    manifest = {"framework": HOSTILE, "tools": "none", "entries": entries}
    (adapter / "adapter.toml").write_text(tomli_w.dumps(manifest), encoding="utf-8")
    schema = {**record(**{HOSTILE: TEXT}), "description": HOSTILE}
    named = {"id": HOSTILE, "title": HOSTILE, "group": HOSTILE, "schema": schema}
    cases = {"answer": named | {"replies": [first_reply]}, "wire": named}
    for kind, case in cases.items():
        arena = {"id": kind, "kind": kind, "title": HOSTILE, "description": HOSTILE}
        arena |= {"prompt": HOSTILE, "cases": [case]}
        (folder / f"{kind}.toml").write_text(tomli_w.dumps(arena), encoding="utf-8")
    options = {"adapters": [adapter], "env": "current", "models": [HOSTILE], "command": HOSTILE}
    made = stored(folder, [folder / f"{kind}.toml" for kind in cases], list(entries), **options)
    for file in made.folder.glob(
        "*.json*"
    ):  # adapter.toml allows no such id, but a run may be edited
        file.write_bytes(file.read_bytes().replace(b"RENAMED", json.dumps(HOSTILE)[1:-1].encode()))
    return Run(made.folder)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    return hostile_run(tmp_path_factory.mktemp("hostile"), json.dumps(HOSTILE))


@pytest.fixture(scope="session")
def hostile_before(tmp_path_factory):
    return hostile_run(tmp_path_factory.mktemp("before"), json.dumps({HOSTILE: HOSTILE}))


@pytest.fixture(scope="session")
def hostile_check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    schema = {**record(**{HOSTILE: {"type": "integer", "maximum": 5}}), "title": HOSTILE}
    (folder / "schema.json").write_text(json.dumps(schema))
    settings = RunOptions.from_flags(
        entries=["trusting", "unbounded"],
        dialects=["openai-chat"],
        adapters=[FIXTURES / "adapters/rewriter"],
        env="current",
        out=folder / "run",
    )
    return check(str(folder / "schema.json"), CheckOptions(replies=[HOSTILE]), settings)


@pytest.fixture(scope="session")
def chromium():
    """Make the runs first: none can start while Playwright holds the event loop."""
    sync_api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH")

    @contextmanager
    def launched():
        sync_api.expect.set_options(timeout=15_000)
        with sync_api.sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])

    return launched


@pytest.fixture
def visit(browser, write):
    mishaps, pages = [], []

    def visit(html, fragment="", **options):
        address = write("report.html", html).as_uri()
        pages.append(page := browser.new_page(**options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda mishap: mishaps.append(str(mishap)))
        page.on("request", lambda r: r.url.startswith(address) or mishaps.append(r.url))
        page.goto(address + fragment)
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    for page in pages:
        page.close()
    assert mishaps == []
