"""Which of a check's trials run, and when. Each round imports its frameworks anew."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arena.analysis.check import BAD_VALUES, TrialId, takes_part, trials_by_route
from arena.findings.check import Check
from arena.model import KEYLESS_RESPONDERS, Arena, Schema, Subject, Trial
from arena.run.engine import Round
from arena.schema.tree import Tree, reference_of
from arena.store.reader import Run

REPLAYING, ENFORCING = KEYLESS_RESPONDERS
FEW_REFERENCES = 20


@dataclass(frozen=True)
class Rounds:
    """Picks a check's trials in rounds, so that later ones follow up earlier results."""

    subjects: Sequence[Subject]
    arenas: Sequence[Arena]
    alternatives: Sequence[str]  # entries that run only to see whether they are free of a finding
    with_controls: bool

    def in_order(self) -> list[Round]:
        """The rounds. If a framework might hang on a schema, the schemas are sent first, alone."""
        may_run_out_of_memory = any(
            _may_run_out_of_memory(a.cases[0].schema) for a in self.arenas if a.kind == "wire"
        )
        first = [self._schemas, self._values_where_sent] if may_run_out_of_memory else [self._asked]
        return [*first, self.trivial_type, self._follow_ups]

    def belongs(self, trials: Sequence[Trial]) -> list[Trial]:
        """The trials of this check. Only bad values meet the provider that enforces schemas."""
        owners = defaultdict(list)
        for subject in self.subjects:
            for name in (*subject.arenas, *subject.trivial):
                owners[name].append(subject)
        return [
            trial
            for trial in trials
            if trial.target.responder
            == (ENFORCING if trial.case.group in BAD_VALUES else REPLAYING)
            if takes_part(trial.case, trial.entry)
            if self.with_controls or trial.case.slot == "tool" or not trial.entry.is_control
            if trial.entry.id in self.alternatives
            or any(subject.is_for(trial.entry) for subject in owners[trial.arena.id])
        ]

    def _asked(self, trials: Sequence[Trial], _: Run) -> list[Trial]:
        later = {name for subject in self.subjects for name in subject.with_tool[1:]}
        later.update(name for subject in self.subjects for name in subject.trivial)
        own = (trial for trial in trials if trial.arena.id not in later)
        return [trial for trial in own if trial.entry.id not in self.alternatives]

    def _schemas(self, trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        own = {subject.wire for subject in self.subjects}
        return [trial for trial in self._asked(trials, so_far) if trial.arena.id in own]

    def _values_where_sent(self, trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        subjects = {subject.wire: subject for subject in self.subjects}
        sent = {
            (arena, row["entry"], row["dialect"], row["model"])
            for row in so_far.wire_rows()
            if row["arena"] in subjects and row["calls"] and row["outcome"] not in ("error", "hung")
            for arena in subjects[row["arena"]].arenas[1:]
        }
        return [trial for trial in self._asked(trials, so_far) if _where(trial) in sent]

    def trivial_type(self, trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        """The trials of a trivial type, on the routes where the user's own type failed."""
        results = (r for r in trials_by_route(so_far) if r.entry.id not in self.alternatives)
        wanted = {result.trivial for result in results if result.puts_the_route_in_doubt}
        return [trial for trial in trials if _id_of(trial) in wanted]

    def _follow_ups(self, trials: Sequence[Trial], so_far: Run) -> list[Trial]:
        """The values where a tool changes the mechanism, and each error's cases on other modes."""
        changed = {
            (
                result.subject.with_tool[-1],
                result.entry.id,
                result.route.dialect,
                result.route.model,
            )
            for result in trials_by_route(so_far)
            if result.route.with_tool and result.subject.values
        }
        wanted: set[TrialId] = (
            Check(so_far).worth_trying_elsewhere() if self.alternatives else set()
        )
        return [trial for trial in trials if _where(trial) in changed or _id_of(trial) in wanted]


def _id_of(trial: Trial) -> TrialId:
    return trial.arena.id, trial.case.id, *_where(trial)[1:]


def _where(trial: Trial) -> tuple[str, str, str, str]:
    return trial.arena.id, trial.entry.id, trial.target.dialect, trial.target.model


def _may_run_out_of_memory(schema: Schema) -> bool:
    """Whether the schema may fill a framework's memory when each `$ref` is written out."""
    tree = Tree(schema)
    references = sum(reference_of(node.schema) is not None for node in tree.nodes)
    return bool(tree.recursive) or references > FEW_REFERENCES
