"""What did the application do with a bad reply? Judged beside a valid run."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from arena import dialects, scorer
from arena.dialects.neutral import MalformedError, Request
from arena.escaping import one_line
from arena.judge import inside
from arena.judge.differences import against_the_declared, compared, field_as_sent
from arena.judge.leaks import Leak, OutputComparison
from arena.judge.traffic import Traffic
from arena.model import (
    HTTP_STATUS,
    LOG,
    RESULT,
    RETURNED,
    STDERR,
    STDOUT,
    Case,
    Evidence,
    Exchange,
    Outside,
    Slot,
    Trial,
)
from arena.providers.lookup import provider_at
from arena.results import AuditRow, Caution, Conduct, Feedback, Flaw, Identity, Outcome
from arena.schema.envelope import unwrapped
from arena.schema.rules import RuleFinding, requests
from arena.traffic.as_sent import caution, enforced, flaws_as_sent, flaws_by_rule
from arena.traffic.asks import Ask, all_asked, must_call_a_tool
from arena.traffic.tools import last_result
from arena.traffic.wording import complains

LATER_REQUESTS = "a later request"
QUOTED = 120  # characters

_OUTCOMES: dict[Conduct, Outcome] = {
    "unenforced": "passed_through",
    "swallowed": "returned_nothing",
    "runaway": "runaway",
    "hung": "hung",
    "untold": "unsupported",
    "stopped": "raised",
    "asked_again": "reprompted",
    "coped": "repaired",
    "sent": "passed_through",
}


def judge(trial: Trial, seen: Evidence, identity: Identity) -> AuditRow:
    case = trial.case
    request, ask = _asked(case, seen)
    is_declared = case.details.get("is_declared")
    row: AuditRow = {
        **identity,
        "kind": "audit",
        "mechanism": ask.channel.mechanism if ask else "prompt" if is_declared else None,
        "strict": ask.channel.strict if ask else None,
        "calls": len(seen.exchanges),
        "transport_retries": 0,
        "outcome": "passed_through",
        "value": None,
        "exception": None,
        "score": {"valid": False, "faithful": False, "extraction": None, "problems": []},
        "caught_by": None,
        "reason": None,
        "state": "sent",
        "subject": case.details["subject"],
        "conduct": "sent",
        "status": seen.status,
        "retries": 0,
        "feedback": None,
        "can_happen": None,
        "arrives_as": None,
        "findings": [],
        "cautions": [],
        "complete": True,
    }
    if not case.turns:
        if request and ask:
            row["findings"] = _flaws(case, request, ask)
            row["cautions"] = _cautions(case, request, ask)
        if ask and ask.channel.wire and is_declared:
            row["complete"] = compared(case, ask.channel.wire).complete
        return row
    watched = _Watched(trial, seen)
    row["conduct"], row["reason"] = watched.conduct()
    row["outcome"] = _OUTCOMES[row["conduct"]]
    if seen.usual and watched.was_served:
        row["retries"], row["feedback"] = watched.retries, watched.feedback
        row["can_happen"] = can_happen(case, seen)
    if row["conduct"] == "unenforced" and watched.leak:
        row["arrives_as"] = watched.leak[1].mark or None
    if seen.error:
        row["outcome"], row["reason"] = "error", seen.error
    return row


def outside(seen: Evidence) -> Outside:
    """What a run shows of the one place whose exchanges have an answer."""
    places = [at for at, exchange in enumerate(seen.exchanges) if exchange.answer is not None]
    if not places:
        return {"texts": dict(seen.outputs), "answers": 0, "repeats": 0, "result": None}
    first, *later = map(_request, seen.exchanges[places[0] : places[0] + 2])
    opening = first.messages if first else ()
    again = filter(None, (_request(seen.exchanges[at]) for at in places[1:]))
    # A request at the same place may be a retry, which quotes the bad reply with good reason.
    elsewhere = (_request(each) for each in seen.exchanges[places[0] :] if each.answer is None)
    said = (m.text for each in elsewhere if each for m in each.messages if m.role != "assistant")
    return {
        "texts": {**seen.outputs, LATER_REQUESTS: "\n".join(dict.fromkeys(said))},
        "answers": len(places),
        "other_calls": len(seen.exchanges) - len(places),
        "repeats": sum(each.messages[: len(opening)] == opening for each in again),
        "result": last_result(later[0]) if later and later[0] else None,
    }


def new_failure(seen: Evidence, usual: Outside) -> str | None:
    """The HTTP status or exit status of a failure that the valid run does not have."""
    now, before = (each.get(HTTP_STATUS, "").split() for each in (seen.outputs, usual["texts"]))
    if errors := [status for status in Counter(now) - Counter(before) if int(status) >= 400]:
        return f"HTTP {errors[0]}"
    return f"status {seen.status}" if seen.status else None


@dataclass(frozen=True)
class _Watched:
    """A run with one fault."""

    trial: Trial
    seen: Evidence

    def conduct(self) -> tuple[Conduct, str]:
        """What the application did, and the sign that this rests on."""
        seen = self.seen
        if seen.hung and not (seen.usual or seen.exchanges):  # a run that was left out
            return "hung", seen.hung
        if not self.was_served or seen.usual is None:
            why = seen.unsupported or seen.hung or "it did not ask for this in that run"
            return "untold", f"the fault was never served: {why}"
        if self.trial.case.slot == "tool" and complains(usual := self._usual["result"] or ""):
            return (
                "untold",
                f"even its reply to valid arguments reads as an error: {_quoted(usual)}",
            )
        if seen.capped:
            return "runaway", f"it was still asking after {self._now['answers']} bad replies"
        if told := inside.conduct(self.trial.case, seen, self.retries):
            return told
        if self.trial.case.slot == "tool" and (told := self._tool_conduct()):
            return told
        if self.leak:
            return "unenforced", self._shown(*self.leak)
        if seen.hung:
            return "hung", f"{seen.hung}, and had asked again {_times(self.retries)}"
        if self._hides_a_lasting_failure:
            tries = f"asked again {_times(self.retries)}, and then " if self.retries else ""
            return "swallowed", f"it {tries}answered: {one_line(self._answer.now, QUOTED)}"
        if self.retries:
            ending = f"stopped with {self._failure}" if self._failure else "ended with status 0"
            return "asked_again", f"it asked again {_times(self.retries)}, then {ending}"
        if self._fails_when_repeated:
            how = self._failure or _quoted(self._answer.now)
            return "untold", f"a second run with valid replies also ends with {how}"
        if self._failure:
            return "stopped", f"it stopped with {self._failure}{self._last_words}"
        return self._after_a_clean_exit()

    @property
    def was_served(self) -> bool:
        return bool(self._now["answers"])

    @cached_property
    def retries(self) -> int:
        """How many more times it asked at this place than in the valid run."""
        now, usual = self._now, self._usual
        return max(now["answers"] - usual["answers"], now["repeats"] - usual["repeats"], 0)

    @property
    def feedback(self) -> Feedback | None:
        told = Traffic(self.trial, self.seen).feedback() if self.retries else None
        return told[0] if told else None

    @cached_property
    def leak(self) -> tuple[str, Leak] | None:
        found = ((name, self._compared[name].leaks) for name in self._trusted())
        return next(((name, each[-1]) for name, each in found if self._is_a_result(each)), None)

    def _is_a_result(self, leaks: Sequence[Leak]) -> bool:
        """Whether these leaks are a result. One line for each try is only a log of the replies."""
        return bool(leaks) and not (self.retries and len(leaks) == self._now["answers"])

    def _trusted(self) -> Iterator[str]:
        """The outputs that can show a leak. What it printed cannot, if it failed or recovered."""
        has_recovered = self.retries and len(self.trial.case.turns) > 1
        has_objected = (self._complaint and not self.retries) or self._answer.denies_success
        has_finished = not self._failure and self._answer.is_whole
        if has_finished and not has_recovered and not has_objected:
            yield from (name for name in (STDOUT, RESULT) if name in self._compared)
            yield from (name for name in (STDERR, LOG) if self._is_a_witness(name))
        if not self._compared[LATER_REQUESTS].complaints:  # or else it asks for a repair there
            yield LATER_REQUESTS
        printed = (STDOUT, RESULT, STDERR, LOG, HTTP_STATUS, RETURNED)
        yield from (name for name in self.seen.outputs if name not in printed)

    def _is_a_witness(self, name: str) -> bool:
        """Whether a log can show a leak. It may hold a reply that was checked only afterwards."""
        log = self._compared.get(name)
        answer = self._answer
        tells_enough = answer.shows_the_field or answer.has_lost_the_reply
        if log is None or tells_enough or answer.admits_a_failure:
            return False
        return name == STDERR or (self.trial.case.first_answer or "") not in log.now

    @property
    def _hides_a_lasting_failure(self) -> bool:
        """Whether the model never gave a good reply, and the caller got a normal answer."""
        case, now, usual = self.trial.case, self._now, self._usual
        if case.slot == "tool" or RETURNED in usual["texts"]:  # whose caller may yet tell of it
            return False
        got_a_valid_reply = len(case.turns) > 1 and now["answers"] > 1
        asked_elsewhere = now.get("other_calls", 0) > usual.get("other_calls", 0)
        answer = self._answer
        is_normal = answer.now.strip() and not (self._failure or answer.admits_a_failure)
        if got_a_valid_reply or not is_normal or answer.leaks or answer.keeps_the_reply:
            return False
        if re.search(r"\b3\d\d\s*\Z", now["texts"].get(HTTP_STATUS, "")):  # the next page may tell
            return False
        has_no_value = case.turns[0].plain or case.turns[0].finish == "refusal"
        has_noticed = bool(self.retries or self._complaint)
        # A service that drops what it has already stored loses even a valid reply.
        if answer.has_lost_the_reply and not self._second_answer.has_lost_the_reply:
            return True
        return not asked_elsewhere and (has_no_value or has_noticed)

    @property
    def _fails_when_repeated(self) -> bool:
        """Whether it fails as it does on any second run, as over a record that it already has."""
        if self._failure:
            return self._failure == self._usual.get("second_failure")
        second = self._second_answer
        beside_it = OutputComparison(self.trial.case, second.now, self._answer.now)
        both_fail = second.admits_a_failure and self._answer.admits_a_failure
        return both_fail and not beside_it.admits_a_failure

    @property
    def _second_answer(self) -> OutputComparison:
        """The answer of a second run with valid replies, beside that of the first."""
        first = self._answer.usual
        return OutputComparison(self.trial.case, first, self._usual.get("second_answer", first))

    @cached_property
    def _failure(self) -> str | None:
        """The status by which the caller was told of a failure."""
        return new_failure(self.seen, self._usual)

    @property
    def _answer(self) -> OutputComparison:
        """What the application's caller gets."""
        return self._compared.get(RESULT) or self._compared[STDOUT]

    def _tool_conduct(self) -> tuple[Conduct, str] | None:
        """What became of a bad call, told from the result that the model got."""
        result, usual = self._now["result"], self._usual["result"]
        if result is None or usual is None:
            return None
        if complains(result):
            return "asked_again", f"it told the model: {_quoted(result)}"
        compared = OutputComparison(self.trial.case, usual, result)
        if not (compared.is_whole and OutputComparison(self.trial.case, result, usual).is_whole):
            return None
        sign = f"the tool returned {_quoted(result)}, as for valid arguments, and no error"
        return "unenforced", f"{sign}; {self._shown(*self.leak)}" if self.leak else sign

    def _after_a_clean_exit(self) -> tuple[Conduct, str]:
        outputs = self._compared.values()
        answer = self._answer
        if answer.denies_success or (answer.has_lost_the_reply and answer.admits_a_failure):
            return "stopped", f"it answered: {one_line(answer.now, QUOTED)}"
        if self._complaint and not any(each.leaks and each.is_whole for each in outputs):
            return "stopped", f"it said {_quoted(self._complaint)}, and ended with status 0"
        is_wrapped = scorer.extract_json(self.trial.case.first_answer or "") is not None
        if is_wrapped and not self.trial.case.details["field"] and self._is_as_usual:
            return "coped", "it took the value out, and went on as with a valid reply"
        if self._complaint:
            return "untold", f"it said {_quoted(self._complaint)}, but showed the value as usual"
        return "untold", "it ended with status 0, and showed neither an error nor the bad value"

    @property
    def _is_as_usual(self) -> bool:
        outputs = self._compared.values()
        has_the_fence = any("```" in each.now and "```" not in each.usual for each in outputs)
        return not has_the_fence and any(each.shows_the_valid_value for each in outputs)

    def _shown(self, name: str, leak: Leak) -> str:
        line = leak.line
        start = max(line.lower().find(leak.mark.lower()) - QUOTED // 2, 0)
        if len(line) > QUOTED and start:
            line = f"…{line[start:]}"
        return f"{name} has: {one_line(line, QUOTED)}"

    @cached_property
    def _complaint(self) -> str | None:
        lines = (line for each in self._compared.values() for line in each.complaints)
        return next(lines, None)

    @property
    def _last_words(self) -> str:
        printed = filter(None, map(self._compared.get, (STDOUT, RESULT, STDERR, LOG)))
        lines = [line for each in printed for line in each.complaints]
        # A traceback's own lines are indented, and the exception is not.
        plain = [line for line in lines if not line.startswith((" ", "\t"))]
        return f": {one_line(plain[-1], QUOTED)}" if plain else ""

    @cached_property
    def _compared(self) -> dict[str, OutputComparison]:
        now, case = self._now["texts"], self.trial.case
        usual = self._usual["texts"]
        written = {
            name: text for name, text in usual.items() if name not in (RETURNED, HTTP_STATUS)
        }
        return {
            name: OutputComparison(case, text, now.get(name, "")) for name, text in written.items()
        }

    @cached_property
    def _now(self) -> Outside:
        return outside(self.seen)

    @property
    def _usual(self) -> Outside:
        return self.seen.usual or self._now


def _asked(case: Case, seen: Evidence) -> tuple[Request | None, Ask | None]:
    """The first request that carries the case's schema."""
    exchanges = [each for each in seen.exchanges if each.answer is not None] or seen.exchanges
    name = case.details["name"]
    for request in filter(None, map(_request, exchanges)):
        for ask in all_asked(request, [name] if case.slot == "output" else []):
            if (ask.name, ask.slot) == (name, case.slot):
                return request, ask
    return None, None


def _flaws(case: Case, request: Request, ask: Ask) -> list[Flaw]:
    """The flaws of the case's schema, and those of the whole request that go with it."""
    together = flaws_by_rule(_of_the_whole(request, ask), {})
    if (wire := ask.channel.wire) is None:
        return together
    flaws = flaws_as_sent(wire, _slot_on_the_wire(ask), request.model)
    if case.details.get("is_declared"):
        flaws = against_the_declared(case, wire, [flaw for flaw in flaws if "rule" in flaw])
    return [*flaws, *together]


def _cautions(case: Case, request: Request, ask: Ask) -> list[Caution]:
    found = [caution(each, "") for each in _of_the_whole(request, ask)]
    if wire := ask.channel.wire:
        meant = unwrapped(wire.meaning, case.details.get("key"))
        for each in requests.about_a_schema(wire, _slot_on_the_wire(ask), request.model):
            found.append(caution(each, field_as_sent(each.pointer, wire.sent, meant)))
    return list(filter(None, found))


def _of_the_whole(request: Request, ask: Ask) -> list[RuleFinding]:
    """What the rules find in the request as a whole, as far as it is told at this schema.

    That tools cannot be called is told at each of them. The rest is told once: at the tool that
    is forced, or else at the output, or else at the last tool.
    """
    wires = [wire for _, wire in request.schemas]
    forced = [wire for wire in request.tools if wire.name == request.named_tool]
    is_the_one = ask.channel.wire is next(iter(forced or wires[-1:]), None)
    return [
        each
        for each in requests.about_the_whole(request)
        if (ask.channel.tool if each.effect.endswith("uncallable") else is_the_one)
    ]


def can_happen(case: Case, seen: Evidence) -> bool:
    """Whether the provider's rules allow this fault, with the mechanism that was used."""
    turn, (request, ask) = case.turns[0], _asked(case, seen)
    if turn.finish != "stop" or not (request and ask):
        return True
    channel = ask.channel
    slot = _slot_on_the_wire(ask)
    if channel.wire and not requests.is_strictness_known(channel.wire, slot, request.model):
        return True
    if channel.tool and turn.plain:
        return not must_call_a_tool(request)
    held_to = enforced(channel.wire, slot) if channel.wire else {}
    held_to = unwrapped(held_to, case.details.get("key"))
    try:
        return scorer.is_valid(held_to, scorer.parse_json(turn.answer or ""))
    except ValueError:
        return not (channel.strict or channel.mechanism == "json_object")


def _slot_on_the_wire(ask: Ask) -> Slot:
    return "tool" if ask.channel.tool else "output"


def _request(exchange: Exchange) -> Request | None:
    """The request, read in the dialect of its path, since one run may speak several."""
    dialect = dialects.for_path(exchange.path)
    try:
        request = dialect.read_request(exchange.path, exchange.request) if dialect else None
    except MalformedError:
        return None
    if request and (exchange.host or exchange.provider):
        provider = exchange.provider or provider_at(exchange.host)  # as older runs have it
        return requests.under_rules_of(provider, request)
    return request


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _quoted(text: str) -> str:
    return f'"{one_line(text, QUOTED)}"'
