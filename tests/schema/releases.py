"""Makes an older release of a server the one whose rules apply."""

from contextlib import contextmanager
from unittest.mock import patch

from arena.schema import rules
from arena.schema.rules import catalogue


@contextmanager
def as_of(release):
    """With no release, nothing changes."""
    usual = catalogue.release_of
    _forget()
    with patch.object(catalogue, "release_of", lambda book: release or usual(book)):
        try:
            yield
        finally:
            _forget()


def _forget():
    for cached in (catalogue.rules_for, rules._findings, rules._as_enforced):
        cached.cache_clear()
