"""Makes every Python process of a user's command report to arena, by way of PYTHONPATH."""

import importlib.util
import sys
from pathlib import Path

_spec = importlib.util.spec_from_file_location("arena", Path(__file__).parents[3] / "__init__.py")
assert _spec is not None and _spec.loader is not None
sys.modules["arena"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["arena"])

from arena.worker.drive.marks import Marks  # noqa: E402

Marks.install(disarms=False)
