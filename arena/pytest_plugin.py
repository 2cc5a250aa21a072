"""`arena_provider` and `--arena`. Every pytest run loads this file, so it imports late."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from arena.provider.local import LocalProvider

_OF_THE_SESSION = pytest.StashKey["LocalProvider"]()
_OF_THE_TEST = pytest.StashKey["LocalProvider"]()
_HELP = "point the vendors' SDKs at a simulated model, before any test module is imported"
_UNUSED = "arena_provider was given a script, and got no request."


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("arena").addoption("--arena", action="store_true", help=_HELP)
    parser.addini("arena", _HELP, type="bool", default=False)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before conftest.py, which may import the application. Each xdist worker comes here too."""
    if early_config.known_args_namespace.arena or early_config.getini("arena"):
        stack = ExitStack()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        early_config.stash[_OF_THE_SESSION] = stack.enter_context(_pointed_at(patch))
        early_config.add_cleanup(stack.close)


@pytest.fixture
def arena_provider(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator["LocalProvider"]:
    """A simulated model on loopback, with the vendors' SDKs pointed at it."""
    with ExitStack() as stack:
        provider = request.config.stash.get(_OF_THE_SESSION, None)
        provider = provider or stack.enter_context(_pointed_at(monkeypatch))
        request.node.stash[_OF_THE_TEST] = provider
        provider.reset()
        yield provider
        provider.reset()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """After a test that passed: its script may have tested nothing."""
    provider = item.stash.get(_OF_THE_TEST, None)
    if provider is None or not provider.has_unused_script:
        return
    if _OF_THE_SESSION in item.config.stash:
        pytest.fail(f"{_UNUSED} Does the client have a fixed address, or a cache?", pytrace=False)
    advice = "A client that was built at import goes elsewhere: run pytest with --arena."
    item.warn(pytest.PytestWarning(f"{_UNUSED} {advice}"))


@contextmanager
def _pointed_at(patch: pytest.MonkeyPatch) -> Iterator["LocalProvider"]:
    from arena.provider.local import LocalProvider

    with LocalProvider() as provider:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        for name in ("NO_PROXY", "no_proxy"):
            patch.setenv(name, "127.0.0.1", prepend=",")
        yield provider
