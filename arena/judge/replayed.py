"""What the user's code did with a reply from production.

It is judged beside a control: a run with the reply's bare value, or else with a valid one.
"""

import json
import re
from contextlib import suppress

from arena.escaping import one_line
from arena.model import HAS_A_VALUE, RETURNED, STDOUT, Case, Evidence, Leaves
from arena.results import Conduct
from arena.traffic.wording import complains
from arena.worker.drive.returned import flattened

WIDTH = 140
_FLAGS = ("true", "false")
_NOTHING = ("null", "")
_MEMBER = re.compile(r'"([^"\\]+)"\s*:\s*(?:"((?:[^"\\]|\\.)*)|([\w.+-]+))')


def conduct(case: Case, seen: Evidence, retries: int) -> tuple[Conduct, str]:
    """The conduct, and what happened as a phrase that follows "your code"."""
    if case.slot == "tool":
        return _tool_conduct(case, seen, retries)
    handled: Conduct = "asked_again" if retries else "stopped"
    first = f"asks again {'once' if retries == 1 else f'{retries} times'}, then " if retries else ""
    if raised := seen.exception:
        return handled, f"{first}raises {one_line(f'{raised.name}: {raised.message}', WIDTH)}"
    assert seen.usual is not None
    usual: Leaves = json.loads(seen.usual["texts"].get(RETURNED, "{}"))
    now: Leaves = json.loads(seen.outputs.get(RETURNED, "{}"))
    returns = f"{first}returns {_shown(now)}"
    replay = case.details["replay"]
    if replay["cause"] in HAS_A_VALUE or replay["is_intended"]:
        own = set(flattened(json.loads(case.details["valid"])).values()) - {*_NOTHING}
        before, after = _unnumbered(usual), _unnumbered(now)
        if shown := {(path, text) for path, text in before if text in own}:
            return "coped" if shown <= after else handled, returns
        # What is made from the value tells too. The reply's own text is no result yet.
        if made := {(p, text) for p, text in before if text not in _NOTHING and "{" not in text}:
            if made <= after:
                return "coped", returns
            # With thinking, either of the two results could be the one that is meant.
            return "untold" if replay["cause"] == "thinking" else handled, returns
        printed = seen.outputs.get(STDOUT, "")
        if printed.strip() and printed == seen.usual["texts"].get(STDOUT):
            return "coped", f"{first}prints {one_line(printed, WIDTH)}"
        return "untold", returns
    if _holds_the_bad_value(case, usual, now):
        return "unenforced", returns
    is_parsed = any(text in case.details["good"] for text in usual.values())
    has_the_text = (case.first_answer or "").strip() in {text.strip() for text in now.values()}
    says_nothing = all(text in _NOTHING for text in (*now.values(), *usual.values()))
    is_open = (has_the_text and not is_parsed) or (says_nothing and not retries)
    return "untold" if is_open else handled, returns


def _tool_conduct(case: Case, seen: Evidence, retries: int) -> tuple[Conduct, str]:
    if retries:
        return "asked_again", "sends the model an error, and the tool does not run on it"
    if not seen.tool_runs:
        raised = seen.exception
        what = f"raises {one_line(f'{raised.name}: {raised.message}', WIDTH)}" if raised else ""
        return "stopped", what or "does not run the tool"
    got = seen.tool_runs[0].arguments
    is_bad = case.details["replay"]["cause"] not in HAS_A_VALUE
    is_bad = is_bad and _holds_the_bad_value(case, {}, flattened(json.loads(got)))
    return "unenforced" if is_bad else "coped", f"runs the tool with {one_line(got, WIDTH)}"


def _unnumbered(leaves: Leaves) -> set[tuple[str, str]]:
    """The leaves with no index in their paths, since a block of thinking moves the others."""
    return {(re.sub(r"\.\d+\b", "", path), text) for path, text in leaves.items()}


def _holds_the_bad_value(case: Case, usual: Leaves, now: Leaves) -> bool:
    replay, said = case.details["replay"], _members(case.first_answer or "")
    own = {text for _, text in said}
    others = {p: text for p, text in now.items() if text not in own and usual.get(p) != text}
    if any(text in _FLAGS or complains(f"{path} {text}") for path, text in others.items()):
        return False  # the result says that something is wrong
    carried = [name for name, text in said if _has(now, usual, name, text)]
    if any(path not in now for path in usual if _is_in_a_record(path, carried)):
        return False  # it has the raw reply, and not the value that it parses from that
    if replay["cause"] in ("cut", "context", "ended-early"):
        return bool(carried) and carried[-1] == said[-1][0]
    if replay["cause"] not in ("keyword", "class"):
        return False
    if name := case.details["lacks"]:
        return bool(carried) and not any(f".{name}." in f"{path}." for path in now)
    name, good = case.details["field"].rpartition(".")[2], case.details["good"]
    for text in case.details["marks"]:
        in_its_place = (now.get(path) for path, was in usual.items() if was in good)
        if not (_has(now, {}, name, text) or text in in_its_place):
            return False
    return bool(case.details["marks"])


def _is_in_a_record(path: str, names: list[str]) -> bool:
    """Whether it is one of these members, outside any list, whose length may differ."""
    steps = path.split(".")
    return steps[-1] in names and not any(step.isdigit() for step in steps)


def _has(now: Leaves, usual: Leaves, name: str, text: str) -> bool:
    """Whether the result has this text under that name, and not by default."""
    paths = (path for path in now if f".{name}." in f"{path}.")
    return any(now[path] == text != usual.get(path) for path in paths)


def _members(text: str) -> list[tuple[str, str]]:
    """The name and the text of each plain member, in JSON that may be cut off."""
    found = []
    for name, string, other in _MEMBER.findall(text):
        with suppress(ValueError):
            found.append((name, other or json.loads(f'"{string.rstrip(chr(10))}"')))
    return found


def _shown(leaves: Leaves) -> str:
    if all(text in _NOTHING for text in leaves.values()):
        return "nothing"
    paths = sorted(leaves, key=lambda path: path.count("."))  # a line holds only the first few
    named = (f"{path.partition('.')[2]}={leaves[path]}".removeprefix("=") for path in paths)
    return one_line(", ".join(named), WIDTH)
