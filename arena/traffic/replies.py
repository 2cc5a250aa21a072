"""Reads a real model's reply as a turn of a script: the reverse of `server.script`."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from arena.dialects.neutral import Reply, Request
from arena.model import Call, Turn
from arena.traffic.asker import Asker
from arena.traffic.channel import Channel, output_channel
from arena.traffic.tools import offered_tool


def turn_of(reply: Reply, request: Request, asker: Asker) -> Turn:
    """The reply as a turn. Ordinary tool calls, a draft or a closing word make no answer."""
    calls = list(in_our_names(reply.calls, request, asker))
    ordinary = set(asker.tools)
    if asker.slot == "tool":
        tested = next((call for call in calls if call.tool == asker.tools[0]), None)
        beside = tuple(call for call in calls if call.tool in ordinary - {asker.tools[0]})
        if tested or beside or any(message.role == "tool" for message in request.messages):
            return Turn(tested.arguments if tested else None, beside, finish=reply.finish)
        return Turn(reply.text or "", plain=True, finish=reply.finish)
    channel = output_channel(request, asker)
    if channel.envelope and channel.envelope.draft:
        return Turn(None, tuple(calls))
    offered = (call for call in calls if offered_tool(request, call.tool))
    output = next((call for call in offered if call.tool not in ordinary), None)
    if output and channel.tool:
        beside = tuple(call for call in calls if call.tool in ordinary)
        inner = _unwrapped(output.arguments, channel)
        return Turn(output.arguments if inner is None else inner, beside, finish=reply.finish)
    if calls:
        return Turn(None, tuple(calls))
    text = reply.text or ""
    if reply.finish == "refusal":
        return Turn(text, finish="refusal")
    inner = None if channel.tool else _unwrapped(text, channel)
    return Turn(text if inner is None else inner, plain=inner is None, finish=reply.finish)


def in_our_names(calls: tuple[Call, ...], request: Request, asker: Asker) -> tuple[Call, ...]:
    """The calls with the case's own names for its tools, which frameworks respell."""
    offered = ((offered_tool(request, name), name) for name in asker.tools)
    ours = {wire.name: name for wire, name in offered if wire}
    return tuple(replace(call, tool=ours.get(call.tool, call.tool), id="") for call in calls)


def _unwrapped(text: str, channel: Channel) -> str | None:
    """The answer out of its envelope, or None if the model did not use that."""
    envelope = channel.envelope
    if envelope is None:
        return text
    if envelope.text:
        before, _, after = (re.escape(part.strip()) for part in envelope.text.partition("$payload"))
        found = re.search(rf"{before}(.*?)(?:{after or '$^'}|\Z)", text, re.DOTALL)
        if found is None:
            return None
        text = found[1].strip()
    if envelope.key is None:
        return text
    # The payload keeps its bytes where it can, since a duplicate key or NaN is the finding.
    alone = re.fullmatch(rf'\s*\{{\s*"{re.escape(envelope.key)}"\s*:(.*)\}}\s*', text, re.DOTALL)
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        members = json.loads(text)
        inner = members[envelope.key]
        if envelope.quoted and isinstance(inner, str):
            return inner
        return alone[1].strip() if alone and len(members) == 1 else json.dumps(inner)
    return None
