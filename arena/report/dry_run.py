"""What a run would send."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.report.document import Document, Paragraph, Table


@dataclass
class Estimate:
    """Retries after a transport failure come on top."""

    trials: int = 0
    fewest_requests: int = 0
    most_requests: int = 0
    is_live: bool = False


def document(estimates: Mapping[str, Estimate], max_calls: int | None) -> Document:
    rows = [
        (name if one.is_live else f"{name} (simulated)", f"{one.trials:,}", _requests([one]))
        for name, one in estimates.items()
    ]
    live = [one for one in estimates.values() if one.is_live]
    total = f"Live requests: {_requests(live)}, and any retries." if live else "No live requests."
    if live and max_calls:
        total += f" --max-calls stops the run at {max_calls:,}."
    if any(one.most_requests > one.fewest_requests for one in live):
        total += " In an answer arena, the model and the framework decide how many a trial takes."
    return [Table(("target", "trials", "requests"), rows), Paragraph(f"{total} Nothing was sent.")]


def _requests(estimates: list[Estimate]) -> str:
    fewest = sum(one.fewest_requests for one in estimates)
    most = sum(one.most_requests for one in estimates)
    return f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
