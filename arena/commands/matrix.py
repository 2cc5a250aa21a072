"""`arena matrix`: the feature matrix's files, from a keyless run."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from arena.analysis.matrix import ANSWERS, ARENAS, measure, needed, on_hosts
from arena.errors import Problem, StoppedError, bad_input
from arena.files import write_atomically
from arena.load.adapters import load_adapters
from arena.load.text import read_text
from arena.model import KEYLESS_RESPONDERS
from arena.report.document import Document
from arena.report.formats.markdown import render
from arena.report.matrix import cells, headline, hosts, pages
from arena.report.matrix.changes import changes
from arena.report.matrix.picture import picture
from arena.report.names import fault_titles
from arena.run.engine import carry_out
from arena.run.options import Observer, RunOptions
from arena.run.plan import make_plan, plan_of
from arena.store import matrix as matrix_file
from arena.store.matrix import Record
from arena.store.reader import Run

PAGE, DATA, PICTURE = (f"docs/feature-matrix.{suffix}" for suffix in ("md", "json", "svg"))
README, HOSTS_PAGE = "README.md", "docs/hosts.md"
START, END = "<!-- arena matrix -->", "<!-- /arena matrix -->"


def run_matrix(options: RunOptions, observer: Observer | None = None) -> Run:
    options = replace(
        options,
        targets=replace(options.targets, providers=KEYLESS_RESPONDERS),
        output=replace(options.output, report="matrix"),
    )
    observer = observer or Observer()
    planned = make_plan(ARENAS, options, observer)
    trials = needed(planned.trials)
    if options.selection.entries:  # the core entries alone must need no host's packages
        trials += on_hosts(planned.trials)
    planned = plan_of(planned.arenas, planned.adapters, trials, options, observer)
    return carry_out(planned, options, observer)


def files_from(stored: Run, root: Path = Path()) -> dict[Path, str]:
    """What each file should hold. An entry that the run left out keeps its stored row."""
    check_whole(stored)
    known = [entry.id for adapter in load_adapters().values() for entry in adapter.entries]
    found, measured = read_records(root), measure(stored)
    has_hosts = any("hosts" in record for record in measured.values())
    for name, record in measured.items():
        keeps_hosts = not has_hosts and "hosts" in found.get(name, ())
        found[name] = record | {"hosts": found[name]["hosts"]} if keeps_hosts else record
    records = {name: found[name] for name in (*known, *measured) if name in found}
    try:
        titles = fault_titles(stored.arenas[ANSWERS])
        return {root / name: text for name, text in _texts(records, titles, root)}
    except (LookupError, TypeError, AttributeError):
        raise matrix_file.damaged(root / DATA) from None


def stale(files: Mapping[Path, str]) -> dict[Path, list[str]]:
    """The files that differ, and how."""
    stored = {path: read_text(path) if path.exists() else "" for path in files}
    return {
        path: changes(path.name, stored[path], text)
        for path, text in files.items()
        if stored[path] != text
    }


def write(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        try:
            write_atomically(path, text)
        except OSError as error:
            fix = "make it writable, then repeat the command with --from and the run's folder."
            raise bad_input(f"cannot be written: {error.strerror}", fix, file=path) from None


def read_records(root: Path = Path()) -> dict[str, Record]:
    return matrix_file.read(root / DATA)


def _texts(
    records: Mapping[str, Record], titles: Mapping[str, str], root: Path
) -> Iterator[tuple[str, str]]:
    yield DATA, matrix_file.text_of(records, cells.SIMULATED)
    yield PAGE, render(pages.page(records))
    yield PICTURE, picture(records, titles)
    yield from _between_marks(
        root, README, headline.headline(records, cells.on_page(PAGE, records))
    )
    yield from _between_marks(root, HOSTS_PAGE, hosts.tables(records))


def _between_marks(root: Path, name: str, block: Document) -> Iterator[tuple[str, str]]:
    if (root / name).exists():
        marked_text = f"{START}\n{render(block)}{END}"
        marked = re.compile(f"{START}.*?{END}", re.DOTALL)
        text, found = marked.subn(lambda _: marked_text, read_text(root / name))
        if found:
            yield name, text


def check_whole(stored: Run) -> None:
    folder, header = stored.folder, stored.header
    if header["report"] != "matrix":
        fix = "name a folder that `arena matrix --out` or `arena merge` wrote."
        raise bad_input("is not a run of the matrix", fix, file=folder)
    if header["shard"]:
        raise bad_input("is one shard alone", "join them with `arena merge`.", file=folder)
    outcomes = [row["outcome"] for row in stored.rows()]
    if errors := outcomes.count("error"):
        what = f"{errors} trials ended in error, so no matrix is made from this run"
        fix = f"see why with `arena report {folder} --brief`, then add --out {folder} --resume."
        raise StoppedError(Problem(what, fix, str(folder)))
    if len(outcomes) < header["trials"]:
        raise bad_input("is unfinished", "finish it with --resume.", file=folder)
