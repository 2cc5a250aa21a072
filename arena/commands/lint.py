"""Would these providers accept this schema? And if not, what is the nearest that they would?"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from arena.errors import InputError, Problem, bad_input, suggest
from arena.load.schemas import NamedSchema, read_schemas
from arena.model import Schema, Slot
from arena.report.lint import Linted
from arena.schema import rules
from arena.schema.fix import fix as fix_schema
from arena.schema.tree import root_of
from arena.schema.values.search import NOTHING, Search
from arena.schema.values.unsatisfiable import why_no_value
from arena.scoring.validation import UncheckableError

# The OpenAPI subset refuses the `additionalProperties` that every strict mode demands.
FIXED_BY_DEFAULT = tuple(provider for provider in rules.PROVIDERS if provider != rules.OPENAPI)


def lint(
    sources: Iterable[str],
    providers: Sequence[str] = (),
    *,
    strict: bool = False,
    slot: Slot | None = None,
    fix: bool = False,
) -> list[Linted]:
    """With `fix`, each result holds the rewritten schema, and the findings are about that one."""
    for provider in providers:
        if provider not in rules.PROVIDERS:
            raise bad_input(f'unknown provider "{provider}"', suggest(provider, rules.PROVIDERS))
    chosen = tuple(dict.fromkeys(providers)) or (FIXED_BY_DEFAULT if fix else rules.PROVIDERS)
    found = [_satisfiable(named) for source in sources for named in read_schemas(source)]
    if len(found) == 1 and found[0].problems:
        raise InputError(*found[0].problems)
    return [
        _lint(named, chosen, strict or named.strict, slot or named.slot or "tool", fix)
        for named in found
    ]


def _lint(
    named: NamedSchema, providers: tuple[str, ...], strict: bool, slot: Slot, fix: bool
) -> Linted:
    result = Linted(named, providers, strict, slot)
    if named.problems:
        return result
    if fix:
        fixed = fix_schema(named.schema, providers, strict=strict, slot=slot)
        rewritten = replace(named, schema=fixed.schema, as_gemini=None)
        result = replace(result, named=rewritten, changes=fixed.changes)
    name = named.name if named.slot else None  # a bare schema's title is never sent as a name
    found = (
        finding
        for provider in (*providers, rules.PORTABILITY)
        for finding in rules.findings(
            _as_sent(result.named, provider), provider, strict=strict, slot=slot, name=name
        )
    )
    return replace(result, findings=tuple(found))


def _as_sent(named: NamedSchema, provider: str) -> Schema:
    return named.as_gemini if named.as_gemini and provider == rules.OPENAPI else named.schema


def _satisfiable(named: NamedSchema) -> NamedSchema:
    """Only a proven contradiction counts. A search that merely gives up says nothing."""
    with suppress(UncheckableError, RecursionError):
        if named.problems or Search().first((root_of(named.schema),)) is not NOTHING:
            return named
        if (blocker := why_no_value(named.schema)).proven:
            place = ", ".join(filter(None, (named.place, f"at {blocker.pointer or 'the root'}")))
            what = f"no value can fit this schema: {blocker.why}"
            problem = Problem(what, "relax one of the keywords that conflict.", named.file, place)
            return replace(named, problems=(problem,))
    return named
