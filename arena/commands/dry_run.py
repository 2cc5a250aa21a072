"""`arena run --dry-run`: what a run would send. It sends nothing, and writes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from arena.model import CALL_CAP, Arena
from arena.report.dry_run import Estimate
from arena.run import selection
from arena.run.options import Observer, RunOptions
from arena.run.plan import chosen_trials, make_plan
from arena.store.reader import Run


def estimates(
    sources: Sequence[str | Path | Arena], options: RunOptions, observer: Observer | None = None
) -> dict[str, Estimate]:
    """What each target would be sent. With `resume`, that is only what is left."""
    trials = chosen_trials(make_plan(sources, options, observer or Observer()), options.selection)
    out = options.output.out
    resumed = options.output.resume and out and (Path(out) / "run.json").exists()
    rows = Run(out).rows() if resumed and out else ()
    done = {row["key"] for row in rows if row["outcome"] != "error"}
    by_target: dict[str, Estimate] = defaultdict(Estimate)
    for trial in trials:
        estimate = by_target[trial.target.name]
        estimate.is_live = trial.target.is_live
        if trial.key not in done and not selection.why_unsupported(trial):
            estimate.trials += 1
            estimate.fewest_requests += 1
            estimate.most_requests += 1 if trial.case.single_reply else CALL_CAP
    return dict(by_target)
