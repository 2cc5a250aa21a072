"""Whatever people have loads, in their own environment, and a module that fails stops no other."""

import sys
import venv

import psutil
import pytest

from arena.errors import InputError
from arena.load.adapters import load_adapters
from arena.project.layout import find_project
from arena.project.sources import Sources


@pytest.fixture
def read(store, monkeypatch):
    monkeypatch.chdir(store)

    def sources(*named, seconds=60):
        with Sources(find_project(), seconds=seconds, use_cache=False) as reader:
            return reader.read_all(named)

    return sources


def test_each_way_to_name_a_type(read):
    named = ("src/store/models.py:Stock", "store.models:Label", "store.models:list[Visit]")
    stock, label, visits = read(*named)
    assert label.schema["required"] == ["text"] and visits.schema["type"] == "array"
    assert stock.locate("/properties/counts") == ("src/store/models.py", 13)
    assert stock.locate("/$defs/Shelf/properties/row/minimum") == ("src/store/parts.py", 5)


def test_an_adapter_from_another_folder_says_where_a_tool_keeps_its_body(
    write, tmp_path, monkeypatch
):
    manifest = '[api]\nbody_attributes = ["worker"]\n[entries.acme]\ncall = "ask"'
    write("elsewhere/acme/adapter.toml", manifest)
    tool = "def ship(parcel: int): ...\ntool = types.SimpleNamespace(name='send', worker=ship)"
    write("tools.py", f"import types\n{tool}")
    monkeypatch.chdir(tmp_path)
    with Sources(find_project(), load_adapters(["elsewhere/acme"])) as reader:
        (found,) = reader.read_all(["tools.py:tool"])
    assert (found.name, list(found.schema["properties"])) == ("send", ["parcel"])


def test_a_file_gives_its_outermost_types(read):
    assert [each.name for each in read("src/store/models.py")] == ["Stock", "Label", "Visit"]


def test_a_broken_schema_in_a_folder_is_named_and_other_data_is_not(read, write):
    write("api/sound.json", '{"type": "object", "required": ["n"]}')
    write("api/misspelt.yaml", "type: object\nproperties:\n  n: {type: integre}\n")
    write("api/dangling.json", '{"type": "object", "properties": {"n": {"$ref": "gone.json"}}}')
    write("api/cut.json", '{"type": "object", "properties": {')
    write("api/place.json", '{"type": "Feature", "properties": {"size": {"beds": 4}}}')
    write("api/chart.yaml", "name: {{ .Values.name }\n")
    is_broken = {each.name: bool(each.problems) for each in read("api")}
    assert is_broken == {"sound": False, "misspelt": True, "dangling": True, "cut": True}


def test_a_link_to_itself_is_no_file(cli, tmp_path):
    (tmp_path / "loop.py").symlink_to("loop.py")
    assert "no such file" in cli("lint", "loop.py:Thing", exits=2).stderr


def test_a_misspelt_name_gets_a_suggestion(read):
    with pytest.raises(InputError, match='did you mean "Stock"'):
        read("store.models:Stok")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import time\ntime.sleep(600)", "did not finish in"),
        ("import os\nos._exit(7)", "ended the process, with status 7"),
        ("import sys\nsys.exit(2)", "line 2: importing it raised SystemExit"),
        ("import not_installed", "No module named 'not_installed'"),
        ("def broken(:\n", "line 1: importing it raised SyntaxError"),
        ("import os\nos.environ['DATABASE_URL']", "set it under `env`"),
    ],
)
def test_a_module_that_fails_is_named_and_the_others_load(read, write, source, said):
    write("bad.py", source)
    before = psutil.Process().children(recursive=True)
    bad, good = read("bad.py:Thing", "store.parts:Shelf", seconds=8 if "sleep" in source else 60)
    assert said in str(bad.problems[0]) and good.schema["required"] == ["row"]
    assert psutil.Process().children(recursive=True) == before


def test_the_users_code_sees_a_stand_in_for_each_key(read, write, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "a real one")
    write("keys.py", "import os, typing\nKey = typing.Literal[os.environ['ACME_API_KEY']]")
    assert read("keys.py:Key")[0].schema["const"] == "local-key"


def test_a_package_of_the_projects_own_environment_loads_and_nothing_is_installed(
    read, store, write
):
    venv.create(store / ".venv")
    site = next((store / ".venv").glob("lib/*/site-packages"))
    (site / "only_here.py").write_text("LIMIT = 41\n")
    model = "class Box(pydantic.BaseModel):\n    size: int = pydantic.Field(le=only_here.LIMIT)"
    write("box.py", f"import only_here, pydantic\n{model}")
    assert read("box.py:Box")[0].schema["properties"]["size"]["maximum"] == 41
    assert [each.name for each in site.iterdir()] == ["only_here.py"]


def test_a_dot_in_a_name_or_a_package_called_arena_is_no_obstacle(read, write):
    model = "import pydantic\n{}\nclass Seat(pydantic.BaseModel):\n    row: int = ROW\n"
    for package in ("arena", "api.v2"):
        write(f"{package}/__init__.py", "")
        write(f"{package}/rows.py", "ROW = 7\n")
    files = {
        "v1.2.py": "ROW = 7",
        "api.v2/seats.py": "from .rows import ROW",
        "api.v2/v2.1.py": "from .rows import ROW",
        "arena/model.py": "from arena.rows import ROW",
    }
    for name, line in files.items():
        write(name, model.format(line))
        assert read(f"{name}:Seat")[0].schema["properties"]["row"]["default"] == 7


def test_an_interpreter_that_is_none_is_named(store, monkeypatch):
    monkeypatch.chdir(store)
    assert find_project(python=sys.executable).interpreter.has("pytest")
    with pytest.raises(InputError, match=r"cannot be run.*\n.*--python"):
        assert find_project(python="nowhere").interpreter


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="Pydantic takes it there")
def test_a_typed_dict_that_pydantic_refuses_gets_its_own_fix(read, write):
    write("old.py", "from typing import TypedDict\nclass Grade(TypedDict):\n    ok: bool")
    with pytest.raises(InputError, match="import TypedDict from typing_extensions"):
        read("old.py:Grade")


@pytest.mark.parametrize(
    ("table", "said"),
    [('entrys = ["raw"]', 'did you mean "entries"'), ('ignore = ["lose"]', '"loosened"')],
)
def test_a_slip_in_the_settings_is_named(store, write, monkeypatch, table, said):
    monkeypatch.chdir(store)
    write("pyproject.toml", f"[tool.arena]\n{table}\n")
    with pytest.raises(InputError, match=said):
        find_project()
