"""The frameworks' own import and call time for a stored run: the floor under the harness.

Each adapter gets one process, and its requests get the recorded replies in order. Nothing is
planned, scripted, judged or stored while the clock runs.
"""

import asyncio
import time
from collections import defaultdict, deque

from timing import Cost

from arena import runtimes
from arena.dialects.neutral import Response
from arena.load.adapters import load_adapters
from arena.processes import Children
from arena.run.tasks import task_message
from arena.run.worker_process import Worker, task_line
from arena.server.http import HttpRequest, serving
from arena.store.reader import Run


def own_time(run: Run) -> Cost:
    return Cost(asyncio.run(_replay(run)))


async def _replay(run: Run) -> float:
    owed: deque[Response] = deque()

    async def answer(http: HttpRequest) -> Response:
        return owed.popleft()

    adapters, work, seconds = load_adapters(), defaultdict(list), 0.0
    async with Children() as children, serving(answer) as address:
        for row in run.rows():
            if replies := [Response(x.status, x.reply) for x in run.evidence(row).exchanges]:
                trial = run.trial(row)
                work[trial.entry.adapter].append(
                    (task_line(0, task_message(trial, address)), replies)
                )
        for name, trials in work.items():
            built = await runtimes.prepare(adapters[name], children)
            started = time.perf_counter()
            worker = await Worker.start(adapters[name], built, children, lanes=1)
            for task, replies in trials:
                owed.extend(replies)
                await worker.ask(0, task)
                assert not owed, "the replay left the recorded path"
            seconds += time.perf_counter() - started
            await worker.close()
    return seconds
