"""`audit --server`: a service that is started once, and the command that calls it for each run."""

import asyncio
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace

from arena import processes
from arena.errors import bad_input
from arena.model import HTTP_STATUS, LOG
from arena.processes.command import ends_in_time
from arena.run import watch
from arena.run.application import Ending, Scenario, Session, run_command
from arena.run.egress import THIS_MACHINE, ServicePorts, egress
from arena.run.resident import Resident

# Seconds of silence after a request that show the service to be done with it.
BRIEFLY, AT_FIRST, IN_THE_BACKGROUND = 0.002, 0.1, 0.5
FOR_A_FIRST_CALL = 10.0  # seconds, where the request has ended and no model was asked yet
FOR_THE_NAMED_PORT = 20.0  # seconds, since a port for metrics may open first
POLL = 0.02

_LOCAL_PORT = re.compile(rf"(?:{'|'.join(map(re.escape, THIS_MACHINE))})\]?:(\d+)")


class Service(Resident):
    """The audited service."""

    _silence = AT_FIRST

    async def scenarios(self) -> Sequence[Scenario]:
        if not shutil.which(program := self.app.server[0]):
            fix = "give the command that starts the service, as in --server 'uvicorn app:app'."
            raise bad_input(f'--server cannot run "{program}": there is no such program', fix)
        return [self.scenario(self._request)]

    async def _start(self) -> None:
        await self.launch(self.app.server, {})
        named = {int(port) for port in _LOCAL_PORT.findall(" ".join(self.app.command))}
        await ends_in_time(
            self.process, self.app.timeout, self.process.wait(), self._listens(named)
        )
        self._ports = ServicePorts(processes.listening_ports(self.process))
        self._check_ports(named)
        self._family = processes.family_of(self.process)
        self._way_in = await self.exits.enter_async_context(
            egress(self.board.address, self.app.allow_hosts, self.app.hosts, self._ports)
        )

    async def _listens(self, named: set[int]) -> None:
        """Waits for any port, and then a while longer for one that the request names."""
        while not processes.listening_ports(self.process):
            await asyncio.sleep(POLL)
        deadline = time.monotonic() + FOR_THE_NAMED_PORT
        while not _suffice(processes.listening_ports(self.process), named):
            if time.monotonic() > deadline:
                return
            await asyncio.sleep(POLL)

    def _check_ports(self, named: set[int]) -> None:
        if (status := self.process.returncode) is not None:
            what = f"the service ended with status {status} before it listened"
            fix = (
                "give --server a command that stays in the foreground. If it needs a database or "
                "another server, add --allow-host HOST:PORT."
            )
            raise self.cannot_start(what, fix)
        if not self._ports.numbers:
            what = f"the service listened at no port within {self.app.timeout:g} seconds"
            raise self.cannot_start(what, "raise --timeout. A service in a container is not seen.")
        if not _suffice(self._ports.numbers, named):
            own = ", ".join(map(str, self._ports.numbers))
            what = f"the request is for port {min(named)}, and the service listens at {own}"
            raise self.cannot_start(what, "give both the same port.")

    async def _request(self, session: Session) -> Ending:
        self._ports.statuses.clear()
        ending = await run_command(self.app, session, self._way_in, self.children)
        if not ending.has_hung:
            is_done = self._finishes(session, has_failed=bool(ending.status))
            in_time = await ends_in_time(
                self.process, self.app.timeout, is_done, session.over_cap.wait()
            )
            ending = replace(ending, has_hung=not in_time)
        heard = {LOG: watch.text_of(self.log), HTTP_STATUS: "\n".join(self._ports.statuses)}
        return replace(ending, outputs={**ending.outputs, **heard})

    async def _finishes(self, session: Session, *, has_failed: bool) -> None:
        """Waits for what the service does after it has answered. The first run shows how long."""
        calls, is_first = len(session.exchanges), self._silence == AT_FIRST
        was_accepted = not has_failed and all(int(each) < 400 for each in self._ports.statuses)
        if is_first and was_accepted:
            deadline = time.monotonic() + FOR_A_FIRST_CALL
            while not session.exchanges and time.monotonic() < deadline:
                await asyncio.sleep(POLL)
        await self._falls_silent(session)
        if is_first and len(session.exchanges) > calls:
            self._silence = IN_THE_BACKGROUND
            await self._falls_silent(session)
        elif is_first:
            self._silence = BRIEFLY

    async def _falls_silent(self, session: Session) -> None:
        before = None
        while before != (now := (len(session.exchanges), self.log.stat().st_size)):
            before = now
            await asyncio.sleep(self._silence)
            # A service may be busy for ever with other work, so this waits for a while at most.
            deadline = time.monotonic() + IN_THE_BACKGROUND
            while any(map(processes.is_busy, self._family)) and time.monotonic() < deadline:
                await asyncio.sleep(BRIEFLY)


def _suffice(ports: Sequence[int], named: set[int]) -> bool:
    return bool(named.intersection(ports) if named else ports)
