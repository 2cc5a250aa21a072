"""Each format says what the run says, and keeps other people's text inert."""

import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from arena.analysis.baseline import baseline_of
from arena.analysis.diff import diff
from arena.report import export
from arena.report.document import CodeBlock, Paragraph, Span, Table, rich
from arena.report.formats import markdown, terminal
from arena.report.formats.svg import heat_map
from arena.report.html import blocks
from arena.report.vocabulary import COLOURS, STATES
from tests.report.hostile import HOSTILE

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
SVG = "{http://www.w3.org/2000/svg}"


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture(params=["run", "check", "diff"])
def written(request, hostile, hostile_before, hostile_check):
    def write(name):
        if request.param == "diff":
            result = diff(baseline_of(hostile_before), baseline_of(hostile))
            text = export.of_diff(result, name, {"old": hostile_before, "new": hostile})
        else:
            text = export.of_run(hostile if request.param == "run" else hostile_check, name)
        assert not CONTROLS.search(text)
        return text

    return write


def test_a_terminal_shows_escapes_as_text(written):
    assert r"\x1b[31m" in written("table")


def test_json_keeps_every_character(written):
    assert json.dumps(HOSTILE)[1:-1] in json.dumps(json.loads(written("json")))


def test_markdown_gains_no_markup_and_no_column(written):
    text = written("markdown")
    page = Tags(MarkdownIt("commonmark").enable("table").render(text))
    assert not {"script", "img", "a", "em"} & {*page.names}
    assert "</script><img src=x onerror=alert(1)> \"'&amp; a|b [c](d) ```" in page.text
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_no_csv_cell_is_a_formula(written):
    rows = list(csv.reader(io.StringIO(written("csv"))))
    cells = [cell for row in rows for cell in row]
    assert len(set(map(len, rows))) == 1 and any("=1+1" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_junit_gains_no_element(written):
    root = ElementTree.fromstring(written("junit").encode())
    known = {"testsuites", "testsuite", "testcase", "failure", "error", "skipped", "system-out"}
    assert {element.tag for element in root.iter()} <= known
    assert int(root.get("failures")) == len(root.findall(".//failure")) > 0


def test_html_gains_no_element(written):
    page = Tags(written("html"))
    assert "img" not in page.names and "onerror" not in page.attributes
    assert page.names.count("script") == 3  # the index, one chunk of evidence, and the code
    assert "</script><img src=x" in page.text and "{{7*7}}" in page.text


def test_svg_gains_no_element(hostile):
    text = export.of_run(hostile, "svg")
    root = ElementTree.fromstring(text)
    known = {"svg", "title", "style", "defs", "g", "rect", "text", "path", "use"}
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == known
    assert root.find(f"{SVG}title").text.startswith("=1+1 </script>") and not CONTROLS.search(text)


def test_the_svg_has_a_mark_for_each_cell_and_no_date(ordinary):
    text = export.of_run(ordinary, "svg")
    rows = [r for r in ordinary.rows("schema_violation") if "|mock|openai-chat|" in r["key"]]
    marks = [use.get("href")[1:] for use in ElementTree.fromstring(text).iter(f"{SVG}use")]
    assert sorted(marks[: len(rows)]) == sorted(row["state"] for row in rows)
    assert "Simulated" in text and ordinary.header["date"][:10] not in text
    assert ElementTree.fromstring(heat_map("Nothing", "", [], {})).get("width")


def test_every_mark_can_be_read_on_its_ground():
    def light(colour):
        parts = (int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5))
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    for colour in {each.colour for each in STATES.values() if each.mark}:
        for theme in COLOURS[colour]:
            darker, lighter = sorted(map(light, theme))
            assert lighter / darker >= 4.5, colour  # WCAG's contrast for text


def test_csv_and_junit_hold_every_trial(ordinary):
    rows = list(ordinary.rows())
    lines = list(csv.DictReader(io.StringIO(export.of_run(ordinary, "csv"))))
    assert len(lines) == len(rows) and {line["simulated"] for line in lines} == {"true"}
    silent = sum(bool(row.get("silent_failure")) for row in rows)
    assert sum(line["silent_failure"] == "true" for line in lines) == silent > 0
    tests = ElementTree.fromstring(export.of_run(ordinary, "junit").encode()).findall(".//testcase")
    results = {(test.get("classname"), test.get("name")): test[0].tag for test in tests}
    assert sum(classname != "arena" for classname, _ in results) == len(rows)
    name = "missing_always [mock · openai-chat · gpt-4.1]"
    assert results["schema_violation.raw", name] == "failure"
    assert results["schema_violation.vanilla", name] == "system-out"  # a control promises nothing


@pytest.mark.parametrize("block", [Table(["n"], [["é" * 99]] * 6000), CodeBlock("é\n" * 400_000)])
def test_markdown_is_cut_to_what_a_step_summary_holds(block):
    text = markdown.render_within_limit([CodeBlock("first"), block])
    assert len(text.encode()) <= markdown.MAX_BYTES < len(markdown.render([block]).encode())
    assert text.count("```") == 2 and "The rest is left out" in text.splitlines()[-1]


def test_a_span_is_markup_and_its_words_are_not():
    link = Span(rich(Span(HOSTILE, style="strong")), "a b.html#c")
    document = [Paragraph(rich("See ", link, f" and {HOSTILE}"))]
    for html in (MarkdownIt().render(markdown.render(document)), blocks.render(document)):
        assert set(Tags(html).names) <= {"p", "a", "strong"} and Tags(html).names.count("a") == 1
        assert "</script><img src=x" in Tags(html).text
    assert terminal.render([Paragraph(rich("See ", Span("this", "page.html")))]) == "See this\n"


def test_the_files_name_chooses_the_format(ordinary, cli, tmp_path):
    assert cli("report", ordinary.folder, "-o", "out/results.xml").stdout == ""
    assert (tmp_path / "out/results.xml").read_text(encoding="utf-8").startswith("<?xml")
    cli("report", ordinary.folder, "--format", "csv", "-o", "results.xml")
    assert (tmp_path / "results.xml").read_text(encoding="utf-8").startswith("arena,case,")
    assert "cannot be written" in cli("report", ordinary.folder, "-o", "out", exits=2).stderr


def test_a_diff_in_a_file_still_fails_the_command(hostile, hostile_before, cli, tmp_path):
    done = cli("diff", hostile_before.folder, hostile.folder, "-o", "diff.html", exits=1)
    assert "1 regressed" in done.stdout
    assert "1 cell regressed" in (tmp_path / "diff.html").read_text(encoding="utf-8")
