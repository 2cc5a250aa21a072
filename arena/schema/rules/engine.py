"""Applies rules to a schema."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from arena.dialects.neutral import AUTO_SUFFIX
from arena.escaping import one_line
from arena.schema.rules import llama_cpp, servers
from arena.schema.rules.catalogue import Effect, Rule
from arena.schema.rules.checks import CHECKS, Hits
from arena.schema.rules.measures import total
from arena.schema.tree import Node, Tree
from arena.scoring.subschemas import pointer as to_pointer

# Settings of `when` that narrow any check to some subschemas. `converted` keeps those that
# llama.cpp's converter gets to, and `compiled_by` those for which vLLM tries that engine first.
_FILTERS: dict[str, Callable[..., bool]] = {
    "at": lambda node, where: (node.parent is None) == (where == "root"),
    "under": lambda node, keywords: node.keyword in keywords,
    "within": lambda node, keywords: all(n.keyword in keywords for n in node.lineage() if n.parent),
    "beside": lambda node, keywords: not node.schema.keys().isdisjoint(keywords),
    "without": lambda node, keywords: node.schema.keys().isdisjoint(keywords),
    "unless_empty": lambda node, _: bool(node.schema),
    "may_be": lambda node, kind: not node.types or kind in node.types,
    "converted": lambda node, _: node in llama_cpp.converted(node.tree),
    "compiled_by": lambda node, engine: node in servers.compiled_by_vllm(node.tree, engine),
}
_CHECKS = CHECKS | llama_cpp.CHECKS | {"needs_the_engine": servers.needs_the_engine}


@dataclass(frozen=True)
class RuleFinding:
    pointer: str  # of the subschema; "" is the root
    provider: str
    rule: str
    effect: Effect
    message: str
    fix: str
    keyword: str  # the one at fault there, or missing; "" for the subschema as a whole
    source: Rule = field(repr=False, compare=False)
    detail: str = field(default="", repr=False)  # the part of the message that is this place's own
    value: str | None = None  # what a grammar engine let through or blocked, as JSON text

    @property
    def at(self) -> str:
        """The pointer of the keyword itself."""
        return self.pointer + to_pointer([self.keyword]) if self.keyword else self.pointer


def apply(rules: tuple[Rule, ...], tree: Tree, book: str) -> list[RuleFinding]:
    """What the rules find, in the schema's order. A keyword is settled by its first rule."""
    found: list[RuleFinding] = []
    triggers = [(rule, _trigger(rule)) for rule in rules if rule.when]
    moot: set[Node] = set()  # inside a keyword that has to go, or that the provider skips
    for node in tree.nodes:
        if node in moot:
            moot.update(node.children)
            continue
        settled: set[str] = set()
        for rule, trigger in triggers:
            for keyword, detail in trigger(node):
                if keyword in settled and (rule.effect == "unknown" or "keywords" in rule.when):
                    continue
                found.append(finding(rule, book, node.pointer, keyword, detail))
                if keyword and rule.effect != "advice":
                    settled.add(keyword)
                if rule.repair == "drop" or rule.effect == "ignored":
                    moot.update(child for child in node.children if child.keyword == keyword)
    for rule in rules:
        if "measure" in rule.request:
            found += over_limit(rule, book, total(tree, rule.request["measure"]))
    return found


def over_limit(rule: Rule, book: str, count: int) -> Iterator[RuleFinding]:
    if count > rule.request["limit"]:
        yield finding(rule, book, detail=f"{count:,}")


def misnamed(rules: tuple[Rule, ...], name: str, book: str) -> Iterator[RuleFinding]:
    for rule in rules:
        if "name" in rule.request and not re.fullmatch(rule.request["name"], name):
            yield finding(rule, book)


def finding(
    rule: Rule, book: str, pointer: str = "", keyword: str = "", detail: str = ""
) -> RuleFinding:
    message = rule.message.format(keyword=one_line(keyword, 60), detail=detail)
    if rule.doubt:
        message += f" ({rule.doubt})"
    name = book.removesuffix(AUTO_SUFFIX)
    return RuleFinding(
        pointer, name, rule.id, rule.effect, message, rule.fix, keyword, rule, detail
    )


@cache
def _trigger(rule: Rule) -> Callable[[Node], Hits | tuple[()]]:
    check = _CHECKS[rule.when["check"]]
    filters = [(_FILTERS[key], value) for key, value in rule.when.items() if key in _FILTERS]
    settings = {key: v for key, v in rule.when.items() if key != "check" and key not in _FILTERS}

    def trigger(node: Node) -> Hits | tuple[()]:
        for passes, value in filters:
            if not passes(node, value):
                return ()
        return check(node, **settings)

    return trigger
