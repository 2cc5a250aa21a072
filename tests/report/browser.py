"""Importing this skips a module where Playwright is not installed."""

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
