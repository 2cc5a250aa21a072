"""Results to stdout, everything else to stderr."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.escaping import for_terminal

if TYPE_CHECKING:
    from arena.report.document import Document
    from arena.store.reader import Run


FORMATS = ("table", "markdown", "html", "json", "csv", "junit")
OF_FINDINGS = ("sarif", "github")
_BY_SUFFIX = {"md": "markdown", "htm": "html", "xml": "junit", "txt": "table"}

full = click.option(
    "--full", is_flag=True, help="Add the detail: every count and case, or every finding."
)


def formats(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The flags --format and --output, as `name` and `output`."""

    def chosen(context: click.Context, _: click.Parameter, name: str | None) -> str:
        suffix = os.path.splitext(context.params.get("output") or "")[1][1:].lower()  # noqa: PTH122
        implied = _BY_SUFFIX.get(suffix, suffix)
        return name or (implied if implied in names else "table")

    name = click.option(
        "--format", "name", type=click.Choice(names), callback=chosen,
        help="Default: what the name after --output ends in, or else table.",
    )  # fmt: skip
    output = click.option(
        "-o", "--output", metavar="FILE", is_eager=True, help="Write the report to this file."
    )
    return lambda command: name(output(command))


def report(run: "Run", name: str, output: str | None, **detail: bool) -> None:
    if name == "table" and output is None:
        from arena.report.summary import for_a_terminal

        show(for_a_terminal(run, **detail))
    else:
        from arena.report.export import of_run

        deliver(of_run(run, name, **detail), output)


def show(document: "Document") -> None:
    from arena.report.formats.terminal import render

    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    click.echo(
        render(document, max(shutil.get_terminal_size().columns, 40), colour=colour), nl=False
    )


def show_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def deliver(text: str, file: str | None) -> None:
    """Writes the text to a file or to stdout, as UTF-8 whatever the terminal's encoding."""
    data = text.encode(errors="backslashreplace")
    if file is None:
        click.echo(data, nl=False)
        return
    from arena.errors import bad_input
    from arena.files import is_input, write_atomically

    try:
        _note_the_arguments()
        if is_input(path := Path(file).resolve()):
            fix = "give -o another name. The file is as it was."
            raise bad_input("is an input of this command", fix, file=file)
        if Path(file).exists() and not path.is_file():  # a pipe or a device is not ours to replace
            Path(file).write_bytes(data)
        else:
            write_atomically(path, text)
    except (OSError, ValueError, RuntimeError) as error:
        raise bad_input(f"cannot be written: {error}", "name another file.", file=file) from None


def _note_the_arguments() -> None:
    """Notes the files that another program reads: an audited command's, or an MCP server's."""
    from arena.files import note_input

    context = click.get_current_context(silent=True)
    lists = (each for each in context.params.values() if isinstance(each, tuple)) if context else ()
    for argument in (each for values in lists for each in values if isinstance(each, str)):
        for word in (argument, *re.split(r"""[\s"'=]+""", argument)):
            if os.path.isfile(word):  # noqa: PTH113 (it never raises)
                note_input(word)


def say(text: str) -> None:
    click.echo(for_terminal(text), err=True)


def status_of(run: "Run") -> int:
    from arena.cli import TRIALS_IN_ERROR

    is_unfinished = run.outcomes.total() < run.header["trials"]
    return TRIALS_IN_ERROR if is_unfinished or run.outcomes["error"] else 0
