"""Which function is a tool's body, and that it never runs once the tool is disarmed."""

import asyncio
import functools
import json
import sys
from types import SimpleNamespace
from typing import Any

import pydantic
import pytest

from arena.load.adapters import api_names, load_adapters
from arena.worker import InexpressibleError
from arena.worker.drive.declared import declared_in
from arena.worker.drive.frameworks import Frameworks
from arena.worker.user_tools import is_installed, tool_of

API = api_names(load_adapters())


def ship(ran: list[str]) -> Any:
    def ship(parcel: int) -> str:
        ran.append("body")
        return "shipped"

    return ship


def on_error(error: Exception) -> str:
    return "sorry"


def echo(**arguments: Any) -> dict[str, Any]:
    return arguments


def disarmed(made: Any) -> Any:
    tool = tool_of(made, API)
    assert tool and tool.disarm(echo)
    return tool


def test_a_callback_that_comes_first_is_not_taken_for_the_body() -> None:
    ran: list[str] = []
    made = SimpleNamespace(name="send", handler=on_error, func=ship(ran))
    assert list(disarmed(made).arguments.model_fields) == ["parcel"]
    assert (made.func(3), made.handler(ValueError()), ran) == ({"parcel": 3}, "sorry", [])


def test_a_body_is_found_by_the_tools_name_behind_a_callback() -> None:
    ran: list[str] = []
    made = SimpleNamespace(name="ship", enabled=on_error, runner=SimpleNamespace(target=ship(ran)))
    disarmed(made)
    assert (made.runner.target(3), ran) == ({"parcel": 3}, [])


def test_a_subclass_is_named_after_the_tool_and_not_its_method() -> None:
    class Shipper:  # as a subclass of Google ADK's BaseTool is written
        name = "ship"

        async def run_async(self, *, args: dict[str, Any], tool_context: Any) -> None: ...

    (declared,) = declared_in(Shipper(), "tool", Frameworks({}, API))
    assert declared.tool and declared.names == ["ship", "Shipper"]


def test_a_plain_and_an_async_body_are_both_disarmed() -> None:
    ran: list[str] = []

    async def ship_later(parcel: int) -> None:
        ran.append("async body")

    made = SimpleNamespace(func=ship(ran), coroutine=ship_later)
    disarmed(made)
    assert (made.func(1), asyncio.run(made.coroutine(2))) == ({"parcel": 1}, {"parcel": 2})
    assert ran == []


def test_the_users_own_decorator_does_not_run() -> None:
    ran: list[str] = []

    @functools.wraps(ship(ran))
    def logged(*arguments: Any) -> None:
        ran.append("decorator")

    disarmed(SimpleNamespace(func=logged))
    assert (logged(3), ran) == ({"parcel": 3}, [])


def test_what_a_method_or_a_partial_fills_in_is_not_the_models() -> None:
    class Courier:
        def _run(self, parcel: int) -> str:
            raise AssertionError

    def post(depot: str, parcel: int) -> str:
        raise AssertionError

    courier, bound = Courier(), functools.partial(post, "north")
    for made, call in ((courier, courier._run), (SimpleNamespace(func=bound), bound)):
        assert list(disarmed(made).arguments.model_fields) == ["parcel"]
        assert call(parcel=3) == {"parcel": 3}


def test_a_librarys_tool_with_a_callback_of_the_users_has_no_body() -> None:
    assert tool_of(SimpleNamespace(name="dump", func=json.dumps, handler=on_error), API) is None


def test_a_tool_with_a_second_body_that_stays_armed_is_not_handed_over() -> None:
    tool = tool_of(SimpleNamespace(func=ship([]), coroutine=asyncio.sleep), API)
    assert tool and not tool.disarm(echo)
    with pytest.raises(InexpressibleError, match="was not called"):
        tool.decorated(["types"], lambda **_: "")


def test_a_twin_documents_only_the_parameters_that_it_has() -> None:
    async def renew(shelf: str, title: str) -> str:
        """Renews a loan.

        Args:
            shelf: Where it is,
                which the application knows.
            title: Its title.
        """
        raise AssertionError

    tool = tool_of(functools.partial(renew, "A"), API)
    assert tool
    assert (
        tool.plain([], lambda **_: "").__doc__ == "Renews a loan.\n\nArgs:\n    title: Its title."
    )


def test_only_the_import_paths_libraries_are_installed(monkeypatch: pytest.MonkeyPatch) -> None:
    assert is_installed(json.__file__) and is_installed(pydantic.__file__)
    assert not is_installed("/srv/care-packages/app.py")
    assert not is_installed(f"{sys.base_prefix}/src/app/main.py")
    other = "/srv/app/.venv/lib/python3.12/site-packages"
    monkeypatch.syspath_prepend(other)
    assert is_installed(f"{other}/library.py")
