"""Against llama.cpp and a real model. The first run downloads both."""

import pytest

from arena.analysis.studies import pairings_of
from arena.report.studies import fidelity
from arena.run.engine import run
from arena.run.options import RunOptions
from scripts.local_model import server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not server.can_be_set_up(), reason="needs llama-server or micromamba"),
]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with server.serving() as url:

        def ask(arena, **options):
            target = {"base_url": url, "models": [server.MODEL], "concurrency": 1}
            own = {"parameters": ["max_tokens=96", "seed=1"], "out": tmp_path_factory.mktemp("run")}
            stored = run([arena], RunOptions.from_flags(**target, **own, **options))
            assert [row["reason"] for row in stored.rows() if row["outcome"] == "error"] == []
            return stored

        yield ask


def test_the_decoder_probe_tells_a_grammar_from_a_prompt_and_the_tuple_is_refused(ask):
    cases = ["probe.decoder.json_schema", "probe.decoder.prompt", "tuple.coached"]
    stored = ask("tool_fidelity", cases=cases, repeats=3)
    arena = stored.arenas["tool_fidelity"]
    (pairing,) = pairings_of(stored, arena)
    assert fidelity.mark(pairing.cases["tuple.coached"]).text == "refused by the provider"
    assert {probe.name: probe.conclusion for probe in fidelity.probes(arena, pairing)} == {
        "decoder: json_schema": "constrained: suggested only",
        "decoder: prompt": "not constrained: proven",
    }


@pytest.mark.parametrize(
    ("arena", "cases"),
    [("schema_mutation", "pay_invoice.changed_*"), ("schema_evolution", "*ed.plain")],
)
def test_the_model_calls_a_tool(ask, arena, cases):
    rows = list(ask(arena, cases=[cases], repeats=1).rows())
    assert any(row["tool"] for row in rows)
    assert all(row["usage"]["output_tokens"] and not row["simulated"] for row in rows)


def test_an_answer_arena_runs_live(ask):
    (row,) = ask("structured_output", entries=["vanilla_typed"], cases=["big_ben"]).rows()
    assert (row["mechanism"], row["score"]["valid"]) == ("json_schema", True)
