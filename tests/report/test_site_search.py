"""The site in a browser: its search box, and the way from there to a cell's evidence."""

import pytest

from arena.commands import matrix
from arena.report.rules import error_variants
from arena.report.site.catalogue import Catalogue
from arena.report.site.folder import write_site
from arena.run.options import RunOptions
from arena.schema.rules.catalogue import all_rules
from tests.report.browser import expect

pytestmark = pytest.mark.long

CASES = ["valid", "refusal_*", "map.*", "pattern.*", "nullable_any_of.*", "flat.*"]
FIRST_FOUND = {
    "dict[str, int]": "features/map.html",
    "Optional[Invoice]": "features/nullable_any_of.html",
    "z.record": "features/map.html",
    "Decimal": "providers/openai.html#OS-REGEX",
    "refusal": "faults/schema_violation.refusal.html",
    "openaisdk": "frameworks/vanilla.html",
    "bedrock": "providers/bedrock.html",
    "claude": "providers/anthropic.html",
    "gemini": "providers/gemini.html",
    "olla": "providers/ollama.html",
    "as-number": "providers/anthropic.html#AS-NUMBER",
    r"""openai.BadRequestError: Error code: 400 - {'error': {'message': "Invalid schema for function
    \'book_room\': In context=('properties', 'rates'), \'additionalProperties\' is required to be
    supplied and to be false.", 'type': 'invalid_request_error'}}""": "openai.html#OS-CLOSED",
    "400 Invalid schema for response_format 'Pet': In context=('properties', 'kind'), 'allOf' is "
    "not permitted.": "openai.html#OS-COMPOSE",
    "output_config.format.schema: For 'integer' type, property 'maximum' is not supported": (
        "anthropic.html#AS-NUMBER"
    ),
    'Invalid JSON payload received. Unknown name "const" at \'tools[0].function_declarations[2]'
    ".parameters.properties[0].value': Cannot find field.": "gemini.html#GO-FIELD",
}
UNKNOWN = [
    "for",
    "the schema",
    "bake a cake for",
    "Error code: 429 - Rate limit reached for gpt-4o",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    options = RunOptions.from_flags(entries=["vanilla_typed"], cases=CASES, out=folder / "run")
    write_site(Catalogue(matrix.run_matrix(options)), folder / "under" / "a path")
    return folder / "under" / "a path"


@pytest.fixture(scope="module")
def browser(site, chromium):
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(site, browser):
    page, mishaps = browser.new_page(viewport={"width": 390, "height": 800}), []
    for event in ("console", "pageerror"):
        page.on(event, lambda mishap: mishaps.append(str(mishap)))
    page.on("request", lambda r: r.url.startswith(site.as_uri()) or mishaps.append(r.url))
    page.goto((site / "providers/groq.html").as_uri())
    yield page
    page.close()
    assert mishaps == []


def found(page, query):
    return page.evaluate("query => found(query).map((each) => each.address)", query)


def test_a_name_or_an_error_finds_its_page_first(page):
    for query, address in FIRST_FOUND.items():
        assert "".join(found(page, query)[:1]).endswith(address), query
    assert "providers/anthropic.html#AS-REGEX" in found(page, "Decimal")
    assert "features/map.html" in found(page, "zod")
    assert "openai.html#" in found(page, "Invalid schema for response_format")[0]


def test_every_error_leads_to_its_rule_with_any_names_in_it(page):
    for rule in all_rules():
        for text in error_variants(rule):
            pasted = f"BadRequestError: 400 {text.replace('…', 'my_tool, line_items')} (req_1)"
            assert any(each.endswith(f"#{rule.id}") for each in found(page, pasted)[:2]), pasted


def test_it_says_when_nothing_matches(page):
    for query in UNKNOWN:
        page.fill("#query", query)
        expect(page.locator("#found")).to_contain_text("Nothing matches")


@pytest.mark.parametrize("width", [390, 1280])
def test_a_scrolled_grid_keeps_its_headings(page, site, width):
    page.set_viewport_size({"width": width, "height": 300})
    page.goto((site / "frameworks/vanilla.html").as_uri())
    grid = page.locator(".grid").last
    grid.locator("tr").nth(30).evaluate("row => row.scrollIntoView({block: 'end'})")
    expect(grid.locator("thead")).to_be_in_viewport()


def test_the_keyboard_leads_to_the_request_and_back_keeps_the_query(page):
    page.fill("#query", "dict[str, int]")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    page.click("a.result")
    expect(page.locator("#cell")).to_contain_text("Request 1: POST")
    expect(page.locator("#cell button").last).to_have_text("Copy")
    assert "map.output" in page.url
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.go_back()
    page.go_back()
    expect(page.locator("#query")).to_have_value("dict[str, int]")
    expect(page.locator("#found a").first).to_have_text("dict[str, X]")
