"""Lists a project's sites, and marks each in a copy of the project.

The question comes as JSON on stdin, and the answer has the fields of `arena.project.sites.Scan`.
"""

import ast
import gc
import json
import re
import symtable
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.worker.scan import starts
from arena.worker.scan.codebase import UNPARSABLE, Codebase
from arena.worker.scan.flow import Flow, TracedSubject
from arena.worker.scan.handovers import SLOTS, Apis, Handover, candidates, frameworks_of
from arena.worker.scan.marking import Mark, marked
from arena.worker.scan.module import Expression, Module, bindings, last_name
from arena.worker.scan.starts import ParsedStart

_MODEL = re.compile(
    r"(?:[\w-]+[:/])?(?:(?:gpt|claude|gemini)-[\w.-]+|o\d(?:-mini|-pro)?)|ollama\w*[:/][\w.:/-]+"
)
_KEEPS_A_MODEL = re.compile(r"MODEL(_NAME|_ID)?$")
_VARIABLE = re.compile(rb"""["']([A-Z][A-Z0-9]*_[A-Z0-9_]+)["']""")


@dataclass
class _ParsedSite:
    """One argument that names types or tools, and each handover that they go on to."""

    value: Expression
    slot: str
    subjects: dict[str, TracedSubject] = field(default_factory=dict)
    handovers: list[Handover] = field(default_factory=list)
    frameworks: list[str] = field(default_factory=list)

    @property
    def direct_handover(self) -> Handover | None:
        """The handover that it is itself, where no helper stands between."""
        return next((each for each in self.handovers if each.value == self.value), None)

    @property
    def holder(self) -> ast.expr:
        """The call that takes it, or else the argument itself."""
        if self.direct_handover:
            return self.direct_handover.holder or self.value.node
        around = self.value.module.around(self.value.node)
        return next(each for each in around if isinstance(each, ast.Call))


def main() -> None:
    question = json.load(sys.stdin)
    warnings.simplefilter("ignore")
    gc.disable()  # syntax trees hold no cycles
    print(json.dumps(_Scanner(question).answer()))


class _Scanner:
    def __init__(self, question: dict[str, Any]) -> None:
        self._root, self._copy = Path(question["root"]), question["copy"]
        self._apis = Apis(question["apis"])
        self._unparsed: list[dict[str, Any]] = []
        texts = dict(self._read([self._root / name for name in question["files"]]))
        self._code = Codebase(texts, list(map(Path, question["import_paths"])))
        self._sites = self._find()
        subjects = (each for site in self._sites for each in site.subjects.values())
        self._tool_bodies = {each.body for each in subjects if each.body}

    def answer(self) -> dict[str, Any]:
        if self._copy:
            self._mark(Path(self._copy))
        sites = [self._described(number, site) for number, site in enumerate(self._sites)]
        servers = (f for f, text in self._code.texts.items() if _is_an_mcp_server(text))
        found = (_VARIABLE.findall(text) for text in self._code.texts.values() if _may_read(text))
        return {
            "sites": sites,
            "unparsed": self._unparsed,
            "servers": list(map(self._name, servers)),
            "variables": sorted({name.decode() for names in found for name in names}),
        }

    def _read(self, files: list[Path]) -> Iterator[tuple[Path, bytes]]:
        for file in files:
            text = b""
            try:
                text = file.read_bytes()
                symtable.symtable(text, file.name, "exec")  # type: ignore[arg-type]
            except (OSError, *UNPARSABLE) as error:
                why = getattr(error, "msg", None) or getattr(error, "strerror", None) or repr(error)
                place = {"file": self._name(file), "line": getattr(error, "lineno", None)}
                may_call = not text or bool(self._apis.any_word.search(text))
                self._unparsed.append(place | {"why": why, "may_call": may_call})
            else:
                yield file, text

    def _handovers(self) -> Iterator[tuple[Handover, list[str]]]:
        for file, text in self._code.texts.items():
            if not self._apis.any_word.search(text):
                continue
            if not any(candidates(Module(file, ast.parse(text)), self._apis)):
                continue  # and its tree is not kept
            module = self._code.module(file)
            assert module is not None
            for each in candidates(module, self._apis):
                if (frameworks := frameworks_of(each, self._code, self._apis)) is not None:
                    yield each, frameworks

    def _find(self) -> list[_ParsedSite]:
        flows = {slot: Flow(self._code, slot) for slot in SLOTS}
        sites: dict[ast.expr, _ParsedSite] = {}
        # Outputs go first: a helper may send its caller's output type as a tool.
        for each, frameworks in sorted(self._handovers(), key=lambda pair: pair[0].slot):
            if each.decorated:
                found = [TracedSubject(each.value, each.decorated.name, body=each.decorated)]
            else:
                found = flows[each.slot].subjects(each.value)
            if each.slot == "output" and not frameworks:  # other APIs have an `output_format` too
                found = [subject for subject in found if subject.is_known or subject.parameter]
            for subject in found:
                site = sites.setdefault(subject.site.node, _ParsedSite(subject.site, each.slot))
                if site.slot == each.slot:
                    site.subjects.setdefault(subject.name, subject)
                site.handovers += {each} - set(site.handovers)
                site.frameworks += [name for name in frameworks if name not in site.frameworks]
        found_sites = [site for site in sites.values() if not _holds_another(site, sites)]
        return sorted(found_sites, key=lambda s: (s.value.module.file, s.value.node.lineno))

    def _mark(self, copy: Path) -> None:
        marks: dict[Module, list[Mark]] = defaultdict(list)
        builders: dict[Expression, list[int]] = defaultdict(list)
        for number, site in enumerate(self._sites):
            module, direct = site.value.module, site.direct_handover
            if direct and direct.decorated:
                agent = ast.unparse(site.value.node)
                marks[module].append(Mark(site.holder, f"__arena__.attaching({number}, {agent}, "))
                continue
            node = site.value.node
            node = node.value if isinstance(node, ast.Starred) else node
            marks[module].append(Mark(node, f"__arena__.handed({number}, "))
            holders = [(module, site.holder), *((h.value.module, h.holder) for h in site.handovers)]
            for other, holder in dict.fromkeys(holders):
                for call in _calls_around(other, holder) if holder else ():
                    builders[Expression(other, call)].append(number)
        for builder, numbers in builders.items():
            marks[builder.module].insert(0, Mark(builder.node, f"__arena__.built({numbers}, "))
        for module, own_marks in marks.items():
            file = copy / module.file.relative_to(self._root)
            file.unlink()  # it may be a link to the user's own file
            file.write_bytes(marked(self._code.texts[module.file], own_marks))

    def _described(self, number: int, site: _ParsedSite) -> dict[str, Any]:
        module, node = site.value.module, site.value.node
        start, holder = starts.start_around(module, node), site.holder
        around = next(module.around(holder))
        is_a_member = holder is node and isinstance(around, ast.Dict)  # whose key may name a mode
        users = [] if self._is_in_a_tool(module, node) else starts.users(self._code, site.value)
        callers = starts.callers(self._code, [start, *users])
        on_the_way = [(module, node), *((h.value.module, h.value.node) for h in site.handovers)]
        inner = [ParsedStart(m, f) for m, each in on_the_way for f in m.functions_around(each)]
        frameworks = site.frameworks or self._apis.of(module.imports)
        names = [name for each in frameworks[:1] for name in self._apis.set_up[each]]
        set_ups = starts.set_ups(self._code, names, module)
        return {
            "id": number,
            "file": self._name(module.file),
            "line": node.lineno,
            "span": [holder.lineno, holder.end_lineno],
            "text": ast.unparse(around if is_a_member else holder),
            "slot": site.slot,
            "subjects": list(map(self._subject, site.subjects.values())),
            "frameworks": frameworks,
            "is_direct": site.direct_handover is not None and len(site.handovers) == 1,
            "is_discarded": isinstance(around, ast.Expr),
            "is_in_a_tool": self._is_in_a_tool(module, node),
            "variable": last_name(target) if (target := starts.kept_in(site.value)) else "",
            "start": self._start(start),
            "users": self._starts(users),
            "callers": self._starts(callers),
            "set_ups": self._starts(set_ups),
            "inner": self._starts([*inner, *users, *callers]),
            "options": _literal_options(holder),
            "models": [name for each in (start, *set_ups) for name in _models(each)],
        }

    def _is_in_a_tool(self, module: Module, node: ast.AST) -> bool:
        return any(each in self._tool_bodies for each in module.functions_around(node))

    def _starts(self, found: list[ParsedStart]) -> list[dict[str, Any]]:
        return [self._start(s) for s in dict.fromkeys(found) if s.function not in self._tool_bodies]

    def _start(self, start: ParsedStart) -> dict[str, Any]:
        function = start.function
        lines = [each.lineno for each in (function, *function.decorator_list)] if function else [0]
        place = {"file": self._name(start.module.file), "line": min(lines)}
        has_callers = starts.may_be_called(self._code, start)
        return place | {"name": start.name, "is_main": start.is_main, "has_callers": has_callers}

    def _subject(self, subject: TracedSubject) -> dict[str, Any]:
        told = {"name": subject.name, "is_known": subject.is_known, "parameter": subject.parameter}
        if subject.loaded_by is None:
            return told
        module, expression = subject.loaded_by
        return told | {"file": self._name(module.file), "expression": expression}

    def _name(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()


def _holds_another(site: _ParsedSite, sites: dict[ast.expr, _ParsedSite]) -> bool:
    """Whether a part of it is a site, as in `tools=[Tool(function_declarations=[…])]`."""
    parts = (node for node in ast.walk(site.value.node) if node is not site.value.node)
    inner = {name for node in parts if node in sites for name in sites[node].subjects}
    return bool(inner) and inner >= set(site.subjects)


def _calls_around(module: Module, holder: ast.expr) -> Iterator[ast.expr]:
    """The call, and the last of a chain that goes on from it, as `bind(…).with_retry()` does."""
    if not isinstance(holder, ast.Call):
        return
    yield (outermost := holder)
    inner: ast.AST = holder
    for each in module.around(holder):
        if getattr(each, "value", None) is not inner and getattr(each, "func", None) is not inner:
            break
        inner = each
        outermost = each if isinstance(each, ast.Call) else outermost
    if outermost is not holder:
        yield outermost


def _literal_options(holder: ast.expr) -> dict[str, Any]:
    given = ((each.arg, each.value) for each in getattr(holder, "keywords", ()))
    constants = {name: value.value for name, value in given if isinstance(value, ast.Constant)}
    return {name: value for name, value in constants.items() if isinstance(value, str | int)}


def _models(start: ParsedStart) -> list[str]:
    """The models that the function names, and then its module's constants and other texts."""
    tree = start.module.tree
    kept = (values for name, values in bindings(tree).items() if _KEEPS_A_MODEL.search(name))
    constants = _texts(value for values in kept for value in values)
    own, others = (
        Counter(filter(_MODEL.fullmatch, _texts(ast.walk(scope)))).most_common() if scope else []
        for scope in (start.function, tree)
    )
    return list(dict.fromkeys([*dict(own), *constants, *dict(others)]))


def _texts(nodes: Iterable[ast.AST]) -> list[str]:
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [value for value in values if isinstance(value, str)]


def _is_an_mcp_server(text: bytes) -> bool:
    return b"from mcp.server" in text or b"from fastmcp import FastMCP" in text


def _may_read(text: bytes) -> bool:
    """Whether it may read variables of the environment."""
    return b"environ" in text or b"getenv" in text or b"_API_KEY" in text
