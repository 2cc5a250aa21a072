"""The two things that are ranked: what a call does with a bad answer, and with bad arguments."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.analysis.tiers import Tier, harms_of
from arena.model import CALL_CAP
from arena.report.document import rich
from arena.report.matrix.faults import joined, listed
from arena.report.vocabulary import TIERS
from arena.results import Harm
from arena.store.matrix import Record, Records

ANSWER, ARGUMENTS = "a bad final answer", "bad tool arguments"

_KEEPS_RETRYING = f"retries {CALL_CAP}+ times"
_MOST_NAMED = 2
_TO_THE_CALLER: dict[Harm, str] = {
    "bad_data": "bad data for",
    "signalled_bad_data": "flagged bad data for",
    "nothing": "no value for",
    "unbounded": f"{_KEEPS_RETRYING} on",
}
_TO_THE_TOOL: dict[Harm, str] = {
    "bad_data": "runs on",
    "signalled_bad_data": "runs on",
    "nothing": "drops",
}


@dataclass(frozen=True)
class Standing:
    """A tier, and what put the call there."""

    tier: Tier | None  # None where the framework has no part in it
    words: str

    @property
    def cell(self) -> str:
        return rich(f"{TIERS[self.tier].mark} ", self.words) if self.tier else self.words


def on_answers(record: Record) -> Standing:
    if record["control"]:
        return Standing(None, "unchecked (control)")
    tier, harms = record["tier"], record["harms"]
    if tier == "unranked":
        return Standing(tier, "not ranked")
    if tier != "loud":
        return Standing(tier, _worst(tier, harms, _TO_THE_CALLER))
    ending = "raises or flags" if "signalled_nothing" in harms else "raises"
    if "check" in record["left_to_caller"]:
        return Standing(tier, f"your own check {ending}")
    often_retries = record["reprompts"]["trials"] > record["validated"] / 3
    return Standing(tier, f"retries, then {ending}" if often_retries else ending)


def on_arguments(record: Record) -> Standing:
    tools = record["tool_arguments"]
    if not tools["of"]:
        return Standing(None, "no tools")
    if tools.get("stops_valid"):
        return Standing("unranked", "could not run the test's tool")
    if tools["tier"] == "loud":
        return Standing("loud", "rejects them")
    if "tool_loop" in record["left_to_caller"]:
        return Standing(None, "left to your code")
    return Standing(tools["tier"], _worst(tools["tier"], tools["harms"], _TO_THE_TOOL))


def tool_entry(lead: str, records: Records) -> str:
    """The entry that stands for a framework's tools: its lead, or else one that takes tools."""
    with_tools = [
        name
        for name, record in records.items()
        if record["framework"] == records[lead]["framework"]
        if record["tool_arguments"]["of"] and not record["deprecated"]
    ]
    return min(with_tools, key=lambda name: (name != lead, records[name]["control"]), default=lead)


def _worst(tier: Tier, harms: Mapping[Harm, list[str]], verbs: Mapping[Harm, str]) -> str:
    said = []
    for harm in harms_of(tier):
        if not (faults := harms.get(harm)):
            continue
        if harm == "unbounded" and (harm not in verbs or len(faults) > _MOST_NAMED):
            said.append(_KEEPS_RETRYING)
        else:
            said.append(rich(f"{verbs[harm]} ", listed(faults, _MOST_NAMED)))
    return joined(said, "; ")
