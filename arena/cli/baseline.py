import click

from arena.cli._output import deliver, say


@click.command()
@click.argument("folder", metavar="RUN")
@click.option("-o", "--output", metavar="FILE", help="Write here, not to stdout.")
def command(folder: str, output: str | None) -> None:
    """Boil a run down to a file for `arena diff`.

    That of a check or an audit lists its findings, as --write-baseline does.
    """
    from arena.analysis.baseline import baseline_of
    from arena.analysis.coverage import gaps
    from arena.findings.of_run import findings_of, has_findings
    from arena.store.gate import known_text
    from arena.store.reader import Run

    if has_findings(run := Run(folder)):
        deliver(known_text(findings_of(run).since.lines), output)
        consequence = "Only a part of a run, so what it left out will count as new."
    else:
        deliver(baseline_of(run).text(), output)
        consequence = "Only a part of a run, as each diff with it will say."
    for gap in gaps(run):
        say(f"{consequence} {gap.text}")
