"""Each file of the site. All pages but the first are one folder deep, and links are relative."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from arena import __version__
from arena.analysis import matrix
from arena.dialects import BY_NAME
from arena.escaping import for_terminal
from arena.model import USUAL_DIALECT, Case
from arena.providers import LIVE
from arena.report import engines, rules
from arena.report.document import capital
from arena.report.explained import explain
from arena.report.html import blocks
from arena.report.html.packing import columns, packed
from arena.report.html.page import asset, colours, printable
from arena.report.matrix.cells import NOT_APPLICABLE, SIMULATED, own_api
from arena.report.show import show, show_in_engine
from arena.report.site import search
from arena.report.site.addresses import (
    VIEWER,
    address,
    evidence_address,
    pack_of,
    place_in_pack,
    provider_address,
)
from arena.report.site.catalogue import Catalogue, Framework
from arena.report.site.comparison import SiteComparison
from arena.report.site.history import SiteHistory
from arena.report.site.providers import engine_pages, provider_pages
from arena.report.vocabulary import COLOURS, EFFECTS, LAPSES, NO_TYPED_OUTPUT, STATES, TIERS
from arena.report.words import SLOTS, count, provider
from arena.results import Row

STYLE, SCRIPT = "arena-site.css", "arena-site.js"
FOLDERS = ("features", "faults", "frameworks", "providers", "evidence")
_SHARED_SCRIPTS = ("dom.js", "unpack.js")  # with the one-file report
_OWN_SCRIPTS = ("copy.js", "grid.js", "cell.js", "search.js")


def pages(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Each file's path and text. Evidence comes last: that of each cell that was linked to."""
    site = _SitePages(catalogue)
    yield STYLE, asset("page.css") + asset("blocks.css") + colours() + _own_asset("site.css")
    findable = list(map(asdict, search.index(catalogue, site.providers, site.grammars)))
    scripts = [*map(asset, _SHARED_SCRIPTS), *map(_own_asset, _OWN_SCRIPTS)]
    yield SCRIPT, f"const FINDABLE = {json.dumps(findable)};\n{''.join(scripts)}"
    yield "index.html", site.render("home.html", root="")
    for topic in catalogue.features.values():
        yield address(topic), site.render("feature.html", topic=topic)
    for faults in catalogue.faults.values():
        for topic in faults.values():
            yield address(topic), site.render("fault.html", topic=topic)
    for framework in catalogue.frameworks:
        yield address(framework), site.render("framework.html", framework=framework)
        yield address(framework, "svg"), site.render("badge.svg", framework=framework)
    for page in site.providers:
        yield provider_address(page.provider.name), site.render("provider.html", page=page)
    for grammar in site.grammars:
        yield provider_address(grammar.engine), site.render("engine.html", page=grammar)
    yield VIEWER, site.render("evidence.html")
    yield from site.packs()


class _SitePages:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.history = SiteHistory(catalogue)
        self.providers = list(provider_pages(catalogue))
        self.grammars = list(engine_pages(catalogue))
        self._unwritten: list[tuple[Row, str]] = []  # each with its engine, or ""
        self._linked: set[str] = set()
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            finalize=printable,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["html"] = lambda document: Markup(blocks.render(document))
        self._templates.filters["pretty"] = lambda v: json.dumps(v, indent=2, ensure_ascii=False)
        self._templates.filters.update(capital=capital, topic=catalogue.topic_of, wbr=_breakable)
        self._templates.globals.update(
            providers=self.providers,
            rule_ids={p.provider.name: {rule.id for rule in p.rules} for p in self.providers},
            provider_address=provider_address,
            maker=lambda dialect: BY_NAME[dialect].maker,
            wording=rules.wording,
            scope=rules.scope,
            error_texts=rules.error_texts,
            example=engines.example,
            count=count,
            GRADES=rules.GRADES,
            EFFECTS=EFFECTS,
            LAPSES=LAPSES,
            STATES=STATES,
            catalogue=catalogue,
            records=catalogue.records,
            matrix=matrix,
            explain=explain,
            ENGINES=engines.NAMES if catalogue.engines else {},
            TIERS=TIERS | {None: NO_TYPED_OUTPUT},
            SLOTS=SLOTS,
            named=provider,
            own_api=own_api,
            key_of=lambda dialect: LIVE[BY_NAME[dialect].maker].keys[0],
            USUAL_DIALECT=USUAL_DIALECT,
            COLOURS=COLOURS,
            NOT_APPLICABLE=NOT_APPLICABLE,
            SIMULATED=SIMULATED,
            STYLE=STYLE,
            SCRIPT=SCRIPT,
            version=__version__,
            address=address,
            evidence=self._evidence,
            losses=self._losses,
            kept=self._kept,
            past=self.history,
            comparison=SiteComparison(catalogue),
        )

    def render(self, template: str, root: str = "../", **values: object) -> str:
        return self._templates.get_template(template).render(root=root, **values)

    def packs(self) -> Iterator[tuple[str, str]]:
        """The evidence of each cell that was linked to, in a file for each entry and arena."""
        by_pack: dict[str, list[tuple[str, str, Row, str]]] = defaultdict(list)
        while self._unwritten:  # a verdict may link to more
            row, engine = self._unwritten.pop()
            verdict = self.render("verdict.html", row=row, engine=engine)
            by_pack[pack_of(row)].append((place_in_pack(row, engine), verdict, row, engine))
        for name, cells in by_pack.items():
            records = (
                {"place": place, "verdict": verdict, "evidence": self._shown_for(row, engine)}
                for place, verdict, row, engine in sorted(cells, key=lambda cell: cell[0])
            )
            yield f"evidence/{name}.js", f'addPack("{name}", "{packed(columns(records))}");\n'

    def _shown_for(self, row: Row, engine: str) -> str:
        run = self.catalogue.run
        if engine and row["kind"] == "wire":
            shown = show_in_engine(run, row, engine, self.catalogue.measured(row, engine))
        else:
            shown = show(run, row, portable=True)
        return blocks.render(shown[1:])

    def _evidence(self, row: Row, engine: str = "") -> str:
        if (path := evidence_address(row, engine)) not in self._linked:
            self._linked.add(path)
            self._unwritten.append((row, engine))
        return path

    def _schema_rows(self, case: Case, framework: Framework) -> list[Row | None]:
        """The case's trial on each provider."""
        return [
            self.catalogue.row(matrix.SCHEMAS, case.id, framework.lead, dialect=dialect)
            for dialect in self.catalogue.models
        ]

    def _losses(self, case: Case) -> dict[str, list[Row]]:
        """Each thing that goes wrong, with the trials where it does. The commonest is first."""
        found: dict[str, list[Row]] = defaultdict(list)
        for row in self._shown(case):
            if (result := explain(row)).is_lost:
                found[result.sentence].append(row)
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))

    def _kept(self, case: Case) -> tuple[int, int]:
        """How many cells kept the schema, and how many tested it."""
        kept = [row["kept"] for row in self._shown(case) if row["kind"] == "wire"]
        return kept.count(True), len(kept) - kept.count(None)

    def _shown(self, case: Case) -> Iterator[Row]:
        for framework in self.catalogue.frameworks:
            yield from filter(None, self._schema_rows(case, framework))


def _own_asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _breakable(call: str) -> Markup:
    """A call that a narrow column may break between its words, and nowhere else."""
    return Markup("<wbr>").join(re.split(r"(?<=\S[(=._])", for_terminal(call)))
