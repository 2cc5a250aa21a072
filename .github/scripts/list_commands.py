"""Writes docs/commands.md from the commands' own help. With --check, fails if it is stale."""

from collections import Counter
from collections.abc import Iterable, Iterator

from generated_page import ROOT, keep_current

PAGE = ROOT / "docs" / "commands.md"
OPENING = """# Commands

`python .github/scripts/list_commands.py` writes this page from `--help`. Results go to stdout, and
progress to stderr. A flag with `…` may be repeated. [Shared flags](#shared-flags) come last."""

Flag = tuple[str, str]  # how it is written, and its help


def contexts(parent) -> Iterator:
    """A context for each command below this one, at any depth."""
    import click

    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield context
        if isinstance(context.command, click.Group):
            yield from contexts(context)


def flags(context) -> Iterator[Flag]:
    for option in context.command.params:
        if option.param_type_name == "option" and not option.hidden:
            written = option.get_help_record(context)[0] + ("…" if option.multiple else "")
            yield written, (option.help or "") + (" It is required." if option.required else "")


def table(rows: Iterable[Flag]) -> str:
    cells = [(f"`{written}`", about) for written, about in rows]
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in cells]
    return "\n".join(["| flag | meaning |", "|---|---|", *(f"| {line} |" for line in lines)])


def long_name(flag: Flag) -> str:
    return next(word for word in flag[0].split() if word.startswith("--"))


def section(context, shared: list[Flag]) -> Iterator[str]:
    """The paragraphs about one command."""
    arguments = [word for each in context.command.params for word in each.get_usage_pieces(context)]
    usage = " ".join([context.command_path, *arguments])
    summary, *rest = (" ".join(part.split()) for part in context.command.help.split("\n\n"))
    yield f"## {context.command_path}"
    yield f"`{usage}`: {summary}" if arguments else summary
    yield from rest
    if own := [flag for flag in flags(context) if flag not in shared]:
        yield table(own)
    if names := [f"`{long_name(flag)}`" for flag in flags(context) if flag in shared]:
        yield f"Shared flags: {', '.join(names)}."


def page() -> str:
    import click

    from arena.cli import cli

    commands = list(contexts(click.Context(cli, info_name="arena")))
    uses = Counter(flag for context in commands for flag in flags(context))
    shared = sorted((flag for flag, times in uses.items() if times > 1), key=long_name)
    sections = [paragraph for context in commands for paragraph in section(context, shared)]
    return "\n\n".join([OPENING, *sections, "## Shared flags", table(shared)]) + "\n"


if __name__ == "__main__":
    keep_current(PAGE, lambda stored: page())
