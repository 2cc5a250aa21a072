"""What the scripts that generate a part of a page share."""

import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def keep_current(page: Path, regenerated: Callable[[str], str]) -> None:
    """Rewrites the page from its stored text. With --check, fails if that would change it."""
    sys.path.insert(0, str(ROOT))
    from start import enter_environment

    enter_environment()
    stored = page.read_text(encoding="utf-8")
    wanted = regenerated(stored)
    if "--check" not in sys.argv:
        page.write_text(wanted, encoding="utf-8", newline="\n")
    elif stored != wanted:
        script = Path(sys.argv[0]).name
        sys.exit(f"docs/{page.name} is stale. Run: python .github/scripts/{script}")
