"""Flags that several commands share. Each sets the field with its name in `run/options.py`."""

import shlex
import sys
from collections.abc import Callable
from typing import TypeVar

import click

from arena.dialects import DIALECTS
from arena.findings.kinds import GATES
from arena.providers import LIVE

_Command = TypeVar("_Command", bound=Callable[..., object])
_POSITIVE = click.IntRange(min=1)

entry = click.option(
    "--entry", "entries", multiple=True, metavar="GLOB",
    help="Entries to run; '*' is all. Default: the core ones and your own.",
)  # fmt: skip
case = click.option(
    "--case", "cases", multiple=True, metavar="GLOB", help="Cases to run. Default: all."
)
dialect = click.option(
    "--dialect", "dialects", multiple=True, metavar="D",
    help=f"The provider's API: {', '.join(DIALECTS)}, or all.",
)  # fmt: skip
provider = click.option(
    "--provider", "providers", multiple=True, metavar="P",
    help=f"mock (the default), mock-enforcing, or a live one: {', '.join(LIVE)}.",
)  # fmt: skip
model = click.option("--model", "models", multiple=True, metavar="M", help="The model's name.")
stream = click.option("--stream", is_flag=True, help="Ask for streamed replies.")
gateway = click.option(
    "--gateway", metavar="NAME",
    help="A real gateway from gateways/, between each framework and the provider of --dialect.",
)  # fmt: skip
jobs = click.option(
    "--jobs", type=_POSITIVE, metavar="N", help="Workers at once. Default: one a core, up to 8."
)
out = click.option("--out", metavar="DIR", help="The run folder. Default: a new one in runs/.")
resume = click.option("--resume", is_flag=True, help="Run only what --out lacks, or has in error.")
env = click.option(
    "--env", type=click.Choice(["pinned", "current"]), default="pinned",
    help="Each adapter's own pinned environment, or the running interpreter.",
)  # fmt: skip
overrides = click.option(
    "--with", "overrides", multiple=True, metavar="SPEC",
    help="Other versions than the pinned or installed ones: 'PACKAGE==X', or latest.",
)  # fmt: skip
mcp = click.option(
    "--mcp", multiple=True, metavar="COMMAND|URL",
    help="The tools of this MCP server. They are listed, and never called. May be repeated.",
)  # fmt: skip
python = click.option(
    "--python", metavar="PATH",
    help="Your project's interpreter or virtual environment. Default: the one that it has.",
)  # fmt: skip
no_cache = click.option(
    "--no-cache", "use_cache", is_flag=True, callback=lambda _, __, given: not given,
    help="Run every trial, whatever is stored.",
)  # fmt: skip
adapters = click.option(
    "--adapter", "adapters", multiple=True, metavar="PATH",
    help="An adapter's folder, beyond those in ./adapters.",
)  # fmt: skip
timeout = click.option(
    "--timeout", type=click.FloatRange(min=0, min_open=True), default=60.0, metavar="SECONDS",
    help="A framework that is silent this long has hung. Default: 60.",
)  # fmt: skip
fail_on = click.option(
    "--fail-on", multiple=True, type=click.Choice(GATES), metavar="WHAT",
    help=f"Exit with 1 on this level or kind of finding: {', '.join(GATES)}.",
)  # fmt: skip
_baseline = click.option(
    "--baseline", metavar="FILE",
    help="Fail only on findings that this file lacks. Default: `baseline` in the settings.",
)  # fmt: skip
_write_baseline = click.option(
    "--write-baseline", metavar="FILE", help="Accept today's findings, and write them to this file."
)
brief = click.option("--brief", is_flag=True, help="The scorecard alone, with no list of cases.")

_LIVE = (
    click.option(
        "--base-url", metavar="URL",
        help="A live endpoint. Default for compatible: $OPENAI_BASE_URL.",
    ),
    click.option(
        "--param", "parameters", multiple=True, metavar="KEY=VALUE",
        help="For every target: strict, temperature, tool_choice, reasoning_effort, max_tokens...",
    ),
    click.option(
        "--target", "target_specs", multiple=True, metavar="SPEC",
        help="A target with its own parameters: PROVIDER:MODEL[,KEY=VALUE]...",
    ),
    click.option("--targets", "targets_file", metavar="FILE", help="Targets, in a TOML file."),
    click.option(
        "--concurrency", type=click.IntRange(1, 1024), default=8, metavar="N",
        help="Live trials in flight. Default: 8.",
    ),
    click.option(
        "--max-calls", type=_POSITIVE, metavar="N",
        help="Send at most N live requests, retries included. The trials that are left are errors.",
    ),
    click.option(
        "--retries", type=click.IntRange(min=0), default=8, metavar="N",
        help="Retries after a 429, a 5xx, a time-out or a cut reply. Default: 8.",
    ),
    click.option(
        "--request-timeout", type=click.FloatRange(min=0, min_open=True), default=300.0,
        metavar="SECONDS", help="The longest wait for one whole live reply. Default: 300.",
    ),
)  # fmt: skip


def live(command: _Command) -> _Command:
    for option in reversed(_LIVE):
        command = option(command)
    return command


def baseline(command: _Command) -> _Command:
    """The flags --baseline and --write-baseline, which are the arguments of a `Gatekeeper`."""
    return _baseline(_write_baseline(command))


def command_line() -> str:
    """The command line to store. An MCP server's is hidden, since any part may be a token."""
    words = ["arena", *sys.argv[1:]]
    for at, word in enumerate(words):
        if word.startswith("--mcp="):
            words[at] = "--mcp=***"
        elif at and words[at - 1] == "--mcp":
            words[at] = "***"
    return shlex.join(words)
