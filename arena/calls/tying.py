"""Finds the site that each schema of a request is from."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from arena.calls import shapes
from arena.calls.handed import Handed
from arena.calls.sections import in_sections
from arena.dialects.neutral import Request, WireSchema
from arena.model import Envelope, Slot
from arena.project.sites import Site
from arena.traffic.asks import UNNAMED, Ask, all_asked, answer_asked, must_call_a_tool
from arena.traffic.channel import Channel
from arena.traffic.copies import schemas_in_prompt
from arena.traffic.tools import callable_tools
from arena.worker.drive.stand_ins import MARK

# How surely a request is from a site.
UNSEEN, HANDED_EARLIER, JUST_HANDED, ASKED, BY_ITS_VARIABLE, ON_THE_STACK = range(6)


@dataclass(frozen=True)
class Tie:
    """One schema of a request, with the site and the object that it came from."""

    ask: Ask
    site: Site | None  # None where it cannot be told
    handed: Handed | None  # None too for a tool out of a set, and for several outputs as one


@dataclass(frozen=True)
class Scene:
    """What is known of the project's code as a request arrives."""

    sites: Sequence[Site]
    handed: Mapping[int, Sequence[Handed]]  # the latest, by site
    nearness: Mapping[int, int]  # by site
    focus: int | None  # the site that the step is meant to reach
    answer_tools: Collection[str]
    sections: Collection[str]  # the frameworks' headings for a member of an answer


class Tying:
    """Matches the schemas of one request to the sites that may have sent them."""

    def __init__(self, request: Request, scene: Scene) -> None:
        self._request, self._scene = request, scene

    @cached_property
    def ties(self) -> list[Tie]:
        """A tie for each schema on the wire, and for what the prompt alone describes."""
        found = [self._tie_tool(wire) for wire in self._request.tools if MARK not in wire.name]
        if wire := self._request.output:
            ask = next(a for a in self._as_sent if a.channel.wire is wire)
            found.append(self._tie_output(ask, self._all("output")) or self._tie_by_nearness(ask))
        if not any(tie.ask.slot == "output" for tie in found):
            found += self._in_the_prompt()
        elif not any(tie.site and self._scene.nearness[tie.site.id] >= ASKED for tie in found):
            # The format was set elsewhere, as on a shared model, and the prompt may want another.
            tied = [tie.handed for tie in found]
            others = (tie for tie in self._in_the_prompt() if tie.handed not in (None, *tied))
            found += (t for t in others if t.handed and self._nearness(t.handed) >= ASKED)
        if not self._request.tools:
            found += self._tools_in_the_prompt()
        return found

    @property
    def answer(self) -> Ask | None:
        """The answer that the model gives. It never goes to a tool that may be real code."""
        request = self._request
        able = [tool.name for tool in callable_tools(request)]
        outputs = [tie for tie in self.ties if tie.ask.slot == "output"]
        by_tool = [tie.ask for tie in outputs if tie.ask.channel.tool in able]
        as_text = [tie.ask for tie in outputs if not tie.ask.channel.tool]
        return next(iter(by_tool if must_call_a_tool(request) else [*as_text, *by_tool]), None)

    @cached_property
    def _as_sent(self) -> list[Ask]:
        return all_asked(self._request, self._scene.answer_tools)

    def _tie_tool(self, wire: WireSchema) -> Tie:
        named = [each for each in self._all("tool") if each.is_called(wire.name)]
        if named:
            return self._tie(Ask.of_tool(wire), named)
        ask, outputs = Ask.of_tool(wire, "output"), self._all("output")
        if any(fnmatchcase(wire.name, glob) for glob in self._scene.answer_tools):
            return self._tie_output(ask, outputs) or self._tie_by_nearness(ask)
        # Any other may be real code that arena did not see, so a like shape is not enough.
        if self._request.named_tool != wire.name:
            outputs = [each for each in outputs if each.is_called(wire.name)]
        if tie := self._tie_output(ask, outputs):
            return tie
        sets = [each for each in self._all("tool") if each.is_opaque and not self._is_sent(each)]
        best = self._best([each for each in sets if self._nearness(each) >= JUST_HANDED])
        return Tie(Ask.of_tool(wire), self._scene.sites[best.site] if best else None, None)

    def _tie_output(self, ask: Ask, outputs: Sequence[Handed]) -> Tie | None:
        sent = ask.stated or {}
        named = [h for h in outputs if _is_named_in(h, ask.name) or h.is_called(sent.get("title"))]
        alike = [each for each in outputs if shapes.is_alike(each.schema, sent)]
        # Of several with its name, the shape counts for less than the place.
        nearest = max(map(self._nearness, named), default=UNSEEN)
        named = [each for each in named if self._nearness(each) == nearest]
        matches = [each for each in named if each in alike] or named or alike
        return self._tie(ask, matches) if matches else None

    def _tie_by_nearness(self, ask: Ask) -> Tie:
        """The tie of an output that has lost its name and its shape on the way."""
        near = [each for each in self._all("output") if self._nearness(each) >= ASKED]
        tie = self._tie(ask, near)
        if tie.site and self._scene.handed[tie.site.id][1:]:  # all of them, as a union
            return Tie(ask, tie.site, None)
        return tie

    def _in_the_prompt(self) -> list[Tie]:
        request = self._request
        channel = Channel("json_object" if request.json_object else "prompt")
        name = "prompt" if request.output else UNNAMED  # which the format may be called
        for schema in reversed(schemas_in_prompt(request)):
            if tie := self._tie_output(Ask(name, "output", channel, schema), self._all("output")):
                return [tie]
        named = [each for each in self._all("output") if self._has_its_members_named(each)]
        if best := self._best(named):
            sectioned = in_sections(self._prompt, best.schema or {}, self._scene.sections)
            channel = channel if request.json_object else sectioned or channel
            ask = Ask(name, "output", channel, None, declared=best.schema)
            return [Tie(ask, self._scene.sites[best.site], best)]
        ask_of_json = answer_asked(request)
        return [Tie(ask_of_json, None, None)] if ask_of_json else []

    def _tools_in_the_prompt(self) -> Iterator[Tie]:
        for each in self._all("tool"):
            name = next(filter(self._is_in_the_prompt, each.names), None)
            if name and not each.is_opaque and self._nearness(each) >= ASKED:
                ask = Ask(name, "tool", Channel("prompt"), None, declared=each.schema)
                yield Tie(ask, self._scene.sites[each.site], each)

    def _has_its_members_named(self, handed: Handed) -> bool:
        members = list((handed.schema or {}).get("properties", ()))
        is_near = self._nearness(handed) >= JUST_HANDED
        return is_near and bool(members) and all(map(self._is_in_the_prompt, members))

    def _is_in_the_prompt(self, word: str) -> bool:
        return bool(word) and re.search(rf"\b{re.escape(word)}\b", self._prompt) is not None

    @cached_property
    def _prompt(self) -> str:
        return "\n".join(m.text for m in self._request.messages if m.role in ("system", "user"))

    def _tie(self, ask: Ask, matches: Sequence[Handed]) -> Tie:
        if (best := self._best(matches)) is None:
            return Tie(ask, None, None)
        declared, key = shapes.aligned(best.schema, ask.stated or {}, ask.slot)
        channel = replace(ask.channel, envelope=Envelope(key=key) if key else None)
        return Tie(
            replace(ask, channel=channel, declared=declared), self._scene.sites[best.site], best
        )

    def _best(self, matches: Sequence[Handed]) -> Handed | None:
        """The likeliest subject. None on a draw: a guess could name the wrong provider."""
        ranks = {each: (self._nearness(each), self._fit(each.site)) for each in matches}
        best = [each for each in matches if ranks[each] == max(ranks.values())]
        if best and self._nearness(best[0]) == ON_THE_STACK:  # the request came through them all
            return next((each for each in best if each.site == self._scene.focus), best[0])
        return best[0] if len({each.site for each in best}) == 1 else None

    def _fit(self, site: int) -> int:
        """How many more of the site's tools the request has than it lacks."""
        tools = self._scene.handed[site] if self._scene.sites[site].slot == "tool" else ()
        return sum(1 if self._is_sent(each) else -1 for each in tools)

    def _is_sent(self, tool: Handed) -> bool:
        return any(tool.is_called(wire.name) for wire in self._request.tools)

    def _nearness(self, handed: Handed) -> int:
        return self._scene.nearness.get(handed.site, UNSEEN)

    def _all(self, slot: Slot) -> list[Handed]:
        own = (each for listed in self._scene.handed.values() for each in listed)
        return [h for h in own if self._scene.sites[h.site].slot == slot and not h.is_stand_in]


def _is_named_in(handed: Handed, name: str) -> bool:
    """Whether the sent name is the class's. A framework may put a word before it."""
    own = (each for each in handed.names if each[:1].isupper())
    return handed.is_called(name) or any(name.endswith(each) for each in own)
