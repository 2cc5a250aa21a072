"""`arena site`: a run of the matrix, with the grammar engines behind it, as static pages."""

from pathlib import Path

from arena.commands import engines, matrix
from arena.engines import ENGINES
from arena.report.site.catalogue import Catalogue
from arena.report.site.folder import write_site
from arena.store.reader import Run


def build(run: Run, folder: Path, *, with_engines: bool = True) -> int:
    """Returns how many files it wrote."""
    matrix.check_whole(run)
    catalogue = Catalogue(run)
    if with_engines:
        sent = engines.behind(run, catalogue.self_hosted_rows(), ENGINES)
        catalogue.engines = {
            key: [measured for _, found in schemas for measured in found]
            for key, schemas in sent.items()
        }
    return write_site(catalogue, folder)
