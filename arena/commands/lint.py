"""Would these providers accept this schema? And if not, what is the nearest that they would?"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from arena.analysis.lint import Linted
from arena.dialects import BY_NAME
from arena.dialects.neutral import MalformedError, Request
from arena.engines import ENGINES, SERVERS, by_name
from arena.errors import InputError, Problem, bad_input, suggest
from arena.load.sources.named import NamedSchema
from arena.model import Json, Schema, Slot
from arena.project.sources import Sources, project_for
from arena.providers import BOOKS, DEFAULT_BOOKS
from arena.providers.lookup import book_of, owner_of
from arena.schema import rules
from arena.schema.fix import fix as fix_schema
from arena.schema.rules.catalogue import rules_of
from arena.schema.rules.requests import about_settings
from arena.schema.tree import root_of
from arena.schema.values.search import NOTHING, Search
from arena.schema.values.unsatisfiable import why_no_value
from arena.scoring.validation import UncheckableError

# The OpenAPI subset refuses the `additionalProperties` that every strict mode demands.
FIXED_BY_DEFAULT = tuple(provider for provider in DEFAULT_BOOKS if provider != rules.OPENAPI)


def lint(
    sources: Iterable[str],
    providers: Sequence[str] = (),
    *,
    strict: bool = False,
    slot: Slot | None = None,
    fix: bool = False,
    python: str | None = None,
    model: str = "",
    mcp: Sequence[str] = (),
) -> list[Linted]:
    """Lints each schema. With `fix`, a result and its findings are of the rewritten one."""
    _chosen(providers, fix)  # a misspelt name is refused before any source is read
    with Sources(project_for(sources := list(sources), python)) as reader:
        found = reader.read_all(sources, mcp)
    return lint_schemas(found, providers, strict=strict, slot=slot, fix=fix, model=model)


def lint_schemas(
    schemas: Sequence[NamedSchema],
    providers: Sequence[str] = (),
    *,
    strict: bool = False,
    slot: Slot | None = None,
    fix: bool = False,
    model: str = "",
) -> list[Linted]:
    """Lints schemas that have been read, as `lint` does."""
    chosen = _chosen(providers, fix)
    found = [_satisfiable(named) for named in schemas]
    if len(found) == 1 and found[0].problems:
        raise InputError(*found[0].problems)
    results = []
    for named in found:
        sent_as = slot or named.slot or "tool"
        result = Linted(
            named, _judges(named, chosen, providers), strict or named.strict, sent_as, model=model
        )
        if not named.problems:
            result = _judged(_fixed(result) if fix else result)
            if named.code and _by_rules(chosen) and not (slot or named.slot or fix):
                result = replace(result, if_strict_output=_refusals_as_strict_output(result))
        results.append(result)
    return _with_request_limits(_with_engines(results, providers))


def _chosen(providers: Sequence[str], fix: bool) -> tuple[str, ...]:
    providers, known = list(map(by_name, providers)), (*BOOKS, *ENGINES)
    for provider in providers:
        if provider not in (*known, "all"):
            raise bad_input(f'unknown provider "{provider}"', suggest(provider, known))
    if fix and providers and not _by_rules(providers):
        what = "--fix rewrites a schema by a provider's rules, and a grammar engine has none"
        raise bad_input(what, "name a provider too, or leave out --fix.")
    if "all" in providers:
        # A book that calls every schema unknown would say the same of each.
        judging = (p for p in BOOKS if not all(rule.is_blanket for rule in rules_of(p)))
        every = [p for p in judging if not (fix and p in rules.OPENAPI_SUBSETS)]
        providers = [*every, *(p for p in providers if p in ENGINES)]
    return tuple(dict.fromkeys(providers)) or (FIXED_BY_DEFAULT if fix else DEFAULT_BOOKS)


def _judges(schema: NamedSchema, chosen: tuple[str, ...], named: Sequence[str]) -> tuple[str, ...]:
    """No MCP client sends a tool as it is in an OpenAPI subset: each converts it in its own way."""
    is_converted = schema.mcp and not {*named} & {*rules.OPENAPI_SUBSETS}
    return tuple(p for p in chosen if not (is_converted and p in rules.OPENAPI_SUBSETS))


def _by_rules(providers: Sequence[str]) -> tuple[str, ...]:
    return tuple(provider for provider in providers if provider not in ENGINES)


def _with_engines(results: list[Linted], named: Sequence[str]) -> list[Linted]:
    """Adds what the real engines do. Only an engine or a server that was named starts one."""
    if set(map(by_name, named)).isdisjoint((*ENGINES, *SERVERS)):
        return results
    from arena.engines.measure import measure_each

    jobs = [(result.named.schema, _to_run(result, named)) for result in results]
    done = []
    for result, measured in zip(results, measure_each(jobs), strict=True):
        kept = [
            f for f in result.findings if not (f.source.predicts_engine and f.provider in named)
        ]
        findings = (*kept, *(f for each in measured for f in each.findings()))
        done.append(replace(result, findings=findings, measured=tuple(measured)))
    return done


def _to_run(result: Linted, named: Sequence[str]) -> list[str]:
    """The engines that get this schema, and the servers that pass it on to one of theirs."""
    if result.named.problems:
        return []
    refusals = (f for f in result.findings if f.effect == "refused")
    screened = {f.provider for f in refusals if not f.source.predicts_engine}
    servers = set(SERVERS) - screened if result.slot == "output" else set()
    return [p for p in result.providers if p in ENGINES or (p in servers and p in named)]


def _fixed(result: Linted) -> Linted:
    named, providers = result.named, _by_rules(result.providers)
    fixed = fix_schema(
        named.schema, providers, strict=result.strict, slot=result.slot, model=result.model
    )
    rewritten = replace(named, schema=fixed.schema, as_gemini=None)
    if fixed.changes:  # the file's lines, and a server's source, are the old schema's
        rewritten = replace(rewritten, origins=None, declared=None)
    return replace(result, named=rewritten, changes=fixed.changes)


def _judged(result: Linted) -> Linted:
    named = result.named
    name = named.name if named.slot else None  # a bare schema's title is never sent as a name
    found: list[rules.RuleFinding] = []
    for provider in (*_by_rules(result.providers), rules.PORTABILITY):
        schema = _as_sent(named, provider)
        found += rules.findings(
            schema, provider, strict=result.strict, slot=result.slot, name=name, model=result.model
        )
    return replace(result, findings=tuple(found))


def _refusals_as_strict_output(result: Linted) -> tuple[rules.RuleFinding, ...]:
    """The further rules that would refuse it as a strict output format."""
    as_output = _judged(replace(result, slot="output", strict=True))
    known = set(result.findings)
    return tuple(f for f in as_output.findings if f.effect == "refused" and f not in known)


def _with_request_limits(results: list[Linted]) -> list[Linted]:
    requests: dict[str, list[Linted]] = {}
    for result in results:
        if result.named.request:
            requests.setdefault(result.named.request, []).append(result)
    over = {name: (*_over_limits(own), *_about_settings(own)) for name, own in requests.items()}
    return [replace(each, of_its_request=over.get(each.named.request, ())) for each in results]


def _over_limits(members: list[Linted]) -> tuple[rules.RuleFinding, ...]:
    found: list[rules.RuleFinding] = []
    for provider in _by_rules(members[0].providers) if members[1:] else ():
        sent = ((m.named.schema, provider, m.strict, m.slot, m.named.name) for m in members)
        found += rules.over_limits(sent, members[0].model)
    return tuple(found)


def _about_settings(members: list[Linted]) -> Iterator[rules.RuleFinding]:
    """What each provider that speaks a request body's dialect finds in its settings."""
    first = members[0]
    for request in _readings(first.named.request_body, first.model):
        if len(request.schemas) == len(members):  # so this dialect is the body's own
            books = (book for book in first.providers if book in BOOKS)
            for book in (b for b in books if book_of(owner_of(b).name, request.rule_book) == b):
                yield from about_settings(replace(request, rule_book=book))


def _readings(body: Json, model: str) -> Iterator[Request]:
    """The body as each dialect that can read it does. A model that is named replaces its own."""
    for dialect in BY_NAME.values() if isinstance(body, dict) else ():
        path = dialect.endpoint(dialect.default_model, Request("", ()))
        with suppress(MalformedError):
            request = dialect.read_request(path, json.dumps(body))
            yield replace(request, model=model or request.model)


def _as_sent(named: NamedSchema, provider: str) -> Schema:
    return (provider in rules.OPENAPI_SUBSETS and named.as_gemini) or named.schema


def _satisfiable(named: NamedSchema) -> NamedSchema:
    """The schema, with a problem if it is proven that no value can fit it."""
    with suppress(UncheckableError, RecursionError):
        if named.problems or Search().first((root_of(named.schema),)) is not NOTHING:
            return named
        if (blocker := why_no_value(named.schema)).proven:
            place = ", ".join(filter(None, (named.place, f"at {blocker.pointer or 'the root'}")))
            what = f"no value can fit this schema: {blocker.why}"
            problem = Problem(what, "relax one of the keywords that conflict.", named.file, place)
            return replace(named, problems=(problem,))
    return named
