"""`arena rules --verify`: puts each rule's own examples to the real endpoint."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from arena.analysis.verified import Answer, Verified, verified
from arena.dialects import BY_NAME
from arena.dialects.dialect import Parameters
from arena.dialects.neutral import LEAST_THINKING_TOKENS, Reply, Request
from arena.model import Target
from arena.providers import LIVE, PROVIDERS
from arena.providers.lookup import book_of
from arena.schema.rules.catalogue import release_at
from arena.schema.rules.examples import RuleExample, examples
from arena.server.proxy import check_access
from arena.server.recorder import Incoming
from arena.server.secrets import Secrets
from arena.server.upstream import Upstream, backoff

MAX_TOKENS = 16  # the fewest that every API takes
TRIES = 3  # of a request that meets a rate limit or a server's failure
LONGEST_WAIT_SECONDS = 60
RELEASE = r"b?\d+(\.\d+)*"

_NO_RELEASE = "The server does not tell its release. Name it with --release, to try more rules."
_HOPELESS = ("key", "balance", "model", "address")  # every later request would fail alike


@dataclass(frozen=True)
class AddressedExample:
    """A rule's example, and where it is sent."""

    target: Target
    example: RuleExample

    @property
    def requests(self) -> list[Incoming]:
        """The plain, the good and the bad one, as they go out."""
        each = self.example
        return [incoming(self.target, one) for one in (each.plain, each.good, each.bad)]


def verify(
    targets: Sequence[Target], release: str, timeout: float, say: Callable[[str], None]
) -> list[Verified]:
    """What the endpoint says of each rule. The targets are one provider's, in its dialects.

    A server whose rules differ by release is held to those of `release`, or else of its own.
    """
    for target in targets:
        check_access(target)
    provider = PROVIDERS[targets[0].responder]
    if where := release_at(provider.name):
        upstream = Upstream(targets[0], Secrets(targets), timeout)
        release = release or _release_in(asyncio.run(upstream.get(where["path"])), where["field"])
        say(f"The server is {provider.label} {release}." if release else _NO_RELEASE)
    probes = list({each.example.rule: each for each in _probes(targets, release)}.values())
    count = len({each.body for probe in probes for each in probe.requests})
    say(
        f"Sending {count} requests to {targets[0].model} for {len(probes)} rules. Each asks for "
        f"at most {MAX_TOKENS} tokens, or {LEAST_THINKING_TOKENS:,} more where it tests thinking."
    )
    return asyncio.run(_ask_all(probes, Secrets(targets), timeout))


def incoming(target: Target, request: Request) -> Incoming:
    """The request in the target's dialect, as if a client had sent it."""
    dialect, live = BY_NAME[target.dialect], LIVE[target.responder]
    assert dialect.write_request
    wanted = Parameters(
        {"max_tokens": MAX_TOKENS + (LEAST_THINKING_TOKENS if request.thinking else 0)},
        "required" if request.tool_choice == "required" else None,
        request.named_tool,
        spellings=live.spellings.get(dialect.name, {}),
        body=live.body,
    )
    body = dialect.with_parameters(json.dumps(dialect.write_request(request)), wanted, target)
    return Incoming("", body, dialect.required_headers, dialect, request)


def _release_in(reply: str, field: str) -> str:
    """A build that does not know its own number says 0.0.0, b0 or b1, which are no release."""
    with suppress(ValueError, LookupError, TypeError):
        found = re.match(RELEASE, json.loads(reply)[field])
        if found and found[0] not in ("0.0.0", "b0", "b1"):
            return found[0]
    return ""


def _probes(targets: Sequence[Target], release: str) -> Iterator[AddressedExample]:
    """The first dialect comes last, so that it gets the rules that several share."""
    for target in reversed(targets):
        for of_the_dialect in BY_NAME[target.dialect].rule_books:
            book = book_of(target.responder, of_the_dialect)
            for example in examples(book, target.model, release):
                if release or not example.rule.is_for_some_releases:
                    yield AddressedExample(target, example)


async def _ask_all(
    probes: Sequence[AddressedExample], secrets: Secrets, timeout: float
) -> list[Verified]:
    answers: dict[object, Answer] = {}
    hopeless: Answer | None = None
    results = []
    for probe in probes:
        for each in (each for each in probe.requests if each.body not in answers):
            answer = hopeless or await _ask(Upstream(probe.target, secrets, timeout), each)
            answers[each.body] = answer
            hopeless = answer if answer.complaint in _HOPELESS else None
        rule = probe.example.rule
        plain, good, bad = (answers[each.body] for each in probe.requests)
        if rule.effect == "refused" and bad.status == 500:
            # A server may crash where it should refuse. It is no outage if it still takes the rest.
            again = await _ask(Upstream(probe.target, secrets, timeout), probe.requests[1])
            bad = bad if again.complaint else replace(bad, complaint="rejected")
        results.append(verified(rule, plain, good, bad))
    return results


async def _ask(upstream: Upstream, request: Incoming) -> Answer:
    tries = 0
    try:
        while True:
            attempt, tries = await upstream.post(request), tries + 1
            result = attempt.result
            if isinstance(result, Reply) or result.kind == "bad_output":  # so the model ran
                return Answer()
            if result.kind != "transport" or tries == TRIES:
                kind = result.kind if attempt.connected else "address"
                return Answer(kind, result.status, result.message)
            await asyncio.sleep(min(attempt.retry_after or backoff(tries), LONGEST_WAIT_SECONDS))
    finally:
        await upstream.close()
