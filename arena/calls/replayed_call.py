"""Plays a reply from production at one call, and looks for a mode that cures it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from arena.calls import cures, trials
from arena.calls.driver import Driver, StepRun
from arena.calls.entries import Destination
from arena.calls.listener import SentSchema
from arena.calls.replies import Replies, UnjudgedError
from arena.calls.sections import InSections
from arena.calls.trials import JudgedTrial
from arena.escaping import one_line
from arena.generate import logged as logs
from arena.generate.logged import LoggedAnswer
from arena.judge import audit
from arena.model import (
    CALL_CAP,
    HAS_A_VALUE,
    RETURNED,
    Call,
    Case,
    Json,
    LoggedReply,
    Outside,
    ReplayDetails,
    Turn,
)
from arena.project.sites import Site
from arena.schema.values.search import NOTHING
from arena.server.audited import Played
from arena.server.unscripted import THOUGHT, valid_turn
from arena.traffic.asks import must_call_a_tool
from arena.traffic.token_limit import token_limit
from arena.traffic.tools import bare
from arena.worker.drive.returned import flattened

_NO_MODE_HELPS = ("cut", "context", "ended-early", "refusal", "withheld", "empty", "valid", "class")


class ReplayedCall(Replies):
    """One call that can be run again, with a reply of arena's choosing."""

    def __init__(self, driver: Driver, attempt: StepRun, sent: SentSchema) -> None:
        super().__init__(driver, attempt, sent)
        self._schema = sent.place.schema or {}
        self._channel = sent.tie.ask.channel
        self._dialect = sent.place.target.dialect
        self.request = sent.request

    @property
    def valid_answer(self) -> str | None:
        exchanges = self._plain_run.ran.seen_at(self._place.name).exchanges
        return next((each.answer for each in exchanges if each.answer), None)

    def fit(self, reply: LoggedReply) -> float:
        """How likely the reply is for this call, from 0 to 1."""
        reply = logs.as_meant_for(reply, self._schema)
        calls, key = self._own_calls(reply), self._channel.key
        if reply.problem or (reply.calls and not calls):
            return 0
        if not self._is_a_tool:
            texts = [call.arguments for call in calls] or [reply.text or ""]
            return max(logs.fit(text, self._schema, key) for text in texts)
        if reply.dialect:
            return float(bool(calls))
        text = reply.text or ""
        may_be_arguments = re.match(r'\s*\{\s*"[^"]+"\s*:', text) and self._schema.get("properties")
        return logs.fit(text, self._schema) if may_be_arguments else 0

    def replay(self, reply: LoggedReply, fit: float) -> JudgedTrial:
        self.check_it_can_be_served()
        if self._is_a_tool and self._place.valid is NOTHING:
            raise UnjudgedError("no valid arguments could be derived: see --example")
        reply = logs.as_meant_for(reply, self._schema)
        answer = self._answer(reply)
        has_a_value = answer.cause in HAS_A_VALUE
        meant = reply.intended or (answer.value if has_a_value else None)
        bare_turn = (
            Turn(meant, thinking=THOUGHT if self._needs_thinking else None) if meant else None
        )
        control = self._played(bare_turn) if bare_turn else self._control
        if control.exception:
            if raised := self._control.exception:
                why = one_line(f"{raised.name}: {raised.message}", 120)
                raise UnjudgedError(f"even with a valid reply it raises {why}")
            if reply.intended:
                raise UnjudgedError(f"with the --intended value it raises {control.exception.name}")
            answer = answer.because("valid")  # since the value fails by itself
        elif has_a_value and self._works_with_no_thinking(reply, answer, control):
            answer = answer.because("thinking")
        case = self._case(reply, answer, fit)
        ran = self._played(answer.turn, ends_early=answer.cause == "ended-early").ran
        seen = replace(ran.seen_at(self._place.name), usual=self._steady(control, bare_turn))
        return trials.tried(self._place, case, seen)

    def with_a_cure(self, reply: LoggedReply, tried: JudgedTrial) -> JudgedTrial:
        """The trial with the nearest mode that gets the reply's value, or that rules it out."""
        replay, site = tried.case.details["replay"].copy(), self._sent.tie.site
        is_fine = tried.row["conduct"] in ("coped", "untold", "hung")
        if is_fine or replay["cause"] in _NO_MODE_HELPS or not (site and self._handed):
            return tried
        if replay["cause"] not in HAS_A_VALUE and not tried.row["can_happen"]:
            return tried  # its own mode rules the reply out already
        for mode, other in self._other_modes(site):
            with suppress(UnjudgedError):
                there = other.replay(reply, 1).row
                replay["modes_tried"] += 1
                is_ruled_out = tried.row["can_happen"] and there["can_happen"] is False
                if replay["cause"] == "think-tag":  # a host may let a model think before a format
                    is_ruled_out = is_ruled_out and must_call_a_tool(other.request)
                if there["conduct"] == "coped" or is_ruled_out:
                    replay["cure"], replay["cure_rules_it_out"] = mode, there["conduct"] != "coped"
                    break
        details = tried.case.details.copy()
        details["replay"] = replay
        return trials.tried(self._place, replace(tried.case, details=details), tried.seen)

    def _other_modes(self, site: Site) -> Iterator[tuple[str, "ReplayedCall"]]:
        assert self._handed
        to = Destination(self._sent.host, self._dialect, self.request.model)
        for entry, attempt in cures.sound_modes(self._driver, site, self._handed, to):
            sent = next(each for each in attempt.traffic.sent.values() if each.tie.site == site)
            other = ReplayedCall(self._driver, attempt, sent)
            # An entry has none of the call's settings, and a forced tool may not go with thinking.
            if not (self.request.thinking_switch and must_call_a_tool(other.request)):
                yield entry.description, other

    def _own_calls(self, reply: LoggedReply) -> list[Call]:
        """The reply's calls to this tool, or for an output, those to no ordinary tool."""
        own = bare(self._channel.tool or self._sent.tie.ask.name)
        if self._is_a_tool:
            return [call for call in reply.calls if bare(call.tool) == own]
        others = {bare(tool.name) for tool in self.request.tools} - {own}
        return [call for call in reply.calls if bare(call.tool) not in others]

    def _answer(self, reply: LoggedReply) -> LoggedAnswer:
        """What the reply says here, in the form that this call's provider would give it."""
        is_its_own_body = reply.dialect == self._dialect
        if self.request.thinking_switch and reply.thinking is None and not is_its_own_body:
            reply = replace(reply, thinking=THOUGHT)  # which this call would get as well
        calls = self._own_calls(reply)
        answer = logs.answer_in(reply, self._schema, calls, self._channel.key)
        if isinstance(self._channel, InSections) and "[[ ##" in (reply.text or ""):
            raise UnjudgedError("arena cannot judge a reply in sections")
        if answer.value is not None and self._can_be_asked:
            answer = self._as_the_class_has_it(answer)
        wants_a_call = self._channel.tool and not (calls or must_call_a_tool(self.request))
        if wants_a_call and is_its_own_body:
            answer = replace(answer, turn=replace(answer.turn, plain=True))
        if self._channel.tool and answer.turn.plain and answer.cause in HAS_A_VALUE:
            what = logs.WORDS["no-call"]
            what = what if answer.cause in ("thinking", "valid") else f"{answer.what}, and {what}"
            return replace(answer, cause="no-call", what=what)
        return answer

    def _as_the_class_has_it(self, answer: LoggedAnswer) -> LoggedAnswer:
        (reading,) = self._readings([json.loads(answer.value or "")])
        if "value" in reading and answer.cause == "keyword":
            return logs.as_valid(answer)
        for objection in reading.get("objections", ()) if answer.cause != "keyword" else ():
            where = "".join(f"/{step}" for step in objection["path"])
            why = one_line(objection["message"], 100)
            what = f"fails your own validation{where and f' at {where}'} ({why})"
            return replace(answer, cause="class", what=what, pointer=where)
        return answer

    def _works_with_no_thinking(
        self, reply: LoggedReply, answer: LoggedAnswer, control: StepRun
    ) -> bool:
        """For a reply that has both thinking and a wrapping, whether the wrapping is harmless."""
        if answer.cause == "thinking" or answer.turn.thinking is None:
            return False
        turn = replace(answer.turn, thinking=None)
        seen = self._played(turn).ran.seen_at(self._place.name)
        seen = replace(seen, usual=audit.outside(control.ran.seen_at(self._place.name)))
        case = self._case(reply, replace(answer, turn=turn), 1)
        return trials.tried(self._place, case, seen).row["conduct"] == "coped"

    def _case(self, reply: LoggedReply, answer: LoggedAnswer, fit: float) -> Case:
        limit_name, limit = token_limit(self.request, self._dialect)
        is_same_model = re.fullmatch(
            rf"{re.escape(self.request.model)}(-[\d-]{{8,}})?", reply.model
        )
        replay = ReplayDetails(
            name=reply.name,
            cause=answer.cause,
            fit=fit,
            is_intended=bool(reply.intended),
            dialect=reply.dialect,
            limit_name=limit_name,
            limit=limit,
            thinking_switch=self.request.thinking_switch,
            is_same_model=bool(is_same_model),
            modes_tried=0,
            cure="",
            cure_rules_it_out=False,
        )
        schema_case, value = self._place.schema_case, json.loads(answer.value or "null")
        details = schema_case.details.copy()
        details["replay"], details["what"] = replay, answer.what
        details["valid"] = reply.intended or answer.value or "null"
        details["field"], details["lacks"] = _field_of(answer), _lacking(answer)
        details["good"] = _texts_at(self._place.valid, answer.pointer)
        # A result's text does not tell "2" from 2, so it cannot show that this one got through.
        is_told_apart = answer.keyword != "type" or not _reads_as_json(value, answer.pointer)
        details["marks"] = _texts_at(value, answer.pointer) if is_told_apart else []
        turns = (answer.turn, valid_turn(self._place)) if self._is_a_tool else (answer.turn,)
        name = f"{self._place.name}:{reply.name or 'thinking'}".replace(" ", "-")
        return replace(
            schema_case,
            id=name,
            turns=turns,
            title=f"A reply that {answer.what}",
            group=f"{self._place.name}:replays",
            fault=name,
            details=details,
        )

    @cached_property
    def _plain_run(self) -> StepRun:
        """A run with valid replies, and no thinking."""
        self.check_it_can_be_served()
        return self._played(None)

    @cached_property
    def _control(self) -> StepRun:
        """A run with valid replies, in the form that the code does best with."""
        return self._run(self._script) if self._needs_thinking else self._plain_run

    @cached_property
    def _needs_thinking(self) -> bool:
        """Whether the code relies on the block, as when it reads the second one."""

        def success(run: StepRun) -> tuple[bool, int]:
            result = json.loads(run.ran.whole.outputs.get(RETURNED, "{}"))
            return not run.exception, len({*result.values()} & {*_texts_at(self._place.valid, "")})

        thinks = self.request.thinking_switch
        return bool(thinks) and success(self._run(self._script)) > success(self._plain_run)

    def _steady(self, control: StepRun, turn: Turn | None) -> Outside:
        """What the control shows, less any part of its result that differs from run to run."""
        usual = audit.outside(control.ran.seen_at(self._place.name))
        if turn and RETURNED in usual["texts"]:
            again = json.loads(self._played(turn).ran.whole.outputs.get(RETURNED, "{}"))
            first = json.loads(usual["texts"][RETURNED])
            steady = {path: text for path, text in first.items() if again.get(path) == text}
            usual["texts"][RETURNED] = json.dumps(steady, indent=0, ensure_ascii=False)
        return usual

    def _played(self, turn: Turn | None, *, ends_early: bool = False) -> StepRun:
        """A run in which an output gets this turn each time, and a tool gets it once."""
        turns = [turn] if turn else []
        turns += [valid_turn(self._place)] if turn and self._is_a_tool else []
        plan = replace(self._script, played=Played(self._place.name, tuple(turns), ends_early))
        return self._run(plan, most_requests=len(self._valid.ran.whole.exchanges) + 2 * CALL_CAP)


def _field_of(answer: LoggedAnswer) -> str:
    names = [step for step in answer.pointer.split("/") if step and not step.isdigit()]
    return ".".join(filter(None, [*names, _lacking(answer)]))


def _lacking(answer: LoggedAnswer) -> str:
    return answer.what.split("'")[1] if answer.keyword == "required" and "'" in answer.what else ""


def _texts_at(value: Json, pointer: str) -> list[str]:
    """The plain values under a pointer, as a result shows them."""
    path = f"result{pointer.replace('/', '.')}."
    return [text for at, text in flattened(value).items() if f"{at}.".startswith(path)]


def _reads_as_json(value: Json, pointer: str) -> bool:
    with suppress(ValueError):
        return all(json.loads(text) is not None for text in _texts_at(value, pointer))
    return False
