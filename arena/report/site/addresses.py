"""Where each page and each cell's evidence is, from the site's root."""

import re

from arena.analysis.matrix import SCHEMAS
from arena.report.site.catalogue import Framework, Topic
from arena.results import Row

VIEWER = "evidence/index.html"


def address(subject: Topic | Framework, suffix: str = "html") -> str:
    if isinstance(subject, Framework):
        return f"frameworks/{_file_name(subject.id)}.{suffix}"
    if subject.arena == SCHEMAS:
        return f"features/{_file_name(subject.id)}.{suffix}"
    return f"faults/{_file_name(f'{subject.arena}.{subject.id}')}.{suffix}"


def provider_address(name: str) -> str:
    """The page of a provider or a grammar engine."""
    return f"providers/{_file_name(name)}.html"


def pack_of(row: Row) -> str:
    """The name of the file that holds a trial's evidence, with that of the trials like it."""
    return _file_name(f"{row['entry']}.{row['arena']}")


def place_in_pack(row: Row, engine: str = "") -> str:
    return _file_name(f"{row['case']}.{row['dialect']}.{engine or row['provider']}")


def evidence_address(row: Row, engine: str = "") -> str:
    return f"{VIEWER}#{pack_of(row)}/{place_in_pack(row, engine)}"


def _file_name(text: str) -> str:
    """A name that is safe in a path and in an address, and different for different texts."""
    return re.sub(r"[^a-z0-9_.-]", lambda match: f"~{ord(match[0]):x}~", text)
