"""mypy covers the product's main data."""

import shutil
import subprocess
import sys

import pytest

from tests.paths import ROOT


@pytest.mark.slow
def test_a_misspelt_field_and_a_kind_that_lacks_a_function_fail_mypy(tmp_path):
    shutil.copytree(ROOT / "arena", tmp_path / "arena")
    for name in ("pyproject.toml", "pytest_framework_arena.py"):
        shutil.copy(ROOT / name, tmp_path)
    edits = {
        "analysis/tally.py": ('row["calls"]', 'row["cals"]'),
        "analysis/kinds/wire.py": ("def worse(", "def worsened("),
        "report/kinds/wire.py": ("def detail(", "def details("),
    }
    for name, (old, new) in edits.items():
        file = tmp_path / "arena" / name
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "mypy"], cwd=tmp_path, capture_output=True, text=True
    )
    failing = {line.partition(":")[0] for line in done.stdout.splitlines() if ": error:" in line}
    assert 'has no key "cals"' in done.stdout
    assert {"arena/analysis/kinds/__init__.py", "arena/report/kinds/__init__.py"} <= failing
