"""`arena_provider` and arena's flags. Every pytest run loads this file, so it imports late."""

import inspect
import os
import socket
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from arena.server.local import LocalProvider

_OF_THE_SESSION = pytest.StashKey["LocalProvider"]()
_OF_THE_TEST = pytest.StashKey["LocalProvider"]()
_HELP = "point the vendors' SDKs at a simulated model, before any test module is imported"
_UNUSED = "arena_provider was given a script, and got no request."
_TEST_TOOLS = ("_pytest.monkeypatch", "unittest.mock", "mock.mock")

_refused: list[str] = []  # the providers' hosts that this test has asked for


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("arena")
    group.addoption("--arena", action="store_true", help=_HELP)
    group.addoption(
        "--arena-audit",
        action="store_true",
        help="run the tests that ask a model again under each bad reply, and report the findings",
    )
    group.addoption(
        "--arena-options",
        default="",
        metavar="FLAGS",
        help="flags of `arena audit`, as in --arena-options='--allow-host localhost:5432'",
    )
    parser.addini("arena", _HELP, type="bool", default=False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    """Acts before conftest.py can import the application, in xdist workers too."""
    asked = early_config.known_args_namespace
    if asked.arena_audit:
        from arena import pytest_audit

        pytest_audit.take_over(early_config)
    elif asked.arena or early_config.getini("arena"):
        stack = ExitStack()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        early_config.stash[_OF_THE_SESSION] = stack.enter_context(_pointed_at(patch, early_config))
        early_config.add_cleanup(stack.close)
    yield


@pytest.fixture
def arena_provider(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator["LocalProvider"]:
    """A simulated model on loopback, with the vendors' SDKs pointed at it."""
    with ExitStack() as stack:
        if request.config.option.arena_audit:  # whose own model is asked, whatever the script
            from arena.server.local import LocalProvider

            yield stack.enter_context(LocalProvider())
            return
        provider = request.config.stash.get(_OF_THE_SESSION, None)
        provider = provider or stack.enter_context(_pointed_at(monkeypatch, request.config))
        request.node.stash[_OF_THE_TEST] = provider
        provider.reset()
        _refused.clear()
        yield provider
        provider.reset()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Notices a test that passed without using its script, and so may have tested nothing."""
    provider = item.stash.get(_OF_THE_TEST, None)
    if provider is None or not provider.has_unused_script:
        return
    if _OF_THE_SESSION in item.config.stash:
        pytest.fail(f"{_UNUSED} Does the client have a fixed address, or a cache?", pytrace=False)
    advice = "A client that was built at import goes elsewhere: run pytest with --arena."
    if _refused:  # the application hid that error, and the test passed by it
        pytest.fail(f"{_UNUSED} One for {_refused[0]} was refused. {advice}", pytrace=False)
    item.warn(pytest.PytestWarning(f"{_UNUSED} {advice}"))


@contextmanager
def _pointed_at(patch: pytest.MonkeyPatch, config: pytest.Config) -> Iterator["LocalProvider"]:
    from arena.server.local import LocalProvider

    hosts = _own_hosts(config.rootpath)
    with LocalProvider(hosts=hosts) as provider:
        variables = provider.environment
        for name, value in variables.items():
            patch.setenv(name, value)
        _pin(patch, variables)
        _refuse_models(patch, hosts, provider.base_url())
        yield provider


@cache
def _own_hosts(root: Path) -> Mapping[str, str]:
    from arena.errors import InputError
    from arena.project.layout import find_project

    try:
        return find_project(root).settings.hosts
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def _pin(patch: pytest.MonkeyPatch, variables: Mapping[str, str]) -> None:
    """Keeps a .env file from bringing back a real key or address. A test may still patch them."""
    from arena.providers.lookup import is_a_models_key
    from arena.server import guard

    set_variable = type(os.environ).__setitem__

    def set_unless_pinned(environ: Any, name: str, value: str) -> None:
        is_pinned = isinstance(name, str) and (name in variables or is_a_models_key(name))
        if is_pinned and not _is_called_by_a_test_tool():
            value = variables.get(name, guard.DUMMY_KEY)
        set_variable(environ, name, value)

    patch.setattr(type(os.environ), "__setitem__", set_unless_pinned)


def _is_called_by_a_test_tool() -> bool:
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__") for frame, _ in frames)
    between = (__name__, "os", "collections.abc", "_collections_abc")
    return next((name for name in modules if name not in between), None) in _TEST_TOOLS


def _refuse_models(patch: pytest.MonkeyPatch, hosts: Mapping[str, str], local: str) -> None:
    """Stops a client with a provider's fixed address. Other hosts stay open for the tests."""
    from arena.providers.lookup import fixed_hosts, own_provider_at, serves_models

    look_up = socket.getaddrinfo

    def look_up_unless_a_model(host: Any, port: Any, *arguments: Any, **keywords: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host or ""
        # The local provider is at 127.0.0.1, which a glob of the user's may match.
        is_own = own_provider_at(f"{name}:{port}", hosts) and f"//{name}:{port}/" not in local
        if is_own or (":" not in name and serves_models(name)):
            _refused.append(name)
            raise ConnectionRefusedError(f"arena refused {name}: this test's model is simulated")
        return look_up(host, port, *arguments, **keywords)

    patch.setattr(socket, "getaddrinfo", look_up_unless_a_model)
    # A proxy would look the name up in its own process.
    direct = ",".join(["127.0.0.1", *fixed_hosts()])
    for name in ("NO_PROXY", "no_proxy"):
        patch.setenv(name, direct, prepend=",")
