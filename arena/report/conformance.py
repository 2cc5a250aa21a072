"""What `arena adapter test` found."""

from collections.abc import Mapping, Sequence

from arena.judge.conformance import Breach
from arena.report.document import Cell, Document, Paragraph, Table


def document(breaches: Mapping[str, Sequence[Breach]]) -> Document:
    rows: list[tuple[str, Cell]] = []
    details: Document = []
    for entry, own in breaches.items():
        gates = {breach.gate: breach for breach in reversed(own)}
        failed = [gate for gate, breach in gates.items() if not breach.waiver]
        if failed:
            rows.append((entry, Cell(f"fails {', '.join(failed)}", "bad")))
        else:
            rows.append((entry, Cell(" but for ".join(["passes", *gates]), "good")))
        for gate, breach in gates.items():
            failure, places = breach.failure, [f.where for f in own if f.gate == gate]
            text = f"{entry} is excused from {gate}: {breach.waiver}"
            if not breach.waiver:
                text = f'{entry} fails {gate}, in the case "{failure.case}" on {"; ".join(places)}:'
                text += f"\n{failure.what}\nfix: {failure.fix}"
            details.append(Paragraph(text))
    return [Table(("entry", "conformance"), rows), *details]
