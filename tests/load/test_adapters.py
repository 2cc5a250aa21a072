"""The bundled adapters skip validation when they load, so they are held to it here."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from arena.errors import InputError
from arena.load.adapters import load_adapters
from arena.load.arenas import arena_headers, load_arena
from arena.runtimes import runtime_of
from arena.runtimes.node import install as node_install
from arena.runtimes.node import pins as node_pins
from arena.runtimes.python.pins import pinned

BUNDLED = [a for a in load_adapters(check_bundled=True).values() if a.bundled]
each_adapter = pytest.mark.parametrize("bundled", BUNDLED, ids=lambda adapter: adapter.id)
# In Python or TypeScript, each with the piece of `supplies` that allows it, if any does.
ADDITIONS = {
    r"\btry\s*[:{]|\bsuppress\(|\.catch\(": "",
    r"\b(?:raise|throw new) (?!InexpressibleError|UnknownDialectError)\w+": "",
    r"\bcase _:|\bdefault:|\[[\w.]*dialect\]": "",  # an unknown dialect must be a clear error
    r"\bwhile\b.*[:{]\n?|\bjson\.loads\(|\bJSON\.parse\(": "tool_loop",
    r"\.model_validate|\.safeParse\(": "check",
}


def undeclared(source, declared):
    patterns = [pattern for pattern, piece in ADDITIONS.items() if piece not in declared]
    return [found for pattern in patterns for found in re.findall(pattern, source)]


def test_each_framework_has_a_row_in_the_readme():
    readme = (BUNDLED[0].folder.parents[1] / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^(?:\| )?\[([^]]+)\]\(docs/feature-matrix.md#[\w-]+\) \d", readme)
    entries = [adapter.entries[0] for adapter in BUNDLED if adapter.package]
    assert sorted(rows) == sorted(entry.product or entry.framework for entry in entries)


@each_adapter
def test_a_framework_has_a_recommended_call_or_says_that_it_has_no_typed_output(bundled):
    first = [entry for entry in bundled.entries if entry.recommended]
    untyped = any(entry.no_typed_output for entry in bundled.entries)
    assert len(first) == (0 if untyped or bundled.id == "raw" else 1)
    assert not any(entry.is_control or entry.deprecated for entry in first)


@pytest.mark.parametrize(("node", "major"), [("20.20.2", "6"), ("22.1.0", "7"), ("24.0.0", "7")])
def test_an_old_node_gets_the_older_pins_and_is_told(monkeypatch, node, major):
    monkeypatch.setattr(node_pins, "node_version", lambda: node)
    monkeypatch.setattr(node_install, "node_version", lambda: node)
    vercel = next(adapter for adapter in BUNDLED if adapter.id == "vercel_ai")
    versions = runtime_of(vercel).pins.versions(vercel)
    assert versions["ai"].startswith(f"{major}.")
    caveat = node_install.older_release(vercel, versions)
    assert (f"runs ai {versions['ai']} here" in caveat) if major == "6" else caveat is None


def test_an_old_node_is_told_of_the_package_that_is_held_back(monkeypatch):
    monkeypatch.setattr(node_pins, "node_version", lambda: "20.20.2")
    adapter = next(adapter for adapter in BUNDLED if adapter.id == "langchain_js")
    caveat = node_install.older_release(adapter, node_pins.versions(adapter))
    assert "runs @langchain/openai " in caveat


@each_adapter
def test_entries_are_named_described_and_defined(bundled):
    source = next(bundled.folder.glob("adapter.[pt][ys]")).read_text(encoding="utf-8")
    for entry in bundled.entries:
        assert entry.id.startswith(bundled.id) and len(entry.id) <= 28
        assert entry.description
        assert re.search(rf"(def|function) {entry.call}\(", source)


@each_adapter
def test_an_adapter_adds_nothing_that_it_does_not_declare(bundled):
    files = [*bundled.folder.glob("*.py"), *bundled.folder.glob("*.ts")]
    source = "\n".join(file.read_text(encoding="utf-8") for file in files)
    declared = {piece for entry in bundled.entries for piece in entry.supplies}
    if bundled.id == "raw":  # it is the client too, so an HTTP error is its own to raise
        source = source.replace("raise HTTPException", "")
    assert files and undeclared(source, declared) == []


@pytest.mark.parametrize(
    ("code", "piece"),
    [
        ("try:\n    ask()", None),
        ("with suppress(ValueError):", None),
        ("ask().catch(() => null)", None),
        ("raise RuntimeError(result.content)", None),
        ("throw new Error(result.text)", None),
        ("    case _:", None),
        ("    default:", None),
        ("ROUTES[endpoint.dialect]", None),
        ("while True:", "tool_loop"),
        ("JSON.parse(text)", "tool_loop"),
        ("Model.model_validate_json(text)", "check"),
    ],
)
def test_what_counts_as_adding_something(code, piece):
    assert undeclared(code, set())
    assert bool(undeclared(code, {piece})) == (piece is None)


@pytest.mark.parametrize("bundled", [*BUNDLED, node_install.DESCRIBER], ids=lambda each: each.id)
def test_pins_cover_the_requirements_and_hold_no_address(bundled):
    pins = runtime_of(bundled).pins
    versions = pins.versions(bundled)
    assert pins.package_names(bundled) <= versions.keys()
    assert bundled.package is None or bundled.package in versions
    assert "://" not in pinned(bundled)
    for lock in bundled.folder.glob("*package-lock.json"):
        assert '"resolved"' not in lock.read_text(encoding="utf-8")


def test_every_note_is_about_some_case():
    names = {
        name
        for arena in map(load_arena, arena_headers())
        for case in arena.cases
        for name in (case.id, f"{arena.id}/{case.id}", f"{arena.id}/{case.group}")
    }
    globs = {g for a in BUNDLED for entry in a.entries for n in entry.notes for g in n.cases}
    assert globs
    assert [glob for glob in globs if not any(fnmatchcase(name, glob) for name in names)] == []


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        ('[entries.a]\ncal = "ask"', 'did you mean "call"'),
        ('[entries.a]\ntakes = "class"', '"call" is missing'),
        ('[entries.a]\ncall = "ask"\ndialects = ["openai"]', 'did you mean "openai-chat"'),
        ('[entries."a|b"]\ncall = "ask"', "cannot name an entry"),
        ('[entries.vanilla]\ncall = "ask"', "has an entry of this name too"),
        ('python = "3.11"\n[entries.a]\ncall = "ask"', "not a range"),
        ('[entries.a]\ncall = "ask"\noptions = { at = 2026-01-01 }', "JSON lacks"),
        ('[entries.a]\ncall = "ask"\nenvelopes = [{ text = "$answer" }]', "bad placeholder"),
        ('[entries.a]\nextends = "vanila"', 'did you mean "vanilla"'),
        ('[entries.a]\nextends = "b"\n[entries.b]\nextends = "a"', "extends itself"),
        ('env = { A = "1" }\n[entries.a]\nextends = "vanilla"', "has no effect"),
        ('[entries.a]\nextends = "vanilla_typed"\nrecommended = "https://a.test"', "already the"),
        ('[entries.a]\ncall = "ask"\ncompanions = ["vanila"]', 'did you mean "vanilla"'),
        ("[entries]", "At least one"),
    ],
)
def test_a_bad_manifest_is_named_with_its_fix(write, manifest, said):
    write("mine/adapter.py", "")
    file = write("mine/adapter.toml", manifest)
    with pytest.raises(InputError) as raised:
        load_adapters([file.parent])
    assert said in str(raised.value) and "adapter.toml" in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_entry_that_extends_another_keeps_its_code_and_says_what_differs(write, encoding):
    manifest = '[entries.mine]\r\nextends = "langchain_typed_function"\r\noptions.strict = true\r\n'
    adapters = load_adapters([write("mine/adapter.toml", manifest.encode(encoding))])
    entry = next(entry for entry in adapters["langchain"].entries if entry.id == "mine")
    assert entry.options == {"method": "function_calling", "strict": True}
    assert (entry.call, entry.takes, entry.core) == ("typed_model", "class", True)
    assert entry.description.endswith('method="function_calling"), strict=true')


def test_list_gives_the_recommended_page_which_an_extension_does_not_inherit(cli, write):
    write("adapters/mine/adapter.toml", '[entries.mine_typed]\nextends = "litellm_typed_parsed"')
    entries = json.loads(cli("list", "--json").stdout)["entries"]
    pages = {entry["id"]: entry["recommended"] for entry in entries}
    assert pages["litellm_typed_parsed"].startswith("https://docs.litellm.ai/")
    assert pages["litellm_typed"] is pages["mine_typed"] is None
