"""Results to stdout, everything else to stderr."""

import json
import os
import shutil
import sys
from collections.abc import Callable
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
        from arena.report.summary import summary

        show(summary(run, **detail))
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
    """As UTF-8, whatever the terminal's encoding, since stdout is often a file here."""
    data = text.encode(errors="backslashreplace")
    if file is None:
        click.echo(data, nl=False)
        return
    from pathlib import Path

    from arena.errors import bad_input
    from arena.files import write_atomically

    try:
        path = Path(file).resolve()
        if Path(file).exists() and not path.is_file():  # a pipe or a device is not ours to replace
            Path(file).write_bytes(data)
        else:
            write_atomically(path, text)
    except (OSError, ValueError, RuntimeError) as error:
        raise bad_input(f"cannot be written: {error}", "name another file.", file=file) from None


def say(text: str) -> None:
    click.echo(for_terminal(text), err=True)


def status_of(run: "Run") -> int:
    from arena.cli import TRIALS_IN_ERROR

    is_unfinished = run.outcomes.total() < run.header["trials"]
    return TRIALS_IN_ERROR if is_unfinished or run.outcomes["error"] else 0
