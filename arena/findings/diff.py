"""The findings that are new or gone between two checks or audits, or baselines of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.analysis.coverage import gaps
from arena.findings import gate
from arena.findings.finding import Finding
from arena.findings.of_run import findings_under
from arena.findings.since import growth
from arena.store.gate import KnownFinding
from arena.store.reader import Run


@dataclass(frozen=True)
class FindingsDiff:
    """Notes are left out of it."""

    new: Sequence[KnownFinding]
    mended: Sequence[KnownFinding]
    unmeasured: Sequence[KnownFinding]  # gone, where the new side could not have shown them
    absent: Sequence[KnownFinding]  # gone with their type, call or reply
    unchanged: int
    findings: Sequence[Finding] = ()  # the new ones in full, where the new side is a run
    is_partial: bool = False
    packages: Sequence[tuple[str, str, str, str]] = ()  # adapter, package, old, new

    @property
    def regressions(self) -> int:
        return sum(each.kind != "untested" for each in self.new)

    @property
    def status(self) -> int:
        if self.regressions:
            return gate.FAILED
        return gate.UNMEASURED if self.new or self.unmeasured or self.is_partial else gate.PASSED


def with_a_run(old: Sequence[KnownFinding], run: Run) -> FindingsDiff:
    found = findings_under(run, replace(run.gate, known=_matter(old)))
    since, listed = found.since, [each for each in found.findings if each.level != "note"]
    new = {each.key: each for each in listed if not each.is_known}
    return FindingsDiff(
        list({each.key: each for each in since.lines if each.key in new}.values()),
        since.mended,
        since.with_fate("unmeasured"),
        since.with_fate("absent"),
        len(listed) - len(new),
        list(new.values()),
        found.is_incomplete or any(not gap.was_chosen for gap in gaps(run)),
    )


def of_baselines(old: Sequence[KnownFinding], new: Sequence[KnownFinding]) -> FindingsDiff:
    """A baseline does not say what was measured, so it shows nothing to be mended."""
    before, after = ({(each.by, each.key): each for each in _matter(side)} for side in (old, new))
    added = [each for at, each in after.items() if at not in before or growth(before[at], each)]
    gone = [each for at, each in before.items() if at not in after]
    return FindingsDiff(added, (), (), gone, len(after) - len(added))


def _matter(known: Sequence[KnownFinding]) -> list[KnownFinding]:
    return [each for each in known if each.level != "note"]
