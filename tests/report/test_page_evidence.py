"""What a cell opens on agrees with the cell, and the command that it shows runs that cell."""

import json
import re
import shlex
import shutil
from dataclasses import replace

import click
import pytest

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import diff
from arena.analysis.studies import pairings_of, pooled
from arena.analysis.tally import tally_by_target
from arena.cli import cli as commands
from arena.dialects.neutral import Reply
from arena.load.arenas import load_arena
from arena.model import Call
from arena.report import export, rerun
from arena.report.document import Cell, Table
from arena.report.formats import terminal
from arena.report.html import page as html_page
from arena.report.html import views
from arena.report.show import show
from arena.report.vocabulary import STATES
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.store.reader import Run
from tests.e2e.live.endpoint import Endpoint
from tests.e2e.live.test_blame import GOOD, STUDY
from tests.paths import FIXTURES
from tests.report.browser import expect
from tests.report.test_coverage import PARTS, clean_runs
from tests.schema.test_rules import record

pytestmark = pytest.mark.long

REWRITER = FIXTURES / "adapters/rewriter"
DISH = {"type": "object", "properties": {"spice": {"type": "integer", "maximum": 5}}}


def studied(folder, arena, answer, **options):
    with Endpoint(answer) as server:
        named = {"models": ["m"], "base_url": server.url, "parameters": ["seed=0"]}
        return run([arena], RunOptions.from_flags(entries=["raw"], out=folder, **named, **options))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    (study := folder / "study.toml").write_text(STUDY)
    bad, silence = Reply(None, (Call("count", "{}"),)), Reply("No.")
    later = [GOOD] * 5 + [bad] * 11 + [silence] * 4

    def migrated(seen):
        case = next(case for case in mutation.cases if case.prompt == seen.prompt)
        call = case.details["expected"]
        return Reply(None, (Call(call["name"], json.dumps(call["arguments"])),))

    mutation = load_arena("schema_mutation")
    few = {"cases": [mutation.cases[0].id], "repeats": 12}
    wire = RunOptions.from_flags(
        entries=["raw*", "vanilla_typed"],
        out=folder / "wire",
        cases=["*map*.output"],
        dialects=["openai-chat"],
    )
    return clean_runs(folder) | {
        "before": studied(folder / "before", study, lambda seen: GOOD, repeats=20),
        "after": studied(folder / "after", study, lambda s: later[s.body["seed"]], repeats=20),
        "migrated": studied(folder / "migrated", "schema_mutation", migrated, **few),
        "lost": studied(folder / "lost", "schema_mutation", lambda seen: bad, **few),
        "violations": run(
            ["schema_violation"],
            RunOptions.from_flags(entries=["raw", "pydantic_ai_typed"], out=folder / "violations"),
        ),
        "wire": run(["wire_fidelity"], wire),
    }


@pytest.fixture(scope="module")
def browser(runs, chromium):
    with chromium() as launched:
        yield launched


def compared(old, new):
    result = diff(baseline_of(old), baseline_of(new))
    return export.of_diff(result, "html", {"old": old, "new": new})


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_a_run_earns_no_tier(visit, runs, part):
    page = visit(export.of_run(runs[part], "html"))
    expect(page.locator("h1")).to_contain_text("No verdict")
    expect(page.locator("#ranking")).not_to_contain_text("Fails loudly")


def test_a_whole_run_does_if_a_bad_reply_reached_it(visit, runs):
    page = visit(export.of_run(runs["violations"], "html"))
    expect(page.locator("h1")).to_have_text("1 of 2 calls fails loudly on a bad reply")
    expect(page.locator("#ranking h3")).to_contain_text(["Fails loudly", "Bad data, silently"])
    expect(visit(export.of_run(runs["whole"], "html")).locator("h1")).to_contain_text("No verdict")


def test_every_fault_that_does_harm_can_be_opened(visit, runs):
    (tallies,) = tally_by_target(runs["violations"].rows()).values()
    line = visit(export.of_run(runs["violations"], "html")).locator("#ranking li").last
    assert line.locator("a").count() < len(tallies["raw"].harm_by_fault)
    while line.locator("button").count():
        line.locator("button").first.click()
    expect(line.locator("a")).to_have_count(len(tallies["raw"].harm_by_fault))


def test_a_whole_arena_fits_a_laptop(visit, runs):
    page = visit(export.of_run(runs["violations"], "html"), viewport={"width": 1280, "height": 700})
    assert page.locator("#grid").evaluate("grid => grid.scrollWidth <= grid.clientWidth")


def test_a_refused_cell_opens_on_the_refusal(visit, runs):
    stored = runs["wire"]
    row = next(row for row in stored.rows() if row["state"] == "refused")
    fragment = f"#entry={row['entry']}&case={row['case']}"
    dialog = visit(export.of_run(stored, "html"), fragment).locator("dialog")
    expect(dialog.locator("h3").first).to_have_text("Why it is refused")
    for text in (dialog.inner_text(), terminal.render(show(stored, row))):
        assert "Request 1" in text
        assert not [word for word in ("Reply 1", "caller got", "passed") if word in text]


def test_a_cell_of_several_trials_lists_them_all(visit, runs):
    failed = tuple(row["key"] for row in runs["after"].rows() if row["state"] == "failed")
    opening = [Table(["cell"], [[Cell("11 failed", "bad", trials=failed)]])]
    page = visit(html_page.render(replace(views.of_run(runs["after"]), opening=opening)))
    page.locator("#opening a").click()
    expect(page.locator(".group .chip .c-red")).to_have_count(11)
    page.locator(".group .chip").last.click()
    expect(page.locator(".group .chip").last).to_have_attribute("aria-current", "true")
    expect(page.locator(".verdict")).to_contain_text("failed")


@pytest.mark.parametrize(("old", "new"), [("before", "after"), ("migrated", "lost")])
def test_a_diff_of_studies_opens_on_a_repeat_that_shows_the_change(visit, runs, old, new):
    page = visit(compared(runs[old], runs[new]))
    for link, verdict in (("#opening a.bad", "failed."), ("#opening a.plain", "passed.")):
        page.locator(link).first.click()
        expect(page.locator(".verdict")).to_contain_text(verdict)
        page.keyboard.press("Escape")


def test_the_heat_map_and_the_table_count_the_same_failures(visit, runs):
    stored = runs["after"]
    rate = pooled(pairings_of(stored, stored.arenas["counting"])[0].cases.values()).honoured
    assert rate.total - rate.count == sum(STATES[row["state"]].fails for row in stored.rows()) == 11
    expect(visit(export.of_run(stored, "html")).locator("#grid a")).to_have_text("11")


def test_entries_that_differ_only_in_calls_agree(visit, runs, tmp_path):
    folder = shutil.copytree(runs["wire"].folder, tmp_path / "copy")
    ours = [row for row in runs["wire"].rows() if row["entry"] == "raw"]
    twins = [
        row
        | {"entry": "raw_strict", "calls": 2, "key": row["key"].replace("|raw|", "|raw_strict|")}
        for row in ours
    ]
    (folder / "trials.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in (*ours, *twins)))
    page = visit(export.of_run(Run(folder), "html"))
    expect(page.locator("#compare")).to_contain_text(f"They differ on 0 of {len(ours)} case")


@pytest.mark.parametrize("kind", ["run", "check", "diff"])
def test_the_command_on_each_kind_of_page_runs_its_cell(visit, cli, project, write, kind):
    shutil.copytree(REWRITER, project / "my adapter")
    own = (
        "--adapter",
        "my adapter",
        "--env=current",
        "--entry",
        "trusting",
        "--entry",
        "unbounded",
    )
    write("dish.json", json.dumps(DISH))
    if kind == "check":
        example = ("--example", '{"spice": 4}', "--dialect", "openai-chat")
        cli("check", "dish.json", *own, *example, "-o", "page.html")
    else:
        cli("run", "arenas/landmark", *own)
    (first,) = project.glob("runs/*")
    if kind == "run":
        cli("report", first.relative_to(project), "-o", "page.html")
    elif kind == "diff":
        cli("run", "arenas/landmark", *own, "--model", "other", "--out", "other")
        cli("diff", first.relative_to(project), "other", "-o", "page.html", exits=1)
    page = visit((project / "page.html").read_text(encoding="utf-8"))
    page.locator("#opening a" if kind == "diff" else "#grid a").first.click()
    entry, case = page.locator("dialog header code").inner_text().split(" × ")
    command = page.locator("dialog section", has_text="To run it again").locator("pre").inner_text()
    printed = cli(*shlex.split(command)[1:], "--out", "again").stdout
    word = page.locator(".verdict b").text_content().strip(". ")
    assert word in printed.rpartition(entry)[2].lower() and "✓ ok" not in printed

    def cell(stored):
        rows = [row for row in stored.rows() if (row["entry"], row["case"]) == (entry, case)]
        return [(row, stored.evidence(row).value) for row in rows]

    again = Run(project / "again")
    assert list(again.entries) == [entry]
    assert cell(again) == cell(Run(first)) != []


def test_an_always_empty_cell_of_a_check_opens_on_that(visit, cli, project, write):
    grams = {"type": "object", "additionalProperties": {"type": "integer"}}
    write("dish.json", json.dumps(record(grams=grams)))
    route = ("--entry", "anthropic_sdk_typed", "--dialect", "anthropic", "--limit", "0")
    assert "arena report" not in cli("check", "dish.json", *route, "-o", "page.html").stderr
    page = visit((project / "page.html").read_text(encoding="utf-8"))
    assert not page.locator("#opening .items details").count()  # so no help is folded
    page.locator("#opening td a", has_text="always empty").first.click()
    opening = page.locator("dialog .body > :first-child")
    expect(opening).to_contain_text(re.compile("^always empty.*grams will always come back empty"))
    expect(page.locator("dialog")).to_contain_text(re.compile("would forbid.*The caller got", re.S))


def test_every_flag_without_a_value_is_known_to_have_none():
    context = click.Context(commands)
    names = ("run", "check", "replay")
    options = [option for name in names for option in commands.get_command(context, name).params]
    switches = {o.opts[0] for o in options if isinstance(o, click.Option) and o.is_flag}
    assert switches <= set(rerun.SWITCHES)
