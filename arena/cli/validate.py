import click

from arena.escaping import for_terminal


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def command(paths: tuple[str, ...]) -> None:
    """Check arenas, adapters and gateways, and run nothing."""
    from arena.commands.validate import validate

    for path in paths:
        click.echo(for_terminal("\n".join(validate(path))))
