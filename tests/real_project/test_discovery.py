"""How a bare check finds types, in the ways that projects hand them to a framework."""

import textwrap

import pytest

from arena.project.discovery import survey
from arena.project.layout import find_project

MODELS = "class Item: ...\nclass Order: ...\nclass Page: ...\nEither = Item | Order\n"
IMPORTS = "import app.models\nfrom app import models\nfrom app.models import Either, Item, Order\n"


@pytest.fixture
def surveyed(write, tmp_path, monkeypatch):
    def surveyed(code, caller=""):
        write("pyproject.toml", "")
        write("app/__init__.py", "")
        write("app/models.py", MODELS)
        write("app/llm.py", IMPORTS + textwrap.dedent(code))
        write("app/caller.py", IMPORTS + caller)
        monkeypatch.chdir(tmp_path)
        return survey(find_project(), tmp_path)

    return surveyed


@pytest.mark.parametrize(
    ("code", "caller", "names"),
    [
        ("llm.with_structured_output(schema=Item)", "", ["Item"]),
        ("parse(text_format=app.models.Item)", "", ["Item"]),
        ("parse(text_format=Either)", "", ["Either"]),
        ("parse(text_format=models.Page[models.Item])", "", ["models.Page[models.Item]"]),
        ("Agent(output_type=list[models.Item])", "", ["list[models.Item]"]),
        ("parse(text_format=Item if short else Order)", "", ["Item", "Order"]),
        ("KINDS = {'a': Item, 'b': Order}\nparse(text_format=KINDS['a'])", "", ["Item", "Order"]),
        ("def f():\n for kind in (Item, Order): parse(text_format=kind)", "", ["Item", "Order"]),
        ("def f():\n kind = Order\n parse(text_format=kind)", "", ["Order"]),
        ("def ask(text, kind): parse(text_format=kind)", "ask('', Item)", ["Item"]),
        ("def ask(Item): parse(text_format=Item)", "ask(Item=Order)", ["Order"]),
        ("def ask(*, kind=Item): parse(text_format=kind)", "ask(kind=Order)", ["Item", "Order"]),
        (
            "def ask(kind): ask(kind); parse(text_format=kind)",
            "def retry(shape): ask(shape)\nretry(Item)",
            ["Item"],
        ),
        (
            "class Client:\n def ask(self, kind): parse(text_format=kind)",
            "client.ask(Item)",
            ["Item"],
        ),
        (
            "class Step:\n def __init__(self, kind): self.kind = kind\n"
            " def run(self): parse(text_format=self.kind)",
            "Step(Item)\nclass Last(Step):\n kind = Order",
            ["Item", "Order"],
        ),
        ("@router.post('/', response_model=Item)\ndef route(): ...", "", []),
        ("Agent(output_type=str); create(response_format={'type': 'json_object'})", "", []),
    ],
)
def test_a_type_is_followed_to_its_definition(surveyed, code, caller, names):
    found = surveyed(code, caller)
    assert (sorted({use.name for use in found.uses}), found.lost) == (names, [])


def test_tools_are_followed_through_sums_and_helpers(surveyed):
    code = "def a(): ...\ndef b(): ...\ndef build(more): llm.bind_tools([a] + more)\nbuild([b])"
    assert [(use.name, use.slot) for use in surveyed(code).uses] == [("a", "tool"), ("b", "tool")]


@pytest.mark.parametrize(
    ("code", "written"),
    [
        ("def ask(kind): parse(text_format=kind)", "kind"),
        ("def f(kind): parse(text_format=list[kind])", "list[kind]"),
        ("parse(text_format=create_model('Row'))", "create_model('Row')"),
        ("def f():\n class Item: ...\n parse(text_format=Item)", "Item"),
        ("SIZE = 2 * 8\nparse(text_format=SIZE)", "SIZE"),
        ("parse(text_format=load(Item))", "load(Item)"),
        (
            "def run(k): parse(text_format=k)\nclass A:\n def run(self, x): ...\nA().run(Item)",
            "k",
        ),
        (
            "class A:\n kind = Item\nclass B:\n def f(self): parse(text_format=self.kind)",
            "self.kind",
        ),
        ("from app.llm import Loop\nparse(text_format=Loop)", "Loop"),
    ],
)
def test_one_that_cannot_be_followed_is_named(surveyed, code, written):
    found = surveyed(code)
    assert found.uses == []
    assert [(each.file.name, each.written) for each in found.lost] == [("llm.py", written)]


def test_a_keywords_text_can_show_a_mode(surveyed):
    found = surveyed("llm.with_structured_output(Item, method='json_schema')")
    assert "method=json_schema" in found.names
