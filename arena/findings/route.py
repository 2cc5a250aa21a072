"""All the findings about one subject on one route, and what was left untested there."""

from collections.abc import Iterator

from arena.analysis.check import RouteTrials, is_unsent
from arena.dialects import BY_NAME
from arena.escaping import one_line
from arena.findings import codes, handled, sent
from arena.findings.codes import Code
from arena.findings.finding import Facts, Finding
from arena.findings.kinds import EVERYTHING
from arena.findings.seen import found
from arena.generate.from_schema import VALID
from arena.providers.lookup import other_provider
from arena.providers.provider import Provider
from arena.results import WireRow
from arena.schema import fields


def names_another_host(result: RouteTrials) -> bool:
    return other_provider(result.route.model, result.route.dialect) is not None


def findings(result: RouteTrials) -> Iterator[Finding]:
    row = result.wire
    if result.not_asked:
        yield found(result, row, codes.ENTRY_CANNOT, "", Facts(why=result.not_asked))
        return
    if row is None:
        yield found(result, row, codes.UNFINISHED, unknown=EVERYTHING)
        return
    if other := other_provider(result.route.model, result.route.dialect):
        yield _other_host_finding(result, *other)
    doubt = _about_the_route(result, row)
    if doubt and not row["verdicts"]:
        yield doubt
        return
    of_the_schema = list(sent.findings(result, row))
    yield from of_the_schema
    if doubt:
        yield doubt
    elif is_unsent(row):
        yield found(result, row, codes.NO_USABLE_REQUEST, unknown=EVERYTHING)
    elif {"rejected", "broken"} & {*row["verdicts"]}:
        yield found(result, row, codes.NO_USABLE_REQUEST)
    elif not any(each.unmeasured == EVERYTHING for each in of_the_schema):
        yield from handled.findings(result)
        yield from _left_out(result)


def _about_the_route(result: RouteTrials, row: WireRow) -> Finding | None:
    """The finding that takes the place of any blame, unless a trivial type gets through."""
    if result.seen.lacks_package:
        return _framework_finding(result, codes.PACKAGE_MISSING, row)
    if not (result.trivial and result.puts_the_route_in_doubt):
        return None
    if (trivial := result.trivial_row) is None:
        return found(result, row, codes.UNFINISHED, unknown=EVERYTHING)
    never_asked = not trivial["calls"] or is_unsent(trivial) or trivial["outcome"] == "error"
    if never_asked or trivial["outcome"] == row["outcome"] == "raised":
        return _framework_finding(result, codes.ROUTE_FAILS, trivial)
    return None


def _framework_finding(result: RouteTrials, code: Code, row: WireRow) -> Finding:
    """A finding that names no type of the user's, so that those of all types merge."""
    facts = Facts(why=one_line(row["reason"] or row["exception"] or row["outcome"], 300))
    name = result.entry.product_name
    return Finding(code, name, "", facts, routes=(result.route,), trials=(row["key"],))


def _other_host_finding(result: RouteTrials, provider: Provider, bare: str) -> Finding:
    route = result.route
    dialect = next((name for name, each in BY_NAME.items() if each.maker == provider.name), "")
    code, model = (codes.OTHER_DIALECT, bare) if dialect else (codes.OTHER_HOST, route.model)
    facts = Facts(which=route.model, name=dialect, value=model, what=route.dialect)
    return found(result, result.wire, code, "", facts)


def _left_out(result: RouteTrials) -> Iterator[Finding]:
    subject = result.subject
    if not any(case.group == VALID for case, _ in result.values):
        why = "; ".join(
            f"{fields.named(subject.name, field)}: {why}" for field, why in subject.stricter.items()
        )
        yield found(result, None, codes.NO_ACCEPTED_VALUE, "", Facts(why=why))
    elif subject.violations and not subject.limit:
        yield found(result, None, codes.LIMIT_IS_ZERO)
    for field in subject.unreached:
        yield found(result, None, codes.FIELD_UNREACHED, field)
