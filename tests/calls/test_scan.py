"""The sites of a project, in the ways that code hands a framework a type or a tool."""

import textwrap

import pytest

from arena.load.adapters import load_adapters
from arena.project.languages import scan
from arena.project.layout import find_project

MODELS = "class Item: ...\nclass Order: ...\nclass Page: ...\nEither = Item | Order\n"
IMPORTS = """import openai, app.models
from app import models
from app.models import Either, Item, Order
"""


@pytest.fixture
def scanned(write, tmp_path, monkeypatch):
    def scanned(code, caller=""):
        write("pyproject.toml", "")
        write("app/__init__.py", "")
        write("app/models.py", MODELS)
        write("app/llm.py", IMPORTS + textwrap.dedent(code))
        write("app/caller.py", IMPORTS + "from app.llm import *\n" + caller)
        monkeypatch.chdir(tmp_path)
        return scan(find_project(), load_adapters())

    return scanned


@pytest.mark.parametrize(
    ("code", "caller", "names"),
    [
        ("llm.with_structured_output(schema=Item)", "", ["Item"]),
        ("parse(text_format=app.models.Item)", "", ["Item"]),
        ("parse(text_format=Either)", "", ["Either"]),
        (
            "def f():\n r = {'modelId': 'm'}\n r['toolConfig'] = {'tools': [Item]}\n return r",
            "",
            ["Item"],
        ),
        (
            "converse(outputConfig={'textFormat': {'type': 'json_schema', 'structure': "
            "{'jsonSchema': {'name': 'a', 'schema': dumps(Item.model_json_schema())}}}})",
            "",
            ["Item"],
        ),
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
        ("def f():\n class Local: ...\n parse(text_format=Local)", "", ["Local"]),
        ("def two(): return Item, Order\nkind, _ = two()\nparse(text_format=kind)", "", ["Item"]),
        (
            "create(response_format={'json_schema': {'name': 'r', 'schema': {'properties': {}}}})",
            "",
            ["r"],
        ),
        ("parse(text_format=(kind := Item))", "", ["Item"]),
        ("agent.response_format = Item", "", ["Item"]),
        ("options = {'text_format': Item}", "", ["Item"]),
        ("@router.post('/', response_model=Item)\ndef route(): ...", "", []),
        ("Agent(output_type=str); create(response_format={'type': 'json_object'})", "", []),
    ],
)
def test_a_type_is_followed_to_its_definition(scanned, code, caller, names):
    assert sorted({each.name for each in subjects(scanned(code, caller))}) == names


def subjects(found):
    return [each for site in found.sites for each in site.subjects]


def test_tools_are_followed_through_sums_helpers_and_wrappers(scanned):
    code = """
    def a(): ...
    def b(): ...
    def build(more):
        names = [tool.name for tool in more]
        llm.bind_tools([tool(a)] + more)
    """
    found = scanned(code, "build([b])")
    listed = [(site.file, site.slot, [each.name for each in site.subjects]) for site in found.sites]
    assert listed == [("app/caller.py", "tool", ["b"]), ("app/llm.py", "tool", ["a"])]


def test_a_type_that_is_picked_from_a_table_has_its_site_where_it_is_picked(scanned):
    code = "def ask(kinds, name): parse(text_format=kinds.get(name))"
    (site,) = scanned(code, "ask({'a': Item}, 'a')").sites
    assert (site.file, site.subjects[0].name) == ("app/llm.py", "Item")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("def ask(kind): parse(text_format=kind)", "kind"),
        ("def f(kind): parse(text_format=list[kind])", "kind"),
        ("parse(text_format=create_model('Row'))", "create_model"),
        ("def run(k): parse(text_format=k)\nclass A:\n def run(self, x): ...\nA().run(Item)", "k"),
        ("class A:\n kind = Item\nclass B:\n def f(self): parse(text_format=self.kind)", "kind"),
        ("from app.llm import Loop\nparse(text_format=Loop)", "Loop"),
        ("def f(job): parse(text_format=job.type)", "type"),
        ("from search import Search\ncreate(tools=[Search()])", "Search"),
    ],
)
def test_one_that_cannot_be_followed_still_has_its_site(scanned, code, name):
    assert [(each.name, each.is_known) for each in subjects(scanned(code))] == [(name, False)]


def test_another_api_with_the_same_keyword_is_no_site(scanned):
    assert (
        scanned("def say(tts, cfg): tts.convert(model_id='m', output_format=cfg.mp3)").sites == ()
    )


def test_a_file_that_cannot_be_parsed_is_reported(scanned):
    (file,) = scanned("parse(text_format=Item").unparsed
    assert (file.file, file.line, file.may_call) == ("app/llm.py", 4, True)


def test_a_helper_in_another_member_of_a_workspace_is_followed(scanned, write):
    write("packages/core/pyproject.toml", "")
    write("packages/core/src/core/__init__.py", "def ask(kind): parse(text_format=kind)")
    (site,) = scanned("from core import ask\nask(Item)").sites
    assert (site.file, site.subjects[0].name) == ("app/llm.py", "Item")
