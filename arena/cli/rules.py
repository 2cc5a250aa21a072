import re

import click

from arena.cli import _output
from arena.providers import WITH_RULES


@click.command("rules")
@click.argument("provider", required=False)
@click.option(
    "--verify", is_flag=True,
    help="Send each rule's examples to the real endpoint, with your key. This costs a little.",
)  # fmt: skip
@click.option("--model", default="", help="The model to verify with. Default: a usual one.")
@click.option("--base-url", metavar="URL", help="The address to verify at, if it is your own.")
@click.option("--release", default="", help="Your server's release, if it does not tell its own.")
@click.option("--timeout", type=click.FloatRange(min=1), default=60.0, metavar="SECONDS",
              help="The longest wait for one reply.")  # fmt: skip
@click.option("--full", is_flag=True, help="Show every source, and the examples.")
def command(
    provider: str | None,
    verify: bool,
    model: str,
    base_url: str | None,
    release: str,
    timeout: float,
    full: bool,
) -> int:
    """List what providers refuse or ignore, and how sure that is.

    With --verify, it exits with 1 if the provider disagrees with a rule, and with 3 if some rule
    got no answer.
    """
    from arena.commands import rules
    from arena.findings import gate
    from arena.report import rules as report

    if not verify and (model or base_url or release):
        raise click.UsageError("--model, --base-url and --release go with --verify.")
    if provider is None:
        if verify:
            raise click.UsageError("--verify needs a PROVIDER.")
        _output.show(report.of_providers({name: rules.listed(name) for name in WITH_RULES}))
        return 0
    listed = rules.listed(provider)
    if not verify:
        _output.show(report.of_rules(rules.provider_named(provider).label, listed, full=full))
        return 0

    from arena.commands.verify import RELEASE
    from arena.commands.verify import verify as ask

    if release and not re.fullmatch(RELEASE, release):
        raise click.UsageError("--release takes a release such as 0.24.0 or b9222.")
    results = ask(rules.targets(provider, model, base_url), release, timeout, _output.say)
    tried, agreements = {each.rule for each in results}, {each.agreement for each in results}
    _output.show(report.of_verified(results, [r for r in listed if r not in tried]))
    if "disagrees" in agreements:
        return gate.FAILED
    return gate.UNMEASURED if "no answer" in agreements else 0
