"""Where the tests find the project's files."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
# Public data sets that are not part of the project. A test that reads one skips without it.
DATA = ROOT.parent / "shared" / "data"
