"""Reads a built site as a browser would show it, and holds each cell to its evidence."""

import base64
import gzip
import json
import re
from html.parser import HTMLParser
from posixpath import dirname, join, normpath
from urllib.parse import urlsplit

VIEWER = "evidence/index.html"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.text, self.cells = html, [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data
        tag, attributes = self.tags[-1] if self.tags else ("", {})
        if tag == "a" and attributes.get("class", "").startswith("result") and data.strip():
            self.cells.append((attributes["href"].removeprefix("../"), data, attributes["title"]))

    def values(self, *names):
        return [own[name] for _, own in self.tags for name in names if name in own]

    @property
    def command(self):
        return re.search(r"To run it again(arena .*?)(Packages: |$)", self.text)[1]


def pages_of(folder):
    """Each page by its address, and with them each cell's evidence."""
    return dict(each_page(folder))


def each_page(folder):
    for path in folder.rglob("*.html"):
        yield path.relative_to(folder).as_posix(), Page(path.read_text(encoding="utf-8"))
    for path in folder.glob("evidence/*.js"):
        name, packed = json.loads(f"[{path.read_text().strip()[len('addPack(') : -2]}]")
        columns = json.loads(gzip.decompress(base64.b64decode(packed)))
        fields = ([values[n] for n in picks] for values, picks in columns.values())
        for place, verdict, evidence in zip(*fields, strict=True):
            yield f"{VIEWER}#{name}/{place}", Page(verdict + evidence)


def check_every_cell(folder):
    """Asserts that each link leads somewhere, and that each cell opens on its own verdict.

    Returns each cell's word and command, by the address of its evidence.
    """
    cells, links, ids, openings, commands = set(), set(), {}, {}, {}
    for name, page in each_page(folder):
        cells.update(page.cells)
        ids[name] = set(page.values("id"))
        for link in map(urlsplit, set(page.values("href", "src")) - {"data:,"}):
            is_a_source = link.scheme == "https" and link.geturl() not in page.values("src")
            if not is_a_source:
                assert not (link.scheme or link.netloc or link.path.startswith("/")), (name, link)
                here = name.partition("#")[0]
                path = normpath(join(dirname(here), link.path)) if link.path else here
                links.add((path, link.fragment))
        if "#" in name:
            openings[name], commands[name] = page.text.strip().split("\n")[1], page.command
            if "always empty" in openings[name] and "The caller got" in page.text:
                assert re.search(
                    "forbids? th(is|e) scripted reply.*The caller got", page.text, re.S
                )

    reached = {"arena-site.txt", *(path for path, _ in links)}
    for path, fragment in links:
        if path == VIEWER and "/" in fragment:
            assert f"{path}#{fragment}" in openings
            reached.add(f"evidence/{fragment.partition('/')[0]}.js")
        elif fragment:
            assert fragment in ids[path], (path, fragment)
    assert reached == {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}

    for address, word, why in cells:
        assert why and openings[address] == f"{word} {why}", address
        place, command = address.rpartition("/")[2], commands[address]
        flags = dict(re.findall(r"--(\w+) (\S+)", command))
        assert f"#{flags['entry']}.{command.split()[2]}/" in address
        last = flags.get("engine", flags["provider"])
        assert place == f"{flags['case']}.{flags['dialect']}.{last}".lower()
    return {address: (word, commands[address]) for address, word, _ in cells}
