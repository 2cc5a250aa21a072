import asyncio
import json
import random
from collections import Counter

import pytest
from aiohttp import web

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import diff
from arena.analysis.studies import pairings_of
from arena.commands.replay import replay
from arena.dialects.neutral import Reply
from arena.errors import InputError
from arena.load.arenas import load_arena
from arena.model import Call
from arena.report.formats.terminal import render
from arena.report.studies import evolution, fidelity, mutation
from arena.report.summary import summary
from arena.run.engine import run
from arena.run.options import RunOptions
from tests.e2e.live.endpoint import error

pytestmark = pytest.mark.long

FIDELITY = load_arena("tool_fidelity")
SEEDED = ["seed=0"]  # so that the endpoint can tell which repeat it is asked for


def scripted_model(seen):
    """Says what the simulated model would, and so the same whatever the order of requests."""
    case = next(case for case in FIDELITY.cases if case.prompt == seen.prompt)
    turn = case.turns[seen.body["seed"] % len(case.turns)]
    return Reply(turn.answer, turn.calls)


def calling(arguments):
    return lambda seen: Reply(None, (Call(seen.request.tools[0].name, arguments(seen)),))


def pairings(stored):
    return pairings_of(stored, next(iter(stored.arenas.values())))


def rates(stored):
    return {name: (c.honoured, c.verdicts) for name, c in pairings(stored)[0].cases.items()}


def text(stored):
    return " ".join(render(summary(stored), 200, colour=False).split())


@pytest.mark.parametrize("stream", [False, True])
def test_faults_in_30_percent_of_requests_change_no_rate(live, endpoint, stream):
    dice, injected = random.Random(5), Counter()

    async def flaky(seen):
        fault = dice.choice(["429", "5xx", "stall", "cut", "ended"]) if dice.random() < 0.3 else ""
        injected[fault] += 1
        if fault == "429":
            return error(429, "slow down", {"Retry-After": "0"})
        if fault == "5xx":
            return error(dice.choice([500, 502, 503]), "busy")
        if fault:
            whole = seen.written(scripted_model(seen))
            response = web.StreamResponse(headers={"Content-Type": whole.content_type})
            await response.prepare(seen.http)
            await response.write(whole.body[: len(whole.body) // 2].encode())
            if fault == "stall":
                await asyncio.sleep(60)
            if fault == "cut":
                seen.http.transport.abort()
            return response
        return scripted_model(seen)

    options = {"cases": ["*coached"], "parameters": SEEDED, "stream": stream, "concurrency": 32}
    clean = live("tool_fidelity", endpoint(scripted_model), "clean", **options)
    faulty = live("tool_fidelity", endpoint(flaky), request_timeout=1, retries=12, **options)
    assert rates(faulty) == rates(clean)
    assert len({rate for rate, _ in rates(clean).values()}) > 4
    faults = injected.total() - injected[""]
    assert len(injected) == 6 and 0.25 < faults / injected.total() < 0.35
    assert sum(row["transport_retries"] for row in faulty.rows()) >= faults


@pytest.mark.parametrize("dialect", ["openai-chat", "openai-responses", "anthropic", "gemini"])
def test_a_trial_is_one_forced_call_with_the_schema_verbatim(live, endpoint, dialect):
    server = endpoint(calling(lambda seen: '{"seat": ["F", 14]}'))
    stored = live("tool_fidelity", server, cases=["tuple.coached"], repeats=3, dialects=[dialect])
    schema = next(case.schema for case in FIDELITY.cases if case.id == "tuple.coached")
    assert [(s.request.tools[0].sent, s.request.tool_choice) for s in server.seen] == [
        (schema, "required")
    ] * 3
    assert server.seen[0].request.output is None
    assert [(row["verdict"], row["calls"]) for row in stored.rows()] == [("honoured", 1)] * 3
    assert all(
        row["usage"]["output_tokens"] and row["usage"]["requests"] == 1 for row in stored.rows()
    )


def test_hosts_are_compared_and_each_way_to_fail_has_its_mark(live, endpoint, monkeypatch):
    def router(seen):
        return {
            "good": lambda: calling(lambda _: '{"seat": ["F", 14]}')(seen),
            "loose": lambda: calling(lambda _: '{"seat": "F14"}')(seen),
            "picky": lambda: error(400, "Unrecognized schema: false"),
            "chatty": lambda: "No call from me.",
            "toolless": lambda: error(404, "No endpoints found that support tool use."),
            "absent": lambda: error(400, "Not served.", code="model_not_supported"),
        }[seen.request.model.partition(":")[2]]()

    monkeypatch.setenv("HF_TOKEN", "the-key-of-this-test")
    marks = {
        "loose": "always invalid",
        "good": "always",
        "picky": "refused by the provider",
        "chatty": "not served",
        "toolless": "not served",
        "absent": "not offered",
    }
    named = {"providers": ["huggingface"], "models": [f"org/Model:{host}" for host in marks]}
    stored = live("tool_fidelity", endpoint(router), cases=["tuple.coached"], repeats=3, **named)
    by_host = fidelity.across_hosts(pairings(stored))["model · raw"]
    shown = [
        (h.rpartition(":")[2], fidelity.mark(s.cases["tuple.coached"]).text)
        for h, s in by_host.items()
    ]
    assert shown == list(marks.items())
    report = text(stored)
    for words in ("Across hosts", "Live, on 20", "configuration only", "upper bounds", "tokens in"):
        assert words in report


def test_the_probes_tell_what_a_host_does(live, endpoint):
    def host(seen):
        if seen.request.output:
            return '{"colour": "red", "count": 1}'
        if not seen.request.tools:
            return '{"colour": "purple", "count": "many"}'
        is_consts = "allowed_values" in seen.prompt
        return calling(lambda _: '{"allowed_values": ["Espresso"]}' if is_consts else "{}")(seen)

    stored = live("tool_fidelity", endpoint(host), cases=["probe.*"], repeats=2)
    assert {p.name: p.conclusion for p in fidelity.probes(FIDELITY, pairings(stored)[0])} == {
        "decoder: tool": "not constrained: proven",
        "decoder: json_schema": "constrained: suggested only",
        "decoder: prompt": "not constrained: proven",
        "renamed consts": "sees only titles: suggested",
    }


def test_through_a_framework_what_the_tool_receives_is_graded(live, endpoint):
    said = [
        '{"outward": {"station": "A", "hour": "9"}, "homeward": {"station": "B", "hour": 17}}',
        '{"outward": "A"}',
        '{"outward": {"station": "A", "hour": 9}}',
    ]
    server = endpoint(calling(lambda seen: said[seen.body["seed"]]))
    options = {"cases": ["refs.coached"], "repeats": 3, "parameters": SEEDED}
    stored = live("tool_fidelity", server, entries=["raw", "pydantic_ai"], **options)
    assert {(r["entry"], r["repeat"]): (r["verdict"], r["caught_by"]) for r in stored.rows()} == {
        ("raw", 0): ("invalid", "scorer"),
        ("raw", 1): ("invalid", "scorer"),
        ("raw", 2): ("dropped", None),
        ("pydantic_ai", 0): ("honoured", None),
        ("pydantic_ai", 1): ("invalid", "framework"),
        ("pydantic_ai", 2): ("dropped", None),
    }
    assert len(server.seen) == 6 and "Closing" not in json.dumps([s.body for s in server.seen])


def test_a_second_call_spoils_a_right_one_unless_it_is_the_same(live, endpoint):
    case = load_arena("schema_mutation").cases[0]
    name, right = (
        case.details["expected"]["name"],
        json.dumps(case.details["expected"]["arguments"]),
    )
    seconds = [(right, "stop"), (right[:20], "length"), ("{}", "stop")]

    def twice(seen):
        second, finish = seconds[seen.body["seed"]]
        return Reply(None, (Call(name, right), Call(name, second)), finish)

    stored = live("schema_mutation", endpoint(twice), cases=[case.id], repeats=3, parameters=SEEDED)
    verdicts = {row["repeat"]: row["verdict"] for row in stored.rows()}
    assert verdicts == {0: "correct", 1: "correct", 2: "wrong"}


def test_a_replay_gives_the_live_rates_again(live, endpoint, tmp_path):
    options = {"cases": ["*.uncoached"], "repeats": 5, "parameters": SEEDED}
    stored = live("tool_fidelity", endpoint(scripted_model), **options)
    again = replay(stored.folder, RunOptions.from_flags(entries=["raw"], out=tmp_path / "again"))
    assert rates(again) == rates(stored)
    assert "Replayed" in text(again) and "Live, on" not in text(again)


def test_diff_calls_a_collapse_a_regression_and_noise_none(live, endpoint):
    def model(name, honoured):
        def answer(seen):
            if not honoured:
                return error(400, "Invalid schema")
            is_right = seen.body["seed"] in honoured
            return calling(lambda _: '{"seat": ["F", 14]}' if is_right else "{}")(seen)

        options = {"cases": ["tuple.coached"], "parameters": SEEDED}
        return baseline_of(live("tool_fidelity", endpoint(answer), name, **options))

    before = model("before", range(17))
    assert diff(before, model("noise", range(6, 20))).regressions == 0
    assert [c.verdict for c in diff(before, model("worse", range(4))).changes] == ["lower rate"]
    assert [c.verdict for c in diff(before, model("refused", ())).changes] == ["rejected schema"]


def test_with_no_key_the_studies_fail_in_every_way_and_say_simulated(tmp_path):
    names = ["tool_fidelity", "schema_mutation", "schema_evolution"]
    stored = run(names, RunOptions.from_flags(repeats=5, out=tmp_path / "run"))
    rows = list(stored.rows())
    assert all(row["simulated"] for row in rows)
    assert "gpt-4.1" not in text(stored) and text(stored).count("Simulated model") == 3
    failures = {"dropped", "invalid", "no_call", "stale", "wrong", "turned_down"}
    assert failures < {row["verdict"] for row in rows}
    assert all(row.get("staleSchemaUsed", False) == (row["verdict"] == "stale") for row in rows)
    arena = stored.arenas["schema_mutation"]
    kinds = mutation.by_kind(arena, pairings_of(stored, arena)[0])
    assert [counts.replies for counts in kinds.values()] == [60] * 5 + [300]


def test_the_enforcing_provider_refuses_what_strict_mode_refuses(tmp_path):
    options = RunOptions.from_flags(
        target_specs=["mock-enforcing:m,strict=true", "mock-enforcing:m,strict=false"],
        cases=["root_one_of.coached", "tuple.coached"],
        repeats=1,
        out=tmp_path / "run",
    )
    found = [
        {n: fidelity.mark(c).text for n, c in s.cases.items()}
        for s in pairings(run(["tool_fidelity"], options))
    ]
    assert [list(marks.values()) for marks in found] == [
        ["refused by the provider", "refused by the provider"],
        ["refused by the provider", "always"],
    ]


OWN_LADDER = """
id = "alarm"
kind = "tool_call"
study = "evolution"
application.schema = { properties.hour = { type = "integer", maximum = 23 }, required = ["hour"] }

[[steps]]
id = "vague"
name = "alarm"
schema = { type = "object", properties.hour.type = "string" }

[[steps]]
id = "typed"
schema = { type = "object", properties.hour.type = "integer" }

[[prompts]]
id = "seven"
prompt = "Wake me at seven."
"""


def test_a_user_writes_a_ladder_in_toml_alone(live, endpoint, write):
    def obedient(seen):
        wanted = seen.request.tools[0].sent["properties"]["hour"]["type"]
        return '{"hour": 7}' if wanted == "integer" else '{"hour": "7"}'

    server = endpoint(calling(obedient))
    stored = live(write("alarm.toml", OWN_LADDER), server, repeats=2)
    (pairing,) = pairings(stored)
    ladder = evolution.ladder(stored.arenas["alarm"], pairing)
    assert [str(counts.check("accepted")) for counts in ladder.values()] == ["0/2", "2/2"]
    assert (pairing.entry, server.seen[0].request.tool_choice) == ("raw", "auto")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('study = "evolution"', 'study = "fidelity"', 'belongs to the study "evolution"'),
        ('name = "alarm"', "", 'step "vague": the key "name" is missing'),
        ('id = "seven"', 'id = "seven"\nreplies.typd = ["{}"]', 'did you mean "typed"'),
        ('id = "typed"', 'id = "vague"', "2 cases have this id"),
        ("application.schema", "# ", 'the key "application" is missing'),
    ],
)
def test_a_bad_ladder_says_how_to_mend_it(write, old, new, words):
    with pytest.raises(InputError, match=words):
        load_arena(write("alarm.toml", OWN_LADDER.replace(old, new)))
