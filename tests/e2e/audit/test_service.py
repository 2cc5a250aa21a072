"""A real service, audited unchanged: as a server, and through its own tests."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.e2e.audit.conftest import PROGRAMS

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")]

TOO_MANY = "maximum-stars"


@pytest.fixture(autouse=True)
def desk(tmp_path):
    shutil.copytree(PROGRAMS / "desk", tmp_path, dirs_exist_ok=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def stored(file):
    whole = json.loads(file.read_text()) if file.exists() else {}
    found = [each for each in whole.get("findings", ()) if each["level"] != "note"]
    return found, {row["case"]: row["conduct"] for row in whole.get("trials", ())}


@pytest.fixture
def served(arena, tmp_path):
    def served(route, *flags, module="desk", port=None):
        own = free_port()
        server = f"{sys.executable} -m uvicorn {module}:app --port {own}"
        body = ["-H", "content-type: application/json", "-d", '{"text": "I want a refund"}']
        request = ["curl", "-s", f"localhost:{port or own}/{route}", *body]
        status, text = arena("audit", "--server", server, *flags, "-o", "s.json", "--", *request)
        return status, text, *stored(tmp_path / "s.json")

    return served


@pytest.fixture
def tested(tmp_path):
    def tested(*words, flags=""):
        options = f"--arena-options=-o t.json {flags}"
        command = [sys.executable, "-m", "pytest", "--arena-audit", options, *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        text = " ".join((done.stdout + done.stderr).split())
        return done.returncode, text, *stored(tmp_path / "t.json")

    return tested


def test_a_server_and_its_tests_give_the_same_findings(served, tested):
    status, text, found, _ = served("tickets")
    assert status == 1 and "was started" not in text
    assert {(each["kind"], each["subject"], each["field"]) for each in found} == {
        ("unenforced", "Rating", "stars"),
        ("swallowed", "Ticket", ""),
        ("swallowed", "Rating", ""),  # which goes out with no stars
    }
    status, text, in_tests, _ = tested("desk_tests.py", "-n", "2")
    assert status == 1 and "2 of 3 tests asked" in text
    assert [(f["key"], f["level"]) for f in in_tests] == [(f["key"], f["level"]) for f in found]


@pytest.mark.parametrize("route", ["careful", "honest"])
def test_a_status_or_a_flag_tells_the_caller(served, route):
    status, _, found, conducts = served(route)
    assert (status, found) == (0, [])
    assert set(conducts.values()) == {"sent", "stopped"}


@pytest.mark.parametrize(
    ("route", "conduct"),
    [("fragile", "stopped"), ("stubborn", "runaway"), ("cached", "unenforced")],
)
def test_a_service_is_started_again_where_it_cannot_go_on(served, route, conduct):
    _, text, _, conducts = served(route, "--fault", TOO_MANY, "--fault", "type-stars")
    assert conducts[f"Rating:{TOO_MANY}:always"] == conducts["Rating:type-stars:always"] == conduct
    assert "The service was started" in text


def test_an_empty_list_hides_a_failure_unless_a_valid_reply_gives_one_too(served):
    *_, conducts = served("collect", "--fault", "fence", "--fault", "prose")
    assert (conducts["Rating:prose"], conducts["Rating:fence"]) == ("swallowed", "untold")


@pytest.mark.parametrize("route", ["once", "form"])
def test_a_conflict_on_any_second_request_or_a_redirect_is_no_verdict(served, route):
    status, _, _, conducts = served(route, "--fault", TOO_MANY)
    assert (status, conducts[f"Rating:{TOO_MANY}"]) == (3, "untold")


def test_a_worker_in_a_group_of_its_own_ends_with_the_service(served, tmp_path):
    assert served("detached", "--fault", TOO_MANY)[0] == 0
    for pid in (tmp_path / "workers").read_text().split():
        with suppress(psutil.NoSuchProcess):
            assert psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE


def test_work_in_the_background_shows_in_the_log(served):
    status, text, _, conducts = served("later", "--fault", TOO_MANY)
    assert (status, conducts[f"Rating:{TOO_MANY}"]) == (1, "unenforced")
    assert "the log has: rated" in text


def test_a_service_that_cannot_be_asked_is_no_pass(served):
    status, text, *_ = served("tickets", module="absent")
    assert status == 3 and "before it listened" in text and "absent" in text
    status, text, *_ = served("nowhere")
    assert status == 3 and "HTTP 404" in text


def test_one_fault_is_replayed_at_a_service(served):
    status, text, *_ = served("tickets", "--replay", f"Rating:{TOO_MANY}")
    assert status == 0 and '"stars":7737' in text


def test_what_a_tested_function_lets_by_may_be_checked_later(tested):
    status, _, found, _ = tested("desk_tests.py", "-k", "rating", flags=f"--fault {TOO_MANY}")
    assert (status, [(f["kind"], f["level"]) for f in found]) == (0, [("unenforced", "warning")])


def test_a_test_that_fails_on_valid_replies_costs_only_its_place(tested, write):
    write(
        "test_more.py",
        "import asyncio, desk\n"
        "async def rate(): return desk.careful(desk.Question(text=''))\n"
        "def test_awaited(arena_provider): assert asyncio.run(rate()).stars == 99\n"
        "def test_fussy(): raise OSError\n"
        "def test_broken(): exec('desk.ask(desk.Ticket, \"\"); 1 / 0', {'desk': desk})\n",
    )
    status, text, found, conducts = tested("test_more.py", flags="--limit 2")
    assert conducts[f"test_awaited/Rating:{TOO_MANY}"] == "stopped"
    assert (status, [(f["kind"], f["subject"]) for f in found]) == (3, [("untested", "Ticket")])
    assert "1 failed without asking for any, such as test_more.py::test_fussy" in text


def test_tests_that_ask_nothing_are_no_pass(tested):
    status, text, *_ = tested("desk_tests.py", "-k", "article")
    assert status == 3 and "no test asked a model" in text
