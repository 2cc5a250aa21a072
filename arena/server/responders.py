"""Chooses the responder that answers a trial's model calls."""

from arena.model import Trial
from arena.server import enforce
from arena.server.recorder import Incoming, Recorder, Responder, Served
from arena.server.script import Script
from arena.server.single_reply import SingleReply, VaryingModel
from arena.traffic.asker import Asker


def responder_for(trial: Trial, live: Responder | None = None) -> Responder:
    """The responder that answers a trial. `live` is the proxy, for a live target."""
    model = live or _simulated(trial)
    return SingleReply(trial, model) if trial.case.single_reply else model


def refusing(model: Responder) -> Responder:
    """A request that the real provider would refuse gets its 400, and never reaches `model`."""

    async def respond(incoming: Incoming, recorder: Recorder) -> Served:
        if why := enforce.refusal(incoming.request, incoming.dialect):
            return Served(incoming.dialect.write_error(400, why))
        return await model(incoming, recorder)

    return respond


def _simulated(trial: Trial) -> Responder:
    case, enforcing = trial.case, trial.target.responder == "mock-enforcing"
    model: Responder
    if case.single_reply:
        model = VaryingModel(trial, enforcing=enforcing)
    else:
        model = Script(case.turns, Asker.of(case, trial.entry), enforcing=enforcing)
    return refusing(model) if enforcing else model
