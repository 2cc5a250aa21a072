"""Runs the commands that the manual shows, page by page, in an empty folder.

Each `arena` line of an `sh` block must exit with 0, or with N if it ends in `# exits N`. A block
after `<!-- file: NAME -->` is written to NAME first, and one after `<!-- output -->` is what the
last command printed. `python NAME`, `pytest NAME`, `uv` and `npm` run too.
A `console` block that shows output is run and compared, with `…` for any lines. The others are for
what needs a key, a large download or minutes, and are not run.
"""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

from arena.cli import cli
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"<!-- output -->\n```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAMS = ("arena", "python", "pytest", "uv", "npm")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def outputs(page):
    return OUTPUT.findall(page.read_text(encoding="utf-8"))


def commands(text):
    lines = text.replace("\\\n", "").splitlines()
    return [line for line in lines if line.split(" ")[0] in PROGRAMS]


def transcripts():
    for page in PAGES:
        for _, kind, text in blocks(page):
            if kind == "console" and text.startswith("$ ") and re.search(r"(?m)^[^$\s]", text):
                installs_releases = "--with" in text or "bisect" in text
                mark = pytest.mark.slow if installs_releases else pytest.mark.long
                yield pytest.param(page, text, marks=mark, id=page.name)


@pytest.fixture
def shell(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
    return lambda command: subprocess.run(command, shell=True, text=True, **options)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any(kind == "sh" for _, kind, _ in blocks(p))],
    ids=lambda p: p.name,
)
@pytest.mark.long
def test_the_commands_run(page, write, shell):
    printed = ""
    for file, kind, text in blocks(page):
        if file:
            write(file, text)
        if text in outputs(page):
            assert printed.split() == text.split(), printed
        for line in commands(text) if kind == "sh" else ():
            command, _, status = line.partition("# exits ")
            done = shell(command)
            assert done.returncode == int(status or 0), f"{line}\n{done.stdout}{done.stderr}"
            printed = done.stdout


@pytest.mark.parametrize(("page", "transcript"), list(transcripts()))
def test_a_transcript_is_what_its_last_command_prints(page, transcript, write, shell):
    for file, _, text in blocks(page):
        if file:
            write(file, text)
    *_, last = map(shell, re.findall(r"(?m)^\$ (.*)", transcript))
    shown = re.sub(r"(?m)^\$ .*", "", transcript).split("…")
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown)
    assert re.fullmatch(pattern, " ".join(last.stdout.split())), last.stdout + last.stderr


def test_every_output_in_the_manual_is_checked():
    texts = [text for page in PAGES for _, kind, text in blocks(page) if kind == "text"]
    checked = [text for page in PAGES for text in outputs(page)]
    assert [text for text in texts if text not in checked and not re.search("[→▶]", text)] == []


def test_the_readme_shows_the_output_of_the_walk_through():
    (sample,) = outputs(ROOT / "README.md")
    assert sample in outputs(ROOT / "docs" / "walk-through.md")


@each_page
def test_the_commands_that_are_not_run_name_real_flags(page):
    shown = (text for _, kind, text in blocks(page) if kind == "console")
    for text in shown:
        for line in commands(re.sub(r"(?m)^\$ ", "", text).replace("python start.py", "arena")):
            program, *words = re.sub("'.*?'", "", re.split(r"\s[|#>&]| -- ", line)[0]).split()
            if program != "arena" or words[0] == "test":
                continue
            command = cli
            while isinstance(command, click.Group) and words and not words[0].startswith("-"):
                command = command.get_command(None, words.pop(0))
            known = {"--help", *(flag for parameter in command.params for flag in parameter.opts)}
            assert {word for word in words if word.startswith("--")} <= known, line


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_page_of_commands_is_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / ".github" / "scripts")
    stored = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert stored == import_module("list_commands").page(), (
        "Run: python .github/scripts/list_commands.py"
    )
