import click

from arena.cli._output import show
from arena.errors import bad_input, suggest
from arena.findings.kinds import LEVELS


@click.command()
@click.argument("name", required=False, metavar="[KIND|RULE]")
def command(name: str | None) -> None:
    """Say what a kind of finding or a provider's rule means, with an example and the fixes."""
    from arena.report import kinds_of_finding as report
    from arena.schema.rules.catalogue import all_rules, rule_named

    if name is None:
        show([report.listed()])
    elif kind := next((each for each in LEVELS if each == name.lower()), None):
        show(report.of_kind(kind))
    elif rule := rule_named(name.upper()):
        show(report.of_rule(rule))
    else:
        ids = [each.id for each in all_rules()]
        fix = suggest(name.upper(), ids) if name.isupper() else suggest(name, list(LEVELS))
        raise bad_input(f'no kind of finding or rule is called "{name}"', fix)
