"""The site's columns for grammar engines."""

import pytest

from arena.commands import matrix, site
from arena.engines.measured import EngineResult, Lapse
from arena.report import engines
from arena.run.options import RunOptions
from tests.report.site import VIEWER, check_every_cell, pages_of
from tests.report.test_site import assert_that_commands_give_their_verdicts

KEPT = {
    "kind": "wire",
    "provider": "mock",
    "state": "intact",
    "kept": True,
    "verdicts": ["verbatim"],
    "unsent": False,
    "reason": None,
    "harms": [],
    "findings": [],
    "mechanism": "json_schema",
    "strict": True,
    "score": {"valid": True, "faithful": True},
}
REFUSED, IGNORED = Lapse("refused", why="no"), Lapse("ignored", keyword="minimum", part="-1")


def lost(state, *verdicts, **more):
    flaw = {"field": "", "message": "so", "witness": "1", **more}
    flaws = [flaw | {"verdict": v} | ({"rule": "R"} if v == "rejected" else {}) for v in verdicts]
    return {"kept": False, "state": state, "harms": list(verdicts), "findings": flaws}


@pytest.mark.parametrize(
    ("change", "lapses", "word"),
    [
        ({}, [], "kept"),
        ({}, [REFUSED], "refused"),
        ({}, [IGNORED], "partly ignored"),
        ({}, [Lapse("blocks", part="1")], "narrowed"),
        ({}, [Lapse("untested", why="no value")], "partly tested"),
        ({"mechanism": "prompt"}, None, "no grammar"),
        ({"mechanism": "tool", "strict": False}, [], "kept (not strict)"),
        ({"mechanism": "tool", "strict": False}, [REFUSED], "refused (not strict)"),
        ({"score": {"valid": False, "faithful": False}}, [], "kept, no answer"),
        ({"state": "class", "kept": None}, [REFUSED], "not counted"),
        (lost("refused", "rejected"), [], "kept"),  # OpenAI's rule is not the engine's
        (lost("refused", "rejected", "loosened"), [], "loosened"),
        (lost("emptied", "tightened", emptied=True), [IGNORED], "always empty"),
        (lost("looser", "loosened"), [REFUSED], "refused"),
    ],
)
def test_a_cell_is_the_worse_of_the_frameworks_part_and_the_engines(change, lapses, word):
    measured = [] if lapses is None else [EngineResult("xgrammar", "xgrammar 1", lapses)]
    result = engines.explain_with_engine(KEPT | change, measured)
    assert result.word == word
    assert result.is_kept == (word in ("kept", "kept (not strict)"))


@pytest.mark.slow
def test_the_real_engines_get_what_the_framework_sent(cli, tmp_path):
    cases = ["valid", "nan_*", "map.*", "nullable_object.*", "ref_in_items.*"]
    run = matrix.run_matrix(
        RunOptions.from_flags(entries=["vanilla_typed"], cases=cases, out=tmp_path / "r")
    )
    site.build(run, tmp_path / "site")
    cells = check_every_cell(tmp_path / "site")
    evidence = f"{VIEWER}#vanilla_typed.wire_fidelity/map.output.openai-chat"
    assert cells[f"{evidence}.mock"][0] == "refused"
    pages = pages_of(tmp_path / "site")
    for engine in engines.NAMES:
        assert cells[f"{evidence}.{engine}"][0] == "kept"
        assert "refused" not in pages[f"{evidence}.{engine}"].text
    assert_that_commands_give_their_verdicts(cli, (c for c in cells.values() if "--engine" in c[1]))


def test_an_engine_is_refused_for_an_arena_of_replies(cli):
    assert "judges schemas" in cli("run", "--engine", "xgrammar", exits=2).stderr
