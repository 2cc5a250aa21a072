"""Given the same replies, a live trial must be judged exactly as a keyless one."""

import json

import pytest
from aiohttp import web

from arena.dialects.common.reading import is_stream
from arena.run.engine import run
from arena.run.options import RunOptions

FIELDS = ("outcome", "calls", "mechanism", "value", "score", "silent_failure", "false_rejection")


@pytest.mark.parametrize(
    "entries", [["vanilla*"], pytest.param(["pydantic_ai*", "langchain*"], marks=pytest.mark.slow)]
)
def test_the_proxy_changes_no_verdict(live, endpoint, tmp_path, entries):
    options = {"entries": entries, "cases": ["big_ben", "wrong_types"], "models": ["gpt-4.1"]}
    keyless = run(["structured_output"], RunOptions.from_flags(out=tmp_path / "keyless", **options))
    recorded = {
        json.dumps(json.loads(exchange.request), sort_keys=True): exchange.reply
        for row in keyless.rows()
        for exchange in keyless.evidence(row).exchanges
    }

    def answer(seen):
        reply = recorded[json.dumps(seen.body, sort_keys=True)]
        kind = "text/event-stream" if is_stream(reply) else "application/json"
        return web.Response(text=reply, content_type=kind)

    expected = {(row["entry"], row["case"]): row for row in keyless.rows()}
    rows = list(live("structured_output", endpoint(answer), repeats=3, **options).rows())
    assert len(rows) == 3 * len(expected)
    differing = {
        (row["entry"], row["case"], name): (row[name], expected[row["entry"], row["case"]][name])
        for row in rows
        for name in FIELDS
        if row[name] != expected[row["entry"], row["case"]][name]
    }
    assert differing == {}
