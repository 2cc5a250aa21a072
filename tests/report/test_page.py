"""The HTML report, in headless Chromium. Each test also holds that nothing errs or is fetched."""

import pytest

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import diff
from arena.analysis.tally import tally_by_target
from arena.report import export
from tests.report.browser import expect


@pytest.fixture(scope="module")
def browser(ordinary, two_vendors, hostile, hostile_before, hostile_check, chromium):
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def report(ordinary):
    return export.of_run(ordinary, "html")


def entries(page):
    return page.locator("#grid tr[data-entry]")


def test_it_opens_with_the_scorecards_answer(visit, report, ordinary):
    page = visit(report)
    headline = "In the part that ran, 1 of 2 calls can fail quietly or return bad data"
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.locator("#ranking h3")).to_contain_text(["No verdict", "Bad data, silently"])
    expect(page.locator("#ranking li b")).to_have_text(
        ["OpenAI SDK", ordinary.entries["raw"].product_name]
    )
    expect(page.locator("#ranking .faults a")).to_have_text(["missing"])
    expect(page.locator("#origin")).to_contain_text("simulated")
    tallies = tally_by_target(ordinary.rows("schema_violation"))["mock · openai-chat · gpt-4.1"]
    for name, tally in tallies.items():
        expect(page.locator(f"[data-entry={name}] .side1")).to_have_text(str(tally.silent))


def test_it_opens_with_an_entry_that_ran_on_its_own_dialect(visit, two_vendors):
    page = visit(export.of_run(two_vendors, "html"))
    expect(page.locator("#ranking li b")).to_have_text(["Anthropic SDK", "OpenAI SDK"])
    expect(page.locator("#ranking li").first).to_contain_text("anthropic_sdk_typed · anthropic")


def test_filters(visit, report):
    page = visit(report)
    expect(entries(page)).to_have_count(3)
    page.select_option("[name=mechanism]", "json_schema")
    assert entries(page).evaluate_all("all => all.map(row => row.dataset.entry)") == [
        "vanilla_typed",
        "raw",
    ]
    page.select_option("[name=framework]", "openai SDK")
    expect(entries(page)).to_have_count(1)
    page.select_option("[name=provider]", "mock-enforcing")
    expect(entries(page).locator(".c-violet")).to_have_count(3)
    page.select_option("[name=framework]", "all")
    page.select_option("[name=dialect]", "anthropic")
    expect(page.locator("#origin")).to_contain_text("mock-enforcing · anthropic")
    page.reload()
    expect(entries(page)).to_have_attribute("data-entry", "raw")


def test_a_cell_opens_and_its_link_leads_back_to_it(visit, report):
    page = visit(report)
    page.get_by_label("vanilla_typed × missing_always").click()
    expect(page.locator("dialog")).to_contain_text("ValidationError")
    fragment = "#" + page.url.partition("#")[2]
    dialog = visit(report, fragment).locator("dialog")
    expect(dialog.locator("header code")).to_have_text("vanilla_typed × missing_always")
    expect(dialog).to_contain_text(
        "arena run schema_violation --entry vanilla_typed --case missing_a"
    )
    for folded, text in (("Request 1", '"strict": true'), ("Traceback", "most recent call last")):
        dialog.get_by_text(folded).click()
        expect(dialog).to_contain_text(text)
    dialog.locator(".chips a[href*='entry=vanilla&']").click()  # the control, on the same case
    expect(dialog.locator(".verdict")).to_contain_text("bad data, silently")


def test_the_keyboard_is_enough(visit, report):
    page = visit(report)
    page.locator("#grid [tabindex='0']").focus()
    for key in ("ArrowDown", "End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog header code")).to_have_text("vanilla × missing_then_valid")
    page.keyboard.press("Escape")
    expect(page.get_by_label("vanilla × missing_then_valid").first).to_be_focused()
    page.wait_for_url(lambda url: "case=" not in url)


def test_a_control_stands_beside_its_typed_entry(visit, report):
    page = visit(report, "#framework=openai+SDK")
    expect(page.locator("[name=left]")).to_have_value("vanilla")
    expect(page.locator("#compare li").first.locator(".chip")).to_have_text(
        ["!bad data, silently", "↑raised"]
    )
    totals = page.locator("#compare .totals > div")
    expect(totals.first).to_contain_text("bad data, silently: 2")
    expect(totals.last).not_to_contain_text("silent")
    page.select_option("[name=right]", "raw")
    expect(page.locator("#compare")).to_contain_text("They differ on 0 of 4 cases")


def test_the_schema_given_stands_beside_the_one_sent(visit, report):
    fragment = "#arena=wire_fidelity&dialect=openai-chat&entry=vanilla_typed&case=optional.output"
    dialog = visit(report, fragment).locator("dialog")
    expect(dialog).to_contain_text('witness: {"name": "alpha"}')
    expect(dialog.locator(".beside ins", has_text='"room"').last).to_have_text('"room"')


def test_rates_and_the_ladder_are_drawn_with_counts_on_hover(visit, report):
    page = visit(report, "#arena=tool_fidelity")
    page.locator(".rate").first.hover()
    expect(page.locator("#tip")).to_contain_text("of 1; 95% interval")
    expect(page.locator("#charts")).not_to_contain_text("gpt-4.1")  # no score for a real model
    page.get_by_role("link", name="schema evolution").click()
    expect(page.locator(".ladder").first.locator("li")).to_have_text(["vague", "closed"])


def test_it_fits_a_phone_and_follows_the_theme(visit, report):
    page = visit(report, viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("html")).to_have_css("background-color", "rgb(13, 17, 23)")
    page.click("#theme")
    expect(page.locator("html")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_phone_shows_the_new_side_of_a_diff(visit, hostile, hostile_before):
    result = diff(baseline_of(hostile_before), baseline_of(hostile))
    compared = export.of_diff(result, "html", {"old": hostile_before, "new": hostile})
    page = visit(compared, viewport={"width": 360, "height": 740})
    box = page.locator("td[data-column=now]").first.bounding_box()
    assert 0 < box["x"] + box["width"] <= 360


def test_hostile_text_stays_text_in_a_run_a_check_and_a_diff(
    visit, hostile, hostile_before, hostile_check
):
    result = diff(baseline_of(hostile_before), baseline_of(hostile))
    compared = export.of_diff(result, "html", {"old": hostile_before, "new": hostile})
    for html, fragment, link in (
        (export.of_run(hostile, "html"), "", "#grid a"),
        (export.of_run(hostile, "html"), "#arena=wire", "#grid a"),
        (export.of_run(hostile_check, "html"), "", "#opening a"),
        (compared, "", "#opening a.bad"),
    ):
        page = visit(html, fragment)
        page.locator(link).first.click()
        page.get_by_text("Request 1").click()
        expect(page.locator("dialog")).to_contain_text("</script><img src=x onerror=alert(1)>")
        expect(page.locator("img")).to_have_count(0)
        assert not {"\x1b", "\u202e"} & {*page.locator("body").inner_text()}
