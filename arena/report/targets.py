"""Names for where a trial's requests went, and what a live run cost."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from arena.model import REPLAY, Json, Target
from arena.report.document import Document, Heading, Paragraph, Table
from arena.report.words import provider
from arena.results import target_of

if TYPE_CHECKING:
    from arena.store.reader import Run

_ABOUT = {
    "mock": "Simulated model: scripted replies, whatever the request asks for.",
    "mock-enforcing": (
        "Simulated model: scripted replies, held to the schema on the wire where the request asks "
        "for that. This guarantees shape, not truth."
    ),
    REPLAY: (
        "Replayed: a real model's recorded replies, whatever the request asks for. "
        "The model never saw these entries' requests, so this is no score for it."
    ),
}


def about_provider(name: str, date: str) -> str:
    return _ABOUT.get(name) or (
        f"Live, on {date[:10]}. This holds for these cases, this host and this configuration only."
    )


def about_target(target: Target, date: str) -> str:
    return f"{about_provider(target.responder, date)} {route_of(target)}"


def route_of(target: Target) -> str:
    """A sentence that names every part of a target."""
    parts = [
        f"the {provider(target.dialect)} API ({target.dialect})",
        f"provider {target.responder}",
    ]
    parts += [f"model name {target.model}", target.variant, "streamed" if target.stream else ""]
    return f"Asked through {', '.join(filter(None, parts))}."


def flags_for(target: Target) -> list[str]:
    """The words of a command line that name this target."""
    own = {"dialect": target.dialect, "base_url": target.base_url, "key_env": target.key_env}
    settings = {name: value for name, value in own.items() if value} | dict(target.parameters)
    spec = ",".join([f"{target.responder}:{target.model}", *_pairs(settings)])
    return ["--target", spec, "--stream"] if target.stream else ["--target", spec]


@dataclass
class Spending:
    requests: int = 0
    retries: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latencies: list[float] = field(default_factory=list)

    def latency(self, quantile: float) -> float | None:
        ordered = sorted(self.latencies)
        return ordered[min(int(quantile * len(ordered)), len(ordered) - 1)] if ordered else None


def usage_by_target(run: "Run") -> dict[str, Spending]:
    totals: dict[str, Spending] = defaultdict(Spending)
    for row in run.rows():
        if used := row.get("usage"):
            total = totals[target_of(row)]
            total.requests += used["requests"]
            total.retries += row["transport_retries"]
            total.input_tokens += used["input_tokens"]
            total.output_tokens += used["output_tokens"]
            total.latencies += used["latencies"]
    return dict(totals)


def live_targets(run: "Run") -> Document:
    """Each live target's host, parameters, tokens and latency. Empty for a keyless run."""
    targets = [target for target in run.targets if target.is_live]
    if not targets:
        return []
    from arena.providers.live import base_url

    totals = usage_by_target(run)
    document: Document = [Heading("Live targets")]
    for target in targets:
        used = totals.get(target.name, Spending())
        settings = ", ".join(_pairs(dict(target.parameters))) or "the defaults"
        tokens = (used.input_tokens, used.output_tokens)
        seconds = (used.latency(0.5), used.latency(0.95))
        figures = [
            f"{used.requests:,}",
            f"{used.retries:,}",
            *(f"{count:,}" if any(tokens) else "–" for count in tokens),
            *("–" if value is None else f"{value:.2f} s" for value in seconds),
        ]
        document += [
            Paragraph(f"{target.name}, at {base_url(target)}, with {settings}."),
            Table(
                (
                    "requests",
                    "retries",
                    "tokens in",
                    "tokens out",
                    "median\nlatency",
                    "95% took\nat most",
                ),
                [figures],
            ),
        ]
    return document


def _pairs(settings: dict[str, Json]) -> list[str]:
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in settings.items()
    ]
