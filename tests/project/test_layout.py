"""Which environment is a project's, and which files are its own."""

import base64
import hashlib
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

from arena.load.requirements import read_requirements
from arena.project.layout import find_project, own_files
from arena.runtimes.python.interpreters import interpreter_at

WORKSPACE = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]\n'


@pytest.fixture(autouse=True)
def nothing_active(tmp_path, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def made(folder):
    venv.create(folder, symlinks=True)
    return folder


def environment_of(folder):
    found = find_project(folder).interpreter
    return found and Path(found.program).parents[1]


def test_a_workspaces_environment_is_its_members(write, tmp_path, monkeypatch):
    write("pyproject.toml", WORKSPACE)
    member, other = (write(f"packages/{n}/pyproject.toml", "").parent for n in ("api", "old"))
    shared = made(tmp_path / ".venv")
    assert (environment_of(member), environment_of(other)) == (shared, None)
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "envs/ci")
    assert made(tmp_path / "envs/ci") == environment_of(member)


def test_poetrys_environment_is_found_outside_the_project(write, tmp_path, monkeypatch):
    root = write("app/pyproject.toml", '[tool.poetry]\nname = "My_App"\n').parent
    monkeypatch.setenv("POETRY_CACHE_DIR", str(tmp_path / "cache"))
    made(tmp_path / "cache/virtualenvs/my-app-AAAAAAAA-py3.12")  # of another checkout
    assert environment_of(root) is None
    tag = base64.urlsafe_b64encode(hashlib.sha256(bytes(root)).digest()).decode()[:8]
    assert made(tmp_path / f"cache/virtualenvs/my-app-{tag}-py3.12") == environment_of(root)


def test_condas_environment_is_the_named_one_or_else_the_active_one(write, tmp_path, monkeypatch):
    root = write("app/environment.yml", "name: 'lab'  # ours\ndependencies: [python]\n").parent
    monkeypatch.setenv("CONDA_PREFIX", str(active := made(tmp_path / "conda")))
    assert environment_of(root) == active
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert environment_of(root) is None
    write("home/.conda/environments.txt", f"{active}\n{made(active / 'envs/lab')}\n")
    assert environment_of(root) == active / "envs/lab"


def test_a_python_that_has_every_dependency_serves_where_there_is_no_environment(write, tmp_path):
    write("requirements.txt", "pytest>=1\nabsent-here; os_name == 'java'\n./vendored\n")
    assert find_project(tmp_path).interpreter.has("pytest")
    write("requirements.txt", "pytest\nabsent-here\n")
    assert environment_of(tmp_path) is None
    assert made(tmp_path / "py311") == environment_of(tmp_path)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": "", "uv.lock": "", "requirements.txt": ""}, "uv sync"),
        ({"pyproject.toml": "[project]\ndependencies = ['a']"}, "uv sync"),
        ({"pyproject.toml": "[tool.poetry]\nname = 'a'"}, "poetry install"),
        ({"environment.yaml": "name: a"}, "conda env create -f environment.yaml"),
        ({"environment.yml": "channels: []"}, "conda env create -f environment.yml -p .conda"),
        (
            {"pyproject.toml": "[tool.ruff]", "requirements.txt": ""},
            "uv venv && uv pip install -r requirements.txt",
        ),
        ({"setup.py": ""}, "uv venv && uv pip install -e ."),
    ],
)
def test_the_command_for_an_environment_is_the_projects_own(write, tmp_path, files, command):
    for name, text in files.items():
        write(name, text)
    assert find_project(tmp_path).command_for_an_environment == command


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_requirements_are_read_as_pip_reads_them(write, encoding):
    text = "# café \\\r\n-r base/all.txt\r\n--pre\r\nred[x]==1 \\\r\n  --hash=sha256:0  # why\r\n"
    write("base/all.txt", "blue>=2\n--requirement=../requirements.txt\n")
    file = write("requirements.txt", text.encode(encoding))
    assert read_requirements(file) == ["blue>=2", "red[x]==1"]


def test_a_reinstall_changes_the_fingerprint_wherever_packages_lie(write, tmp_path):
    (site,) = interpreter_at(folder := made(tmp_path / "env")).sites
    write(f"{site}/more.pth", f"{tmp_path / 'extra'}\n{tmp_path / 'my-packages'}\n")
    write("my-packages/app.py", "")
    metadata = write("extra/kit-1.0.dist-info/RECORD", "").parent
    before = interpreter_at(folder)
    assert before.sites == (site, str(tmp_path / "extra")) and before.packages == {"kit": "1.0"}
    assert interpreter_at(folder).fingerprint == before.fingerprint
    shutil.rmtree(metadata)
    write("extra/kit-1.0.dist-info/RECORD", "")
    assert interpreter_at(folder).fingerprint != before.fingerprint


def test_only_tests_and_what_is_generated_are_left_out(write, tmp_path):
    own = [
        "app/build/lib/a.py",
        "build/a.py",
        "dist/a.py",
        "job/a.py",
        "migrations/a.py",
        "test/a.py",
    ]
    others = ["build/lib/a.py", "out/a.py", "app/made.py", "tests/a.py", "test/test_a.py"]
    others += ["py/a.py", "py/pyvenv.cfg", "old/a.py", "old/run.json", "old/evidence.jsonl"]
    for name in (*own, *others, "job/run.json", "pyproject.toml"):
        write(name, "")
    write(".gitignore", "out/\nmade.py\n")
    (tmp_path / "app/self.py").symlink_to("self.py")
    (tmp_path / "app/up").symlink_to("..")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert list(own_files(tmp_path, ".py")) == [tmp_path / name for name in own]
    assert list(own_files(tmp_path / "out", ".py")) == [tmp_path / "out/a.py"]
    write("out/deep/er/a.py", "")
    assert list(own_files(tmp_path / "out/deep", ".py")) == [tmp_path / "out/deep/er/a.py"]
