"""Writes the site's files, into a folder that is new or holds an earlier site."""

from pathlib import Path

from arena.errors import bad_input
from arena.files import write_atomically
from arena.load.text import read_text
from arena.report.site.catalogue import Catalogue
from arena.report.site.pages import FOLDERS, STYLE, pages

_WRITTEN = "arena-site.txt"  # lists the files that were written, so that no other is ever removed


def write_site(catalogue: Catalogue, folder: Path) -> int:
    """Writes the site, removes an earlier one's other pages, and returns the count of files."""
    if not catalogue.frameworks:
        what = "has no call that a framework's docs put first, so there is nothing to rank"
        raise bad_input(what, "run `arena matrix` on more entries.", file=catalogue.run.folder)
    try:
        return _write(catalogue, folder)
    except OSError as error:
        fix = "name a folder that you can write to."
        raise bad_input(f"cannot be written: {error.strerror}", fix, file=folder) from None


def check_may_fill(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()) and not (folder / STYLE).exists():
        fix = "name a new or empty folder, or one that `arena site` wrote."
        raise bad_input("holds other files", fix, file=folder)


def _write(catalogue: Catalogue, folder: Path) -> int:
    check_may_fill(folder)
    for name in FOLDERS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    listing = folder / _WRITTEN
    earlier = set(read_text(listing).splitlines()) if listing.exists() else set()
    written = set()
    for name, text in pages(catalogue):
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
        written.add(name)
    for name in ("", *FOLDERS):
        for path in list((folder / name).iterdir()):
            if (page := path.relative_to(folder).as_posix()) in earlier and page not in written:
                path.unlink()
    write_atomically(listing, (f"{name}\n" for name in sorted(written)))
    return len(written)
