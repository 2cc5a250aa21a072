"""`arena check -- COMMAND`: the requests of the user's own script or tests, with valid replies."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.calls.driver import Driver, StepRun
from arena.calls.ledger import Ledger
from arena.calls.listener import StepPlan
from arena.calls.sightings import Sightings
from arena.calls.stage import Stage
from arena.escaping import for_shell, one_line
from arena.model import Unread
from arena.processes import with_children
from arena.processes.command import UsersCommand
from arena.project.languages import LANGUAGES
from arena.run import watch
from arena.run.application import Ran
from arena.server.guard import secrets_of

TIMES_A_STEP = 10  # of --timeout, since a command may be a whole suite of tests


def take_calls(driver: Driver, ledger: Ledger, command: Sequence[str]) -> Unread | None:
    """Runs the command and records its calls. Returns what went wrong, if anything did."""
    stage, seconds = driver.stage, driver.seconds * TIMES_A_STEP
    stage.listener.begin(StepPlan())
    status, output = _run(stage, command, seconds)
    traffic = stage.listener.end()
    attempt = StepRun(None, traffic, Ran(traffic.session, traffic.session.evidence({})))
    name = secrets_of().out_of_setting(for_shell(*command))
    for handed in traffic.handed.values():
        ledger.note_handed(handed)
    sightings = Sightings(driver, ledger)
    for sent in (each for each in traffic.sent.values() if each.tie.site or each.tie.ask.stated):
        sighting = sightings.of(attempt, sent, f"running {name}")
        call = replace(sighting.call, replies_unjudged="only your command reaches it")
        ledger.add(sent.tie.site, replace(sighting, call=call))
    ledger.sent_from |= set(traffic.requests)
    if status is None:
        return Unread(name, "", f"it did not finish in {seconds:g} s", "raise --timeout.")
    if traffic.sent and not status:
        return None
    last = one_line(secrets_of().out_of_text(output.strip().rpartition("\n")[2]), 200)
    why = f"it ended with status {status}" if status else "it sent no type or tool to a model"
    fix = "give a command that works on simulated replies, with no server and no other host."
    return Unread(name, "", f"{why} ({last})" if last else why, fix)


def _run(stage: Stage, command: Sequence[str], seconds: float) -> tuple[int | None, str]:
    """Runs the command in the copy. Returns its status, or None if it hung, and its output."""
    variables = dict(stage.variables)
    for language in LANGUAGES.values():
        variables |= language.for_a_command(stage.project, variables)
    users = UsersCommand(command[0], after="check")
    users.check_exists(variables["PATH"])
    original = stage.project.root
    inside = Path.cwd().relative_to(original) if Path.cwd().is_relative_to(original) else Path()
    copied = [part.replace(f"{original}{os.sep}", f"{stage.root}{os.sep}") for part in command[1:]]
    log = stage.scratch / "command.log"
    words, cwd = stage.confined([command[0], *copied]), stage.root / inside
    status, has_hung = with_children(
        lambda children: users.run(
            children, words, variables, seconds, stdout=log, stderr=log, cwd=cwd
        )
    )
    return None if has_hung else status, watch.text_of(log)
