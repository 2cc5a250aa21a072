"""What the other commands, and the GitHub action, make of a check of a project's own calls."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from tests.conftest import needs_confinement
from tests.paths import ROOT

pytestmark = [pytest.mark.long, needs_confinement]

ACTION = ROOT / ".github/actions/arena/action.yml"
APP = """
from openai import OpenAI
from pydantic import BaseModel


class Tide(BaseModel):
    heights: {heights}


def forecast(port: str):
    messages = [{{"role": "user", "content": port}}]
    reply = OpenAI().chat.completions.parse(
        model="gpt-4.1", messages=messages, response_format=Tide
    )
    return reply.choices[0].message.parsed


if __name__ == "__main__":
    forecast("Brest")
"""
NOT_STRICT = """
from openai import OpenAI
from pydantic import BaseModel, Field


class Tide(BaseModel):
    port: str = Field(min_length=2, max_length=20)
    height: int = Field(ge=1, le=9)
    hours: list[int] = Field(min_length=1, max_length=4)


def forecast(messages):
    schema = {"name": "Tide", "schema": Tide.model_json_schema()}
    reply = OpenAI().chat.completions.create(
        model="gpt-4.1",
        messages=messages,
        response_format={"type": "json_schema", "json_schema": schema},
    )
    return Tide.model_validate_json(reply.choices[0].message.content)
"""
SOUND, REFUSED = APP.format(heights="list[int]"), APP.format(heights="dict[str, int]")
HERE = ("--python", sys.executable, "--limit", "1")


@pytest.fixture(autouse=True)
def tides(write):
    write("pyproject.toml", '[project]\nname = "tides"\n')
    write("app.py", SOUND)


def test_own_calls_stay_in_sight_beside_the_pairings_that_flags_ask_for(cli, write):
    flags = (*HERE, "--entry", "raw", "--dialect", "gemini", "--fail-on", "none")
    cli("check", *flags, "--out", "old", "--unconfined", "--", "python", "app.py")
    shown = " ".join(cli("show", "old", "app", "Tide:schema", "--full").stdout.split())
    assert "--limit 1 --unconfined --case Tide:schema -- python app.py" in shown
    assert "arena audit" not in shown
    assert "--entry" in cli("show", "old", "app", "Tide:schema", "--repro", exits=2).stderr
    trials = json.loads(cli("report", "old", "--format", "json").stdout)["trials"]
    assert {row["entry"] for row in trials} == {"app", "raw"}

    write("app.py", REFUSED)
    cli("check", *flags, "--out", "new")
    assert "refuses the request over Tide" in cli("diff", "old", "new", exits=1).stdout
    by_cells = ("diff", "old", "new", "--cells")
    changes = json.loads(cli(*by_cells, "--format", "json", exits=1).stdout)["changes"]
    assert ("app", "Tide:schema") in [(each["entry"], each["case"]) for each in changes]
    cli(*by_cells, "-o", "diff.html", exits=1)


def test_the_action_takes_a_command_and_an_interpreter_and_fails_on_an_error(
    write, tmp_path, tmp_path_factory
):
    write("app.py", REFUSED)
    clone = tmp_path_factory.mktemp("clone")
    (folder := clone / ".github/actions/arena").mkdir(parents=True)
    launch = f"[{sys.executable!r}, '-m', 'arena', *sys.argv[1:]]"  # with no install
    (clone / "start.py").write_text(f"import os, sys\nos.execv({sys.executable!r}, {launch})\n")
    variables = {
        "COMMAND": "check",
        "ARGUMENTS": "--limit 1 -- python app.py",
        "PYTHON": sys.executable,
        "BASELINE": "",
        "GITHUB_ACTION_PATH": str(folder),
        "RUNNER_TEMP": str(clone),
        "GITHUB_OUTPUT": str(clone / "output"),
        "GITHUB_STEP_SUMMARY": str(clone / "summary"),
    }
    (step,) = yaml.safe_load(ACTION.read_text())["runs"]["steps"]
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "::error file=app.py,line=7" in done.stdout
    assert "Measured 1 of 1 call" in (clone / "summary").read_text()


def test_a_limit_holds_for_own_calls_even_where_it_is_the_default_for_a_named_type(cli, write):
    write("app.py", NOT_STRICT)

    def bad_replies(*flags):
        done = cli("check", "--python", sys.executable, "--format", "json", *flags)
        return len(json.loads(done.stdout)["trials"]) - 1

    assert bad_replies() == 6 < bad_replies("--limit", "40")
