import json
import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from arena.analysis.matrix import ANSWERS, SCHEMAS, measure
from arena.commands import matrix
from arena.errors import InputError
from arena.escaping import for_terminal
from arena.judge.conclusions import conclude
from arena.report import forbidden
from arena.report.names import read_names
from arena.report.site.catalogue import Catalogue, Framework
from arena.report.site.folder import write_site
from arena.results import flaws_of
from arena.run.options import RunOptions
from arena.schema.rules.catalogue import rule_named, rules_of_provider
from arena.store.reader import Run
from tests.report.hostile import HOSTILE
from tests.report.site import VIEWER, Page, check_every_cell, pages_of

ENTRY = "vanilla_typed"
CASES = ["valid", "nan_*", "fence_always", "map.*", "ref_in_items.*", "tuple.*", "if_then.*"]


def evidence_of(row):
    place = ".".join(row[name] for name in ("case", "dialect", "provider"))
    return f"{VIEWER}#{row['entry']}.{row['arena']}/{place}"


def assert_that_commands_give_their_verdicts(cli, cells):
    """Runs the command of one cell for each word, with an engine and with none."""
    kinds = {
        (word.partition(" (")[0], "--engine" in command): (word, command)
        for word, command in sorted(cells)
    }
    for word, command in kinds.values():
        # The verdict follows the trial's heading, which is the last line to name the entry so.
        said = cli(*shlex.split(command)[1:]).stdout.rpartition(f"({ENTRY})")[2]
        verdict = said.strip().partition("\n")[0].lower()
        assert all(part in verdict for part in word.lower().rstrip(")").split(" (")), command


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    return matrix.run_matrix(RunOptions.from_flags(entries=[ENTRY], cases=CASES, out=folder))


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    write_site(Catalogue(run), folder := tmp_path_factory.mktemp("site"))
    return folder


@pytest.fixture(scope="module")
def pages(site):
    return pages_of(site)


@pytest.fixture(scope="module")
def rows(run):
    return {evidence_of(row): row for row in run.rows() if row["model"] != "llama3.1"}


@pytest.mark.long
def test_every_cell_opens_on_its_verdict_and_its_command_gives_that(cli, site):
    assert_that_commands_give_their_verdicts(cli, check_every_cell(site).values())


def test_every_page_says_that_it_is_simulated_and_names_no_local_folder(run, site, pages):
    for name, page in pages.items():
        assert "imulated model" in page.text and str(run.folder) not in page.text, name
    assert "simulated" in (site / "frameworks/vanilla.svg").read_text()


def test_evidence_takes_little_room(site, rows):
    assert sum(path.stat().st_size for path in site.glob("evidence/*.js")) < 2000 * len(rows)


def test_a_reply_is_marked_just_where_a_provider_that_enforces_would_not_send_it(pages, rows):
    marked = {
        (row["case"], row["provider"])
        for address, row in rows.items()
        if row["dialect"] == "openai-chat" and forbidden.BY_THE_PROVIDER in pages[address].text
    }
    assert marked == {(case, "mock") for case in ("nan_always", "nan_then_valid", "fence_always")}


def test_each_trial_has_a_cell_that_agrees_with_its_row(pages, rows):
    cells = {cell[:2] for page in pages.values() for cell in page.cells}
    assert sorted(address for address, _ in cells) == sorted(rows)
    for address, word in cells:
        row = rows[address]
        assert word in pages[address].text
        if row["kind"] == "wire":
            assert (word in ("does not apply", "not counted")) == (row["kept"] is None)
            assert word.startswith("kept") == bool(row["kept"])
        else:
            assert word.startswith("lax") == (row["harm"] == "lenient")
    assert {"kept, minor change", "refused", "does not apply", "raised"} <= {
        word for _, word in cells
    }


def test_the_counts_are_the_runs(run, pages, rows):
    for name in ("map", "ref_in_items", "tuple"):
        own = (row for row in rows.values() if row["case"] == f"{name}.output")
        kept = [row["kept"] for row in own if row["kept"] is not None]
        assert f"kept in {sum(kept)} of the {len(kept)} " in pages[f"features/{name}.html"].text
        assert f"Kept in {sum(kept)} of {len(kept)}" in pages["index.html"].text
    assert measure(run)[ENTRY]["harms"] == {"lenient": ["nan"]}
    assert "accepts NaN, as Pydantic does" in pages["index.html"].text
    assert "Lax like Pydantic: NaN for a number." in pages["frameworks/vanilla.html"].text
    assert f"from {len(list(run.rows()))} trials" in pages["index.html"].text


def test_a_lost_feature_has_its_reason_a_measured_spelling_and_the_request(pages, rows):
    page = pages[f"{VIEWER}#{ENTRY}.{SCHEMAS}/map.output.openai-chat.mock"]
    assert "the provider refuses the request" in page.text and "Request 1: POST" in page.text
    (link,) = (own["href"] for _, own in page.tags if own.get("class") == "instead")
    offered = rows[link.removeprefix("../")]
    assert (offered["case"], offered["dialect"]) == ("ref_in_items.output", "openai-chat")
    assert offered["kept"]
    unmeasured = pages[f"{VIEWER}#{ENTRY}.{SCHEMAS}/tuple.output.openai-chat.mock"]
    assert "No other spelling was measured" in unmeasured.text


@pytest.mark.parametrize(
    "change",
    [
        {"verdicts": ["loosened"]},
        {"class": {"findings": [{}]}},
        {"score": {"valid": False}},
    ],
)
def test_a_spelling_that_did_not_work_is_not_offered(run, change):
    catalogue = Catalogue(run)
    lost = catalogue.row(SCHEMAS, "map.output", ENTRY)
    ((_, offered),) = catalogue.spellings(lost)
    offered.update(change, findings=[])
    conclude(offered)
    assert catalogue.spellings(lost) == []


def test_the_tier_is_the_matrixs(run):
    tier = measure(run)[ENTRY]["tier"]
    expected = Framework("vanilla", "OpenAI SDK", ENTRY, ENTRY, [ENTRY], tier)
    assert Catalogue(run).frameworks == [expected]


def test_the_names_are_of_real_cases(run):
    def ids(arena):
        text = (run.folder / "arenas" / arena / "arena.toml").read_text(encoding="utf-8")
        return set(re.findall(r'(?m)^(?:id|fault) = "(.*)"', text)) - {arena}

    features = read_names(SCHEMAS)
    assert set(features) == ids(SCHEMAS)
    assert all(set(each.instead) <= set(features) - {name} for name, each in features.items())
    assert set(read_names(ANSWERS)) <= ids(ANSWERS)


def test_hostile_text_stays_text(run, pages, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    hostile = json.dumps(HOSTILE)[1:-1]
    texts = ("OpenAI SDK", "parse(response_format=Model)", "A map of strings", "every object needs")
    for file in (folder / "run.json", folder / "trials.jsonl", *folder.glob("cases/*")):
        text = file.read_text(encoding="utf-8")
        for ordinary in (*texts, "NaN for a number"):
            text = text.replace(ordinary, hostile)
        file.write_text(text.replace('"vanilla"', '"../<b>"'), encoding="utf-8")
    write_site(Catalogue(Run(folder)), tmp_path / "site")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "site"]
    after = pages_of(tmp_path / "site")
    assert len(after) == len(pages)
    for name, page in after.items():
        assert (
            for_terminal(HOSTILE) in page.text or name.startswith("providers") or name == VIEWER
        ), name
        assert "\x1b" not in page.text, name
        assert not page.values("onerror") and "x" not in page.values("src"), name
    (badge,) = (tmp_path / "site/frameworks").glob("*.svg")
    assert for_terminal(HOSTILE) in ElementTree.parse(badge).find("{*}title").text


def test_a_second_build_replaces_the_first_and_spares_other_files(cli, run, site, tmp_path):
    shutil.copytree(site, tmp_path / "site")
    stale, own = tmp_path / "site/evidence/old.html", tmp_path / "site/features/mine.html"
    stale.touch()
    (script := tmp_path / "site/old.js").touch()
    own.touch()
    with (tmp_path / "site/arena-site.txt").open("a") as written:
        written.write("evidence/old.html\nold.js\n")
    cli("site", run.folder, "-o", "site", "--no-engines")
    assert own.exists() and not stale.exists() and not script.exists()
    assert (tmp_path / "site/index.html").read_text() == (site / "index.html").read_text()
    pasted = pages_of(tmp_path / "site")["frameworks/vanilla.html"].text
    assert "client = OpenAI()\n" in pasted and "# pip install openai==" in pasted


def test_a_folder_of_other_files_is_left_alone(run, write, tmp_path):
    mine = write("mine/index.html", "mine")
    for folder in (mine.parent, mine):
        with pytest.raises(InputError):
            write_site(Catalogue(run), folder)
    assert mine.read_text() == "mine" and list(mine.parent.iterdir()) == [mine]


@pytest.mark.slow
def test_with_no_run_it_measures_first(cli, tmp_path):
    cli("site", "--out", "site", "--entry", ENTRY)
    assert "OpenAI SDK" in pages_of(tmp_path / "site")["index.html"].text


def test_an_unfinished_run_is_refused(cli, run, tmp_path):
    trials = shutil.copytree(run.folder, tmp_path / "run") / "trials.jsonl"
    trials.write_bytes(b"".join(trials.read_bytes().splitlines(keepends=True)[:-1]))
    assert "is unfinished" in cli("site", "run", "-o", "site", exits=2).stderr
    assert not (tmp_path / "site").exists()


def test_a_providers_page_has_each_rule_and_the_cells_that_meet_it(pages, rows):
    page = pages["providers/openai.html"]
    assert {rule.id for rule in rules_of_provider("openai")} <= set(page.values("id"))
    section = Page(re.search('(?s)id="OS-CLOSED".*?</section>', page.html)[0])
    rule = rule_named("OS-CLOSED")
    for text in ("supplied and to be false", rule.fix[1:], rule.date, "response was recorded"):
        assert text in section.text
    linked = {link.removeprefix("../") for link in section.values("href") if VIEWER in link}
    meeting = {a for a, row in rows.items() if rule.id in (f.get("rule") for f in flaws_of(row))}
    assert linked == meeting != set()
    assert "../providers/openai.html#OS-CLOSED" in pages[min(linked)].values("href")
