"""Each rule is held to its own examples, as they go over the wire."""

import re
from urllib.parse import urlsplit

import pytest

from arena.commands.verify import incoming
from arena.dialects import BY_NAME
from arena.model import Target
from arena.providers import LIVE
from arena.providers.lookup import book_of, owner_of, usual_model
from arena.schema.fix import fix
from arena.schema.fix.repairs import REPAIRS
from arena.schema.rules import PORTABILITY, requests
from arena.schema.rules.catalogue import all_rules
from arena.schema.rules.examples import examples
from tests.schema.releases import as_of

RULES = list(all_rules())
WITH_NO_ENDPOINT = (PORTABILITY, "compatible", "ai-gateway")


def example_of(rule):
    book = rule.books[-1]
    model = rule.example_model or usual_model(book) or "some-model"
    return next(each for each in examples(book, model, rule.until) if each.rule is rule)


def as_received(request, book):
    """The request after it was written in its dialect, and read as its provider would."""
    if book in WITH_NO_ENDPOINT:
        return request
    provider = owner_of(book).name
    spoken = map(BY_NAME.get, [*LIVE[provider].dialects, *BY_NAME])
    dialect = next(d for d in spoken if any(book_of(provider, b) == book for b in d.rule_books))
    sent = incoming(Target(provider, dialect.name, request.model), request)
    path = dialect.base_path + dialect.endpoint(request.model, request)
    return requests.under_rules_of(provider, dialect.read_request(path, sent.body))


def found_in(request, book):
    request = as_received(request, book)
    own = (requests.about_a_schema(wire, slot, request.model) for slot, wire in request.schemas)
    return [*requests.about_the_whole(request), *(each for found in own for each in found)]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_finds_its_bad_example_and_passes_its_good_one(rule):
    example, book = example_of(rule), rule.books[-1]
    with as_of(rule.until):
        bad, good = found_in(example.bad, book), found_in(example.good, book)
    assert rule.id in [each.rule for each in bad]
    assert rule.id not in [each.rule for each in good]
    if rule.id != "OS-TUNED":  # which adds to every other
        assert [each.rule for each in good if each.effect == "refused"] == []
    if rule.effect != "refused":  # or `--verify` would take another rule's refusal for this one's
        assert [each.rule for each in bad if each.effect == "refused"] == []


@pytest.mark.parametrize("rule", [r for r in RULES if r.repair], ids=lambda rule: rule.id)
def test_a_rules_repair_mends_its_example(rule):
    request = example_of(rule).bad
    ((slot, wire),) = request.schemas
    fixed = fix(wire.sent, [wire.rule_book], strict=wire.strict, slot=slot, model=request.model)
    assert [each.rule for each in fixed.left if each.effect in ("refused", "doubtful")] == []
    assert fixed.changes


def test_each_rule_is_sourced():
    assert len({rule.id for rule in RULES}) == len(RULES)
    for rule in RULES:
        assert re.fullmatch(r"20\d\d(-\d\d)?", rule.date)
        assert rule.repair in (None, *REPAIRS)
        assert rule.sources and all(re.search("https://|for Python", s) for s in rule.sources)
        assert rule.evidence != "none" or rule.effect == "unknown"


def test_an_error_that_rests_on_reports_has_them_from_two_projects():
    def project(source):
        return "/".join(urlsplit(source).path.split("/")[:3])

    for rule in RULES:
        if rule.effect in ("refused", "uncallable") and rule.evidence == "report":
            assert len(set(map(project, rule.sources))) >= 2, rule.id
