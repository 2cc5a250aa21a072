"""Each file of the site. All pages but the first are one folder deep, and links are relative."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from arena import __version__
from arena.analysis import matrix
from arena.dialects import BY_NAME
from arena.model import USUAL_DIALECT, Case
from arena.providers import LIVE
from arena.report import engines
from arena.report.document import Cell, Document, Items
from arena.report.explained import explain
from arena.report.html import blocks
from arena.report.html.page import asset, colours, printable
from arena.report.matrix.cells import NOT_APPLICABLE, SIMULATED, own_api
from arena.report.matrix.headline import headline
from arena.report.matrix.pages import by_tier, settings_and_harms
from arena.report.names import fault_titles
from arena.report.show import show
from arena.report.site.catalogue import Catalogue, Framework, Topic
from arena.report.site.history import SiteHistory
from arena.report.vocabulary import COLOURS, NO_TYPED_OUTPUT, TIERS
from arena.report.words import SLOTS, provider
from arena.results import Row

STYLE = "arena-site.css"
FOLDERS = ("features", "faults", "frameworks", "evidence")


def pages(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Each file's path and text. Evidence comes last: a page for each trial that was linked to."""
    site = _SitePages(catalogue)
    own = files(__package__) / "assets"
    shared = asset("page.css") + asset("blocks.css") + colours()
    yield STYLE, shared + (own / "site.css").read_text(encoding="utf-8")
    yield "search.js", (own / "search.js").read_text(encoding="utf-8")
    yield "index.html", site.render("home.html", root="", ranking=site.ranking())
    for topic in catalogue.features.values():
        yield _address(topic), site.render("feature.html", topic=topic)
    for faults in catalogue.faults.values():
        for topic in faults.values():
            yield _address(topic), site.render("fault.html", topic=topic)
    for framework in catalogue.frameworks:
        yield _address(framework), site.framework_page(framework)
        yield _address(framework, "svg"), site.render("badge.svg", framework=framework)
    while site.unwritten:
        path, row = site.unwritten.pop()
        shown = show(catalogue.run, row, portable=True)[1:]
        yield path, site.render("evidence.html", row=row, shown=shown)


class _SitePages:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.history = SiteHistory(catalogue)
        self.unwritten: list[tuple[str, Row]] = []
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
        self._templates.globals.update(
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
            version=__version__,
            address=_address,
            evidence=self._evidence,
            losses=self._losses,
            kept=self._kept,
            past=self.history,
        )

    def render(self, template: str, root: str = "../", **values: object) -> str:
        return self._templates.get_template(template).render(root=root, **values)

    def ranking(self) -> Document:
        """The README's table, in which each framework leads to its page here."""
        records = self.catalogue.records
        pages = {
            records[each.lead]["framework"]: _address(each) for each in self.catalogue.frameworks
        }
        return headline(
            records, lambda name: pages.get(records[name]["framework"], ""), cites_docs=False
        )

    def framework_page(self, framework: Framework) -> str:
        records, titles = (
            self.catalogue.records,
            fault_titles(self.catalogue.run.arenas[matrix.ANSWERS]),
        )
        facts = settings_and_harms(records[framework.safest], titles) if framework.safest else ()
        return self.render(
            "framework.html",
            framework=framework,
            safest=[Items(Cell(""), [(line, "") for line in facts])],
            modes=by_tier({name: records[name] for name in framework.modes}, lambda _: ""),
            history=self.history.section(framework, lambda topic: f"../{_address(topic)}"),
        )

    def _evidence(self, row: Row) -> str:
        parts = (row["entry"], row["arena"], row["case"], row["dialect"], row["provider"])
        path = f"evidence/{_file_name('.'.join(parts))}.html"
        if path not in self._linked:
            self._linked.add(path)
            self.unwritten.append((path, row))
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


def _address(subject: Topic | Framework, suffix: str = "html") -> str:
    if isinstance(subject, Framework):
        return f"frameworks/{_file_name(subject.id)}.{suffix}"
    if subject.arena == matrix.SCHEMAS:
        return f"features/{_file_name(subject.id)}.{suffix}"
    return f"faults/{_file_name(f'{subject.arena}.{subject.id}')}.{suffix}"


def _file_name(text: str) -> str:
    """A name that is safe in a path and in an address, and different for different texts."""
    return re.sub(r"[^a-z0-9_.-]", lambda match: f"~{ord(match[0]):x}~", text)
