"""Reading a live reply is the reverse of writing a scripted one, for every entry's envelope."""

import pytest

from arena.dialects.neutral import Message, Reply, Request, WireSchema
from arena.load.adapters import load_adapters
from arena.model import Call, Envelope, Turn
from arena.server.script import Script
from arena.traffic.asker import Asker
from arena.traffic.replies import turn_of

ENVELOPES = {
    envelope
    for adapter in load_adapters([]).values()
    for entry in adapter.entries
    for envelope in entry.envelopes
    if not (envelope.call or envelope.draft)
}


def wire(name, schema=None):
    return WireSchema(schema or {}, schema or {}, "openai-chat", False, name)


def read(reply, request, *envelopes, slot="output"):
    return turn_of(reply, request, Asker(slot=slot, tools=("web_search",), envelopes=envelopes))


@pytest.mark.parametrize("answer", ['{"a": 1, "a": NaN}', '{"a": "é\\n"}', "[1,  2]"])
@pytest.mark.parametrize("envelope", sorted(ENVELOPES, key=repr))
def test_an_answer_comes_out_of_its_envelope_byte_for_byte(envelope, answer):
    around = {"properties": {envelope.key: {}}} if envelope.key else {}
    request = Request(
        "m",
        (Message("system", envelope.when or ""),),
        tools=(wire(envelope.tool, around),) if envelope.tool else (),
        output=None if envelope.tool or envelope.when else wire("answer", around),
    )
    said = Script([Turn(answer)], Asker(envelopes=(envelope,)), enforcing=False).next(request)
    assert answer not in (said.reply.text, *(call.arguments for call in said.reply.calls))
    assert read(said.reply, request, envelope) == Turn(answer)


def test_what_a_script_would_never_do():
    request = Request("m", (), tools=(wire("WebSearch"), wire("final_result")))
    search, final = Call("WebSearch", "{}", "1"), Call("final_result", "[]", "2")
    ours = (Call("web_search", "{}"),)
    assert read(Reply("Looking.", (search,)), request) == Turn(None, ours)
    assert read(Reply(None, (search, final)), request) == Turn("[]", ours)
    assert read(Reply(None, (Call("made_up", "{}"),)), request).answer is None
    assert read(Reply("Just text."), request) == Turn("Just text.", plain=True)
    assert read(Reply("Draft."), Request("m", ()), Envelope(draft=True)).answer is None
    assert read(Reply(None, (search,)), request, slot="tool") == Turn("{}")
