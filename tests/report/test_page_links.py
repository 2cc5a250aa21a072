"""Moving about the HTML report: links, the Back button, folds and the theme."""

import re

import pytest

from arena.report import export
from tests.report.browser import expect

pytestmark = pytest.mark.long

LAPTOP = {"width": 1280, "height": 600}


@pytest.fixture(scope="module")
def browser(ordinary, hostile_check, chromium):
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def report(ordinary):
    return export.of_run(ordinary, "html")


def test_a_link_to_a_cell_scrolls_to_it(visit, report):
    page = visit(report, "#entry=vanilla_typed&case=missing_always", viewport=LAPTOP)
    page.keyboard.press("Escape")
    cell = page.get_by_label("vanilla_typed × missing_always")
    expect(cell).to_be_in_viewport()
    expect(cell).to_be_focused()


@pytest.mark.parametrize(
    ("fragment", "target"),
    [("#entry=vanilla", "[data-entry=vanilla]"), ("#left=raw&right=vanilla", "#compare h2")],
)
def test_so_does_a_link_to_a_row_or_a_comparison(visit, report, fragment, target):
    expect(visit(report, viewport=LAPTOP).locator(target)).not_to_be_in_viewport()
    page = visit(report, fragment, viewport=LAPTOP)
    expect(page.locator(target)).to_be_in_viewport()
    expect(page.locator("#lost")).to_be_hidden()


@pytest.mark.parametrize(
    ("fragment", "missing"),
    [
        ("#entry=<b>nobody&case=valid", "no entry “<b>nobody”"),
        ("#entry=raw&case=gone", "no case “gone”"),
        ("#dialect=gemini", "no dialect “gemini”"),
        ("#framework=Other", "no framework “Other”"),
        ("#left=nobody", "no entry “nobody”"),
        ("#arena=wire_fidelity&entry=raw&case=valid", "no trial with arena “wire_fidelity”"),
    ],
)
def test_a_link_that_leads_nowhere_says_so(visit, report, fragment, missing):
    page = visit(report, fragment)
    expect(page.locator("#lost")).to_contain_text(missing)
    expect(page.locator("#grid a").first).to_be_visible()
    page.get_by_role("link", name="wire fidelity").click()
    expect(page.locator("#lost")).to_be_hidden()


def test_cells_that_were_closed_leave_no_step_in_the_history(visit, report):
    page = visit(report)
    page.select_option("[name=framework]", "openai SDK")
    for case in ("valid", "missing_always", "fence_always"):
        page.get_by_label(f"vanilla_typed × {case}").click()
        page.locator("dialog .chips a:not([aria-current])").first.click()
        expect(page.locator("dialog header code")).not_to_contain_text("vanilla_typed")
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "case=" not in url)
    page.go_back()
    expect(page.locator("[name=framework]")).to_have_value("all")


def test_back_closes_a_cell(visit, report):
    page = visit(report)
    page.get_by_label("vanilla_typed × valid").click()
    expect(page.locator("dialog")).to_be_visible()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#grid")).to_be_visible()


def test_a_fold_stays_open_when_the_comparison_changes(visit, report):
    page = visit(report, "#left=vanilla&right=vanilla_typed")
    page.get_by_text("where they agree").click()
    page.select_option("[name=right]", "raw")
    expect(page.locator("#compare details[open] li")).to_have_count(4)


def test_the_first_tab_skips_to_the_content_and_keeps_the_filters(visit, report):
    page = visit(report, "#dialect=anthropic")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#dialect=anthropic")


def test_the_theme_is_remembered(visit, report):
    page = visit(report, color_scheme="light")
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_a_heat_map_that_does_not_fit_says_that_it_scrolls(visit, report):
    page = visit(report, viewport=LAPTOP)
    expect(page.locator("#scrolls")).to_be_hidden()
    page.set_viewport_size({"width": 280, "height": 600})
    expect(page.locator("#scrolls")).to_be_visible()


def test_each_finding_of_a_check_opens_its_evidence(visit, hostile_check):
    page = visit(export.of_run(hostile_check, "html"))
    findings = page.locator("#opening h3", has_text=re.compile("^(error|warning): "))
    assert findings.count() == findings.locator("a").count() > 0
    findings.locator("a").first.click()
    expect(page.locator("dialog .verdict")).to_be_visible()
