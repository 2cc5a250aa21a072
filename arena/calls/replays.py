"""Sends each reply from production to the calls that it could be for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from arena.calls.driver import Driver, StepRun
from arena.calls.ledger import Sighting
from arena.calls.listener import SentSchema
from arena.calls.replayed_call import ReplayedCall
from arena.calls.replies import UnjudgedError
from arena.calls.trials import JudgedTrial
from arena.generate.logged import LEAST_FIT
from arena.model import (
    LoggedReply,
    Unread,
)
from arena.server.unscripted import THOUGHT


def with_replays(
    driver: Driver,
    attempt: StepRun,
    sent: SentSchema,
    sighting: Sighting,
    logged: Sequence[LoggedReply],
) -> Sighting:
    """The sighting with a trial for each reply that fits. If one cannot be played, it says why."""
    call, found, unplayed = ReplayedCall(driver, attempt, sent), [], {}
    for reply in logged:
        if (fit := call.fit(reply)) < LEAST_FIT:
            continue
        try:
            if sighting.trials[0].is_refused:
                raise UnjudgedError("the provider refuses that request")
            found.append(call.with_a_cure(reply, call.replay(reply, fit)))
        except UnjudgedError as why:
            unplayed[reply.name] = str(why)
    return replace(sighting, replays=found, unplayed=unplayed)


def with_its_own_thinking(
    driver: Driver, attempt: StepRun, sent: SentSchema, sighting: Sighting
) -> Sighting:
    """The sighting with one more trial, if the code fails on the thinking that it asks for."""
    call = ReplayedCall(driver, attempt, sent)
    is_told = any(each.case.details["replay"]["cause"] == "thinking" for each in sighting.replays)
    if is_told or sighting.trials[0].is_refused or sent.tie.ask.slot == "tool":
        return sighting
    with suppress(UnjudgedError):
        if call.request.thinking_switch and (text := call.valid_answer):
            tried = call.replay(LoggedReply(text, text, thinking=THOUGHT), 1)
            has_failed = tried.row["conduct"] in ("stopped", "asked_again", "runaway")
            if has_failed and tried.case.details["replay"]["cause"] == "thinking":
                return replace(sighting, replays=[*sighting.replays, tried])
    return sighting


def at_the_best_fits(sightings: Sequence[Sighting]) -> list[Sighting]:
    """The sightings, less each replay of a reply that fits another call better."""
    best: dict[str, float] = {}
    for replay in (one.case.details["replay"] for each in sightings for one in each.replays):
        best[replay["name"]] = max(replay["fit"], best.get(replay["name"], 0))

    def is_kept(tried: JudgedTrial) -> bool:
        replay = tried.case.details["replay"]
        return replay["fit"] == best[replay["name"]]

    return [replace(each, replays=list(filter(is_kept, each.replays))) for each in sightings]


def not_replayed(logged: Sequence[LoggedReply], sightings: Sequence[Sighting]) -> Iterator[Unread]:
    """Each reply that went to no call, or that could not be played at one that it fits."""
    played = {one.case.details["replay"]["name"] for each in sightings for one in each.replays}
    for reply in logged:
        stuck = [each for each in sightings if reply.name in each.unplayed]
        for call, why in ((each.call, each.unplayed[reply.name]) for each in stuck):
            why = f"it could be for {call.subject} at {call.file}:{call.line}, but {why}"
            fix = (
                f"replay it through an adapter: arena check {call.origin}:{call.subject} --reply …"
            )
            yield Unread(reply.name, "", why, fix)
        if reply.name in played or stuck:
            continue
        if reply.problem:
            yield Unread(
                reply.name, "", reply.problem, "give a whole response, or the model's text."
            )
        else:
            why = "it fits no call that arena could run by itself"
            yield Unread(reply.name, "", why, "name its type: arena check FILE:Name --reply …")
