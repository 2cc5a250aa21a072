"""Results as JUnit XML, which CI systems show as tests."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from arena.escaping import for_terminal

Status = Literal["passed", "failure", "error", "skipped"]


@dataclass(frozen=True)
class Test:
    classname: str
    name: str
    status: Status
    message: str
    text: str = ""


def render(suites: Mapping[str, Sequence[Test]]) -> str:
    totals = _counts(chain(*suites.values()))
    del totals["skipped"]  # JUnit's XSD allows that on a suite alone
    root = Element("testsuites", {"name": "arena"} | totals)
    for name, tests in suites.items():
        suite = _add(root, "testsuite", name=name, **_counts(tests))
        for test in tests:
            case = _add(suite, "testcase", classname=test.classname, name=test.name)
            if test.status == "passed":
                _add(case, "system-out").text = for_terminal(test.message)
            else:
                _add(case, test.status, message=test.message).text = for_terminal(test.text)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, /, **attributes: str) -> Element:
    return SubElement(parent, tag, {name: for_terminal(v) for name, v in attributes.items()})


def _counts(tests: Iterable[Test]) -> dict[str, str]:
    counts = Counter(test.status for test in tests)
    named = {"failures": counts["failure"], "errors": counts["error"], "skipped": counts["skipped"]}
    return {name: str(count) for name, count in ({"tests": counts.total()} | named).items()}
