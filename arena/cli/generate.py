import click

from arena.cli._output import say
from arena.errors import bad_input
from arena.escaping import for_shell


@click.command()
@click.argument("arena", type=click.Choice(["schema_mutation"]))
@click.option("--seed", metavar="N|random", help="Any but the default gives a hidden split.")
@click.option("-o", "--output", "out", required=True, metavar="DIR", help="A new folder.")
def command(arena: str, seed: str | None, out: str) -> None:
    """Export a split of a generated arena.

    It writes the tasks as JSON Lines, a note on their provenance, and an arena.toml to run them.
    """
    from arena.commands.generate import generate

    if seed is None:
        folder = generate(out)
    elif seed == "random" or (seed.isdecimal() and len(seed) < 100):
        folder = generate(out, None if seed == "random" else int(seed))
    else:
        raise bad_input(f"--seed {seed} is no seed", "give a whole number, or the word random.")
    click.echo(folder / "tasks.jsonl")
    say(f"To run it: arena run {for_shell(folder)}")
