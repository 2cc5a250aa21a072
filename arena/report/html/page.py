"""Puts the template, the styles, the script and the data into one file that fetches nothing."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.resources import files
from typing import get_args
from urllib.parse import urlencode

from jinja2 import Environment
from markupsafe import Markup

from arena import __version__
from arena.escaping import for_terminal
from arena.model import Json
from arena.report.document import Cell, Document, capital
from arena.report.html import blocks, packing
from arena.report.html.packing import Shown
from arena.report.vocabulary import COLOURS, HARMS, STATES, TIERS
from arena.report.words import asks_by
from arena.results import SILENT_FAILURES, Mechanism
from arena.store.reader import Run

_ASSETS = files(__package__) / "assets"
_STYLES = ("page", "blocks", "heatmap", "evidence")
_SCRIPTS = (
    *("dom", "theme", "unpack", "data", "address", "filters", "ranking", "answer"),
    *("heatmap", "compare", "evidence", "main"),
)


@dataclass(frozen=True)
class Page:
    """The content of an HTML report."""

    title: str
    trials: Sequence[Shown]
    arenas: Sequence[Json]  # from `views`
    headline: str = ""  # or else the script words one for what the filters show
    notice: Document | None = None  # above all: errors, and trials that are missing
    opening: Document | None = None
    tables: Document | None = None  # folded away at the end
    lacks_trials: bool = False  # then no entry is called clean

    @cached_property
    def runs(self) -> dict[str, Run]:
        return {trial.side: trial.run for trial in self.trials}


def render(page: Page) -> str:
    trials = sorted(page.trials, key=lambda trial: trial.neighbourhood)
    numbers = {f"{trial.side}{trial.row['key']}": number for number, trial in enumerate(trials)}
    groups: list[Json] = []  # each cell that has several trials, or a verdict of its own

    def link(cell: Cell) -> str | None:
        if not (own := [numbers[key] for key in cell.trials if key in numbers]):
            return None
        place = {name: value for name, value in trials[own[0]].place.items() if value}
        if len(own) > 1 or cell.why:
            groups.append({"trials": own, "word": cell.text, "tone": cell.tone, "why": cell.why})
            place["group"] = str(len(groups))
        return "#" + urlencode(place)

    parts = {"notice": page.notice, "opening": page.opening, "tables": page.tables}
    rendered = {name: Markup(blocks.render(part or [], link)) for name, part in parts.items()}
    data = {
        "arenas": page.arenas,
        "entries": {side: _entries(run) for side, run in page.runs.items()},
        "packages": {side: _packages(run) for side, run in page.runs.items()},
        "states": {name: asdict(state) for name, state in STATES.items()},
        "tiers": {name: asdict(tier) for name, tier in TIERS.items()},
        "harms": {name: capital(term.word) for name, term in HARMS.items()},
        "silentFailures": SILENT_FAILURES,
        "mechanisms": {name: asks_by(name, strict=False) for name in get_args(Mechanism)},
        "trialsAChunk": packing.TRIALS_A_CHUNK,
        "hasHeadline": bool(page.headline),
        "lacksTrials": page.lacks_trials,
        "groups": groups,
        "index": packing.index(trials),
    }
    style = "".join(asset(f"{name}.css") for name in _STYLES) + colours()
    script = "".join(asset(f"{name}.js") for name in _SCRIPTS)
    environment = Environment(autoescape=True, finalize=printable, keep_trailing_newline=True)
    return environment.from_string(asset("page.html")).render(
        page=page,
        version=__version__,
        **rendered,
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=packing.packed(data),
        chunks=packing.chunks(trials),
    )


def _entries(run: Run) -> Json:
    return [
        {
            "id": name,
            "adapter": entry.adapter,
            "framework": entry.framework,
            "product": entry.product_name,
            "recommended": bool(entry.recommended),
            "description": entry.description,
            "control": entry.is_control,
            "version": run.version(name),
        }
        for name, entry in run.entries.items()
    ]


def _packages(run: Run) -> dict[str, str]:
    return {
        entry.adapter: "\n".join(f"{n}=={release}" for n, release in run.packages(name).items())
        for name, entry in run.entries.items()
    }


def colours() -> str:
    rules = (
        f".c-{name}{{--fill:light-dark({light[0]},{dark[0]});--mark:light-dark({light[1]},{dark[1]})}}"
        for name, (light, dark) in COLOURS.items()
    )
    return "".join(rules).replace("none,none", "transparent,transparent")


def asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def printable(value: object) -> object:
    return for_terminal(value) if type(value) is str else value


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
