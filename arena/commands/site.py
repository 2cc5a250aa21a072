"""`arena site`: a run of the matrix, with the grammar engines behind it, as static pages."""

from collections.abc import Iterator
from pathlib import Path

from arena.commands import engines, matrix
from arena.commands.repro import has_changed
from arena.engines import ENGINES
from arena.load.adapters import load_adapters
from arena.report.site.catalogue import Catalogue
from arena.report.site.folder import write_site
from arena.repro.set_ups import set_up
from arena.store.reader import Run


def build(run: Run, folder: Path, *, with_engines: bool = True, repository: str = "") -> int:
    """Writes the site, and returns the number of its files."""
    matrix.check_whole(run)
    catalogue = Catalogue(run)
    catalogue.repository = repository
    catalogue.set_ups = dict(_set_ups(catalogue))
    if with_engines:
        catalogue.engines = engines.results_by_trial(run, catalogue.self_hosted_rows(), ENGINES)
    return write_site(catalogue, folder)


def _set_ups(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """The code to paste for each safest entry whose adapter is still as it was measured."""
    run, adapters = catalogue.run, load_adapters()
    for name in filter(None, (framework.safest for framework in catalogue.frameworks)):
        entry = run.entries[name]
        adapter = adapters.get(entry.adapter)
        if adapter is None or has_changed(adapter, run):
            continue
        if code := set_up(adapter, name, entry.own_dialect, run.packages(name)):
            yield name, code
