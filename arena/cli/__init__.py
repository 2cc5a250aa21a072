"""Parses, calls, prints and chooses the exit status. Each module here with a `command` is one."""

import atexit
import gc
import sys
from importlib import import_module
from pathlib import Path

import click

from arena import __version__
from arena.cli import _streams
from arena.errors import InputError, StoppedError, bad_input, suggest
from arena.escaping import for_terminal

FAILED, BAD_INPUT, TRIALS_IN_ERROR, INTERRUPTED = 1, 2, 3, 130

# The groups of `--help`. A command that none of them names goes under the last.
_GROUPS = {
    "Check your own code": ("check", "audit", "lint", "explain", "rules"),
    "Compare frameworks": ("run", "list", "show", "report"),
    "Follow upgrades": ("diff", "baseline", "bisect", "history"),
    "Other commands": (),
}


class _Commands(click.Group):
    """Imports a command when it is asked for. Commands import the harness only when they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (names := self.list_commands(ctx)):
            raise bad_input(f'unknown command "{cmd_name}"', suggest(cmd_name, names))
        command: click.Command = import_module(f"arena.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        named = {name for names in _GROUPS.values() for name in names}
        others = [name for name in self.list_commands(ctx) if name not in named]
        for title, names in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self._summary(ctx, name)) for name in names or others])

    def _summary(self, ctx: click.Context, name: str) -> str:
        command = self.get_command(ctx, name)
        return command.get_short_help_str(limit=200) if command else ""


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="arena")
def cli() -> None:
    """See what LLM frameworks really do with structured output.

    In your own project, start with `arena check`. To compare frameworks, start with `arena run`.
    """


def main() -> None:
    gc.set_threshold(20_000)  # imports and rows make many objects, and hardly any cycles
    atexit.register(gc.freeze)  # or Python collects them all on its way out
    stdout = _streams.guard()
    status = _status()
    sys.stdout.flush()
    if stdout.failure:
        click.echo(f"error: the output could not be written: {stdout.failure.strerror}", err=True)
        status = status or TRIALS_IN_ERROR
    sys.exit(status)


def _status() -> int:
    try:
        return cli(prog_name="arena", standalone_mode=False) or 0
    except InputError as error:
        for problem in error.problems:
            click.echo(for_terminal(f"error: {problem}"), err=True)
        return TRIALS_IN_ERROR if isinstance(error, StoppedError) else BAD_INPUT
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except click.Abort:
        return INTERRUPTED
