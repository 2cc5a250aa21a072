"""How the provider says a case's answer, given what the request asks for."""

from dataclasses import replace

import pytest

from arena.dialects.neutral import CannotCarryError, Message, Request, WireSchema
from arena.model import (
    CLOSING_ANSWER,
    RECEIPT,
    Call,
    Case,
    Entry,
    Envelope,
    ToolDefinition,
    Turn,
)
from arena.server.script import Script
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel

RECORD = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
TYPED = Entry("typed", "", "", "", takes="schema")


def request(*tools, text="Hello.", **fields):
    return Request("model", (Message("user", text),), tools, **fields)


def tool(name, schema=RECORD, strict=False):
    return WireSchema(schema, schema, "openai-chat", strict, name)


def script(*turns, entry=TYPED, schema=RECORD, enforcing=False, **case):
    return Script(
        turns, Asker.of(Case("case", "", schema, turns, **case), entry), enforcing=enforcing
    )


@pytest.mark.parametrize(
    ("payload", "wrapped"),
    [
        ('{ "n":1 }', '{"k": { "n":1 }}'),
        ('```json\n{"n": 1}\n``` No {more}.', '```json\n{"k": {"n": 1}}\n``` No {more}.'),
        ("[1]\n[2]", '{"k": [1]}\n{"k": [2]}'),
        ('{"a": {"n": 1}, "b": "cu', '{"k": {"a": {"n": 1}, "b": "cu}'),
        ('"{\\"n\\": []}"', '{"k": "{\\"n\\": []}"}'),
        ("7", '{"k": 7}'),
    ],
)
def test_a_key_goes_inside_any_prose_and_around_anything_broken(payload, wrapped):
    assert Channel("prompt", envelope=Envelope(key="k")).wrap(payload) == wrapped


@pytest.mark.parametrize(
    ("prompt", "schema", "said"),
    [
        ('{"required": ["k"]}', {"type": "integer"}, '{"k": 7}'),
        ('{"type": "integer"}', {"type": "integer"}, "7"),
        ('{"required": ["k"]}', {"properties": {"k": {}, "j": {}}, "required": ["k"]}, "7"),
    ],
)
def test_a_key_is_used_only_where_the_framework_added_it(prompt, schema, said):
    entry = replace(TYPED, envelopes=(Envelope(key="k"),))
    assert (
        script(Turn("7"), entry=entry, schema=schema).next(request(text=prompt)).reply.text == said
    )


def test_a_call_beside_the_answer_is_needed_only_the_first_time():
    turn, tools = Turn("{}", (Call("search", "{}"),)), (ToolDefinition("search", "", {}),)
    model = script(turn, tools=tools)
    calls = model.next(request(tool("search"), tool("final"))).reply.calls
    assert [call.tool for call in calls] == ["search", "final"]
    assert model.next(request()).reply.text == "{}"
    with pytest.raises(CannotCarryError):
        script(turn, tools=tools).next(request())


def test_with_no_tools_the_model_goes_straight_to_its_answer():
    assert script(Turn(calls=(Call("search", "{}"),)), Turn("{}")).next(request()).answer == "{}"


def test_a_draft_does_not_use_up_the_script():
    entry = replace(TYPED, envelopes=(Envelope(without_schema=True, draft=True),))
    model = script(Turn("1"), Turn("2"), entry=entry)
    asked = [request(), request(output=tool("")), request(output=tool(""))]
    assert [model.next(one).answer for one in asked] == [None, "1", "2"]


def test_a_lifted_parameter_is_sent_lifted_and_recorded_whole():
    schema = {"type": "object", "properties": {"order": RECORD}}
    case = {"schema": schema, "slot": "tool", "tools": (ToolDefinition("place", "", schema),)}
    said = script(Turn('{"order": {"n":1}}'), **case).next(request(tool("place")))
    assert (said.reply.calls[0].arguments, said.answer) == ('{"n":1}', '{"order": {"n":1}}')
    said = script(Turn('{"order": {"n":1}}'), **case).next(request(tool("place", schema)))
    assert said.reply.calls[0].arguments == '{"order": {"n":1}}'


def test_a_reply_that_is_valid_for_lifted_members_is_recorded_as_those():
    optional = {"type": "object", "properties": {"n": {"type": "integer"}}}
    schema = {"type": "object", "properties": {"order": optional}, "required": ["order"]}
    model = script(
        Turn("{}"), schema=schema, slot="tool", tools=(ToolDefinition("place", "", schema),)
    )
    said = model.next(request(tool("place", optional)))
    assert (said.reply.calls[0].arguments, said.answer) == ("{}", '{"order": {}}')


def test_a_tool_that_has_run_is_not_called_again_by_a_request_with_no_history():
    model = script(Turn('{"n": 1}'), slot="tool", tools=(ToolDefinition("place", "", RECORD),))
    replies = [model.next(request(tool("place"), text=t)).reply for t in ("Go.", RECEIPT, "More.")]
    assert [reply.text for reply in replies] == [None, CLOSING_ANSWER, CLOSING_ANSWER]
