"""What a schema says in words: no value can show a difference there, but a model reads it."""

import json
import re
from collections.abc import Iterable, Iterator

from arena.model import Json
from arena.schema.tree import Node


def lost(given: Node, sent: Node, beside: Iterable[str]) -> Iterator[str]:
    """Pointers to the descriptions and titles whose words are nowhere in what was sent."""
    nodes = [*sent.below()]
    said = "\n".join([*map(_plain, beside), *_words(nodes, "description")])
    titles = {*_words(nodes, "title"), *map(_plain, beside)}
    for node in given.reachable():
        for words in _words([node], "description"):
            if words not in said:
                yield f"{node.pointer}/description"
        for words in _words([node], "title"):
            if words not in titles and not _mentions(said, words):
                yield f"{node.pointer}/title"


def states(sent: Iterable[Node], given: Iterable[Node], keyword: str, setting: Json) -> bool:
    """Whether words that were added to a description spell out this constraint."""
    added = " ".join(_words(sent, "description"))
    for words in _words(given, "description"):
        added = added.replace(words, "")
    if keyword == "type" or not added.strip():
        return False
    parts = setting if isinstance(setting, list) else [setting]
    spelled = [part if isinstance(part, str) else json.dumps(part) for part in parts]
    return _mentions(added, keyword) or all(_mentions(added, part) for part in spelled)


def _mentions(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text) is not None


def _words(nodes: Iterable[Node], keyword: str) -> Iterator[str]:
    notes = (node.schema.get(keyword) for node in dict.fromkeys(nodes))
    return (_plain(note) for note in notes if isinstance(note, str) and note.strip())


def _plain(text: str) -> str:
    return " ".join(text.split())
