"""What `check`, `audit` and `lint` accept: a baseline, `ignore`, and comments in the code."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.analysis.lint import Linted
from arena.errors import bad_input
from arena.escaping import for_shell
from arena.files import shown, write_atomically
from arena.findings import survey
from arena.findings.ignoring import comments_in
from arena.findings.lint import Lint
from arena.findings.of_run import findings_of
from arena.findings.since import SinceBaseline
from arena.project.layout import Project
from arena.report.words import count
from arena.store.gate import GATE, GateRecord, KnownFinding, known_text, read_known, record_text
from arena.store.reader import TODAY, Run
from arena.store.writer import locked


class Gatekeeper:
    """Reads the baseline before a command's work, and applies it to the result."""

    def __init__(
        self,
        project: Project,
        fail_on: Sequence[str],
        baseline: str | None,
        write_baseline: str | None,
        say: Callable[[str], None],
    ) -> None:
        """An empty `baseline` means none, whatever the settings name."""
        self._root, self._say = project.root, say
        self._to_write = Path(write_baseline) if write_baseline else None
        if baseline is None and project.settings.baseline:
            baseline = shown(str(project.root / project.settings.baseline))
        known = None
        if self._to_write:
            is_new = not (self._to_write.exists() and self._to_write.stat().st_size)
            known = [] if is_new else read_known(self._to_write)
        elif baseline and not Path(baseline).exists():
            fix = f"write it first: add {for_shell('--write-baseline', baseline)}"
            raise bad_input("there is no such baseline", fix, file=baseline)
        elif baseline:
            known = read_known(Path(baseline))
        root, ignore = shown(str(project.root)), project.settings.ignore
        self._record = GateRecord(root, ignore, (), known, fail_on)

    def on_run(self, run: Run) -> Run:
        """The run, with what is accepted recorded in its folder."""
        run = _with_record(run, self._record)
        record = self._with_comments(findings_of(run).since.surveys)
        if "upgraded" in run.header:
            record = replace(record, known=self._found_today(Run(run.folder / TODAY)))
        if record != self._record:
            run = _with_record(run, record)
        if self._to_write:
            written = self._written(self._to_write, findings_of(run).since)
            run = _with_record(run, replace(record, known=written))
        return run

    def on_lint(self, results: Sequence[Linted]) -> tuple[Lint, SinceBaseline]:
        lint, since = _linted(results, self._record)
        record = self._with_comments(since.surveys)
        if record.comments:
            lint, since = _linted(results, record)
        if self._to_write:
            return _linted(results, replace(record, known=self._written(self._to_write, since)))
        return lint, since

    def _found_today(self, today: Run) -> list[KnownFinding]:
        """The baseline of an upgrade. A call that neither version measures is still no pass."""
        found = findings_of(self.on_run(today))
        unmeasured = {each.key for each in found.findings if each.unmeasured and not each.is_known}
        return [each for each in found.since.lines if each.key not in unmeasured]

    def _with_comments(self, surveys: Iterable[survey.Surveyed]) -> GateRecord:
        """The record, with the comments of each file that holds a call, a field or a finding."""
        files: list[str] = []
        for each in surveys:
            files += (shown(str(self._root / looked.file)) for looked in each.looked)
            files += (file for looked in each.looked for file, _ in looked.lines)
            files += (finding.file for finding in (*each.findings, *each.ignored) if finding.file)
        return replace(self._record, comments=tuple(comments_in(files)))

    def _written(self, file: Path, since: SinceBaseline) -> list[KnownFinding]:
        """Writes today's findings, and keeps the lines that this run says nothing about."""
        commands = {each.by for each in since.surveys}
        sources = {looked.file for each in since.surveys for looked in each.looked}
        kept = [each for each in self._record.known or () if each.by not in commands]
        kept += since.with_fate("unmeasured")
        for each in since.with_fate("absent"):
            is_of_another_source = each.by in ("lint", "check SOURCE") and each.file not in sources
            if is_of_another_source and (self._root / each.file).exists():
                kept.append(each)
        known = [*kept, *since.lines]
        try:
            write_atomically(file.resolve(), known_text(known))
        except OSError as error:
            what = f"cannot be written: {error.strerror}"
            raise bad_input(what, "name another file.", file=file) from None
        self._say(f"Wrote {count(len(known), 'finding')} to {file}.")
        return known


def _with_record(run: Run, record: GateRecord) -> Run:
    with locked(run.folder):
        write_atomically(run.folder / GATE, record_text(record))
    return Run(run.folder)


def _linted(results: Sequence[Linted], record: GateRecord) -> tuple[Lint, SinceBaseline]:
    lint = Lint(results, record)
    since = SinceBaseline([survey.of_lint(lint, record)], record)
    lint.findings = since.marked(since.surveys[0])
    return lint, since
