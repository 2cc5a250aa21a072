"""Runs the command that a user put after `--`, for an audit or for the check of a project."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena import processes
from arena.errors import InputError, bad_input


@dataclass(frozen=True)
class UsersCommand:
    """The program that a user named, which is checked and run the same way for any command."""

    program: str  # as the user named it
    after: str  # the command of arena's that it follows

    def check_exists(self, path: str | None = None) -> None:
        """Raises `InputError` if there is no such program. Confined, only a status would tell."""
        if not shutil.which(self.program, path=path):
            raise self.cannot_start("there is no such program")

    def cannot_start(self, error: Exception | str) -> InputError:
        what = f'cannot run "{self.program}": {getattr(error, "strerror", error)}'
        example = f"arena {self.after} -- python app.py"
        return bad_input(what, f"put the program and its arguments after --, as in: {example}")

    async def run(
        self,
        children: processes.Children,
        confined: Sequence[str],
        variables: Mapping[str, str],
        seconds: float,
        *,
        stdout: Path,
        stderr: Path,
        stdin: str | None = None,
        cwd: Path | None = None,
        stop: asyncio.Event | None = None,
    ) -> tuple[int, bool]:
        """Runs it until it ends or `stop` is set. Returns its status, and whether time ran out.

        Its output is added to files, since a pipe stays open for as long as any grandchild lives.
        """
        with (
            Path(stdin or os.devnull).open("rb") as given,
            stdout.open("ab") as out,
            stderr.open("ab") as err,
        ):
            try:
                process = await children.start(
                    *confined, env=variables, cwd=cwd, stdin=given, stdout=out, stderr=err
                )
            except (OSError, subprocess.SubprocessError) as error:
                raise self.cannot_start(error) from None
        is_in_time = await _ends_in_time(process, stop or asyncio.Event(), seconds)
        await processes.end(process)
        return process.returncode or 0, not is_in_time


async def _ends_in_time(
    process: asyncio.subprocess.Process, stop: asyncio.Event, seconds: float
) -> bool:
    """Whether it ends or is stopped in time. The time that it waits for a core does not count."""
    endings = [asyncio.ensure_future(each) for each in (process.wait(), stop.wait())]
    deadline = time.monotonic() + seconds
    try:
        while (left := deadline + processes.seconds_starved(process) - time.monotonic()) > 0:
            done, _ = await asyncio.wait(endings, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            if done:
                return True
    finally:
        for ending in endings:
            ending.cancel()
    return False
