"""Prints the speed table. Arguments: the names of rows to measure, and --write for the docs."""

import asyncio
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    __import__("start").enter_environment()

import nested_arena  # noqa: E402
from audit_time import audit_ratios, plugin_ratios, service_ratios  # noqa: E402
from check_time import of_many_tools, of_one_class  # noqa: E402
from own_time import own_time  # noqa: E402
from project_time import of_25_calls, of_many_files  # noqa: E402
from timing import Cost, Job, command, ratios  # noqa: E402
from typescript_time import of_ten_calls  # noqa: E402

from arena import api, cache  # noqa: E402
from arena.dialects import BY_NAME  # noqa: E402
from arena.dialects.neutral import Reply, Response  # noqa: E402
from arena.engines import ENGINES  # noqa: E402
from arena.load.adapters import load_adapters  # noqa: E402
from arena.report.document import Paragraph, Table  # noqa: E402
from arena.report.formats.markdown import render  # noqa: E402
from arena.runtimes import prepare_and_wait  # noqa: E402
from arena.runtimes.python import pins  # noqa: E402
from arena.server.http import HttpRequest, serving  # noqa: E402
from arena.server.local import LocalProvider  # noqa: E402

ARENA = Path(sys.executable).with_name("arena")
ONE_CALL, PAGE = HERE / "one_call", HERE.parent / "docs" / "performance.md"
RECORD = '{"name": "Eiffel Tower", "year": 1889}'
START, END = "<!-- measured -->\n", "<!-- /measured -->"
COLUMNS = ("what", "target", "measured", "met")

MET = {True: "yes", False: "NO", None: "–"}

Line = tuple[str, str, str, bool | None]  # what, the target, the measurement, whether it is met


def trials(repeats: int, *flags: object, arena: Path = ONE_CALL, watch_memory: bool = False) -> Job:
    words = (ARENA, "run", arena, "--entry", "vanilla", "--repeats", repeats, *flags)
    return command(*words, watch_memory=watch_memory)


def at_most(what: str, target: float, found: list[float]) -> Line:
    measured = f"{median(found):.2f}×{_spread(found)}"
    return what, f"at most {target}×", measured, median(found) <= target


def faster(what: str, target: float, found: list[float]) -> Line:
    measured = f"{median(found):.2f}× faster{_spread(found)}"
    return what, f"at least {target}× faster", measured, median(found) >= target


def _spread(found: list[float]) -> str:
    if len(found) == 1:
        return ""
    return f" ({min(found):.2f} to {max(found):.2f}, {len(found)} pairs)"


def peer(python: Path, script: str, replies: Sequence[str], arena: Path = ONE_CALL) -> Job:
    """A peer that makes a call for each reply. Like a worker, it loads no root certificates."""

    def job() -> Cost:
        with LocalProvider(max_calls=None) as provider:
            provider.script(*replies)
            arguments = (provider.base_url(), len(replies), arena / "schema.json")
            words = (python, HERE / "peers" / f"{script}.py", *arguments)
            return command(*words, certificates=False)()

    return job


def bare() -> Iterator[Line]:
    loop = peer(Path(_python_of("vanilla")), "bare_loop", [RECORD] * 2000)
    found = ratios(trials(2000, "--jobs", 1), loop, rounds=9)
    yield at_most("2,000 trials of vanilla, --jobs 1, against a bare SDK loop", 1.3, found)


def _against(
    script: str, arena: Path, replies: list[str], repeats: int, rounds: int
) -> list[float]:
    python = _peers_python()
    peer(python, script, replies[:1], arena)()  # compiles its bytecode
    theirs = peer(python, script, replies * repeats, arena)
    return ratios(theirs, trials(repeats, arena=arena), rounds)


def peers() -> Iterator[Line]:
    found = _against("with_pydantic_evals", ONE_CALL, [RECORD], 2000, rounds=9)
    yield faster("the same at the default --jobs, against pydantic-evals", 1.3, found)
    found = _against("with_inspect", ONE_CALL, [RECORD], 2000, rounds=3)
    yield faster("the same, against Inspect AI", 7, found)


def nested() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        arena = nested_arena.write(Path(folder))
        found = _against("with_pydantic_evals", arena, nested_arena.REPLIES, 42, rounds=5)
    yield faster("2,016 trials on a nested schema, against pydantic-evals", 1.5, found)


def core() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        run = api.run("schema_violation", out=folder)
        whole = command(ARENA, "run", "schema_violation", "--jobs", 1)
        found = ratios(whole, lambda: own_time(run), rounds=3)
    what = "schema_violation on the core entries, --jobs 1, against the frameworks' own time"
    yield at_most(what, 1.3, found)


def jobs() -> Iterator[Line]:
    found = ratios(trials(10_000, "--jobs", 1), trials(10_000, "--jobs", 2), rounds=7)
    what, _, measured, _ = faster("10,000 trials, --jobs 2 against --jobs 1", 1, found)
    yield what, "none", measured, None


def start() -> Iterator[Line]:
    floor = command(sys.executable, "-c", "import jsonschema")
    helped, listed = (ratios(command(ARENA, word), floor, rounds=21) for word in ("--help", "list"))
    yield at_most("arena --help, against importing jsonschema", 2, helped)
    yield at_most("arena list, against the same", 2, listed)


def scale() -> Iterator[Line]:
    before, large, after = (trials(n, watch_memory=True)() for n in (10_000, 100_000, 10_000))
    small = (before.seconds + after.seconds) / 2
    yield at_most("100,000 trials against 10,000", 11, [large.seconds / small])
    held = large.megabytes
    yield "the harness's memory at 100,000 trials", "under 300 MB", f"{held:.0f} MB", held < 300


def lint() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_linting(count, Path(folder)) for count in (60, 600))
        found, held = ratios(large, small, rounds=5), large().megabytes
    yield at_most("arena lint on 600 definitions against 60", 12, found)
    yield "its memory at 600 definitions", "under 300 MB", f"{held:.0f} MB", held < 300


def providers() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        every, usual = _linting(60, Path(folder), "--provider=all"), _linting(60, Path(folder))
        found = ratios(every, usual, rounds=9)
    yield at_most("arena lint with every provider, against its default ones", 1.5, found)


def _linting(count: int, folder: Path, *flags: str) -> Job:
    """A record of `count` required members, each a `$ref` to a record of its own."""
    fields = {f"field{n}": {"type": "string", "description": "Some words. " * 10} for n in range(8)}
    parts = {f"part{n}": {"type": "object", "properties": fields} for n in range(count)}
    members = {name: {"$ref": f"#/$defs/{name}"} for name in parts}
    schema = {"type": "object", "properties": members, "required": list(parts), "$defs": parts}
    file = folder / f"{count}.json"
    file.write_text(json.dumps(schema), encoding="utf-8")
    # It exits with 1, since gemini-openapi has no $ref.
    return command(ARENA, "lint", file, *flags, watch_memory=True, status=1)


def engines() -> Iterator[Line]:
    plain = (ARENA, "lint", ONE_CALL / "schema.json")
    measured = command(*plain, *(f"--provider={engine}" for engine in ENGINES))
    measured()  # builds their environments
    # Of the default providers, gemini-openapi refuses `additionalProperties`.
    found = ratios(measured, command(*plain, status=1), rounds=9)
    yield at_most("arena lint in three grammar engines, against a plain lint", 4, found)


def live() -> Iterator[Line]:
    in_flight, latency, count = 64, 0.5, 64 * 40

    async def slowly(http: HttpRequest) -> Response:
        await asyncio.sleep(latency)
        chat = BY_NAME["openai-chat"]
        return chat.write_reply(chat.read_request(http.path, http.body), Reply(RECORD))

    async def measure() -> float:
        async with serving(slowly) as address:
            target = ("--base-url", f"{address}/v1", "--model", "m", "--concurrency", in_flight)
            return (await asyncio.to_thread(trials(count, *target))).seconds

    ideal, runs = count / in_flight * latency, [asyncio.run(measure()) for _ in range(5)]
    seconds = median(runs)
    measured = f"{ideal / seconds:.0%} ({ideal / max(runs):.0%} to {ideal / min(runs):.0%}, 5 runs)"
    what = f"{count:,} live trials, 64 in flight, 500 ms of latency, against the ideal rate"
    yield what, "at least 85%", measured, ideal / seconds >= 0.85


def audit() -> Iterator[Line]:
    what = "arena audit, against the application's own time for as many runs"
    yield at_most(what, 1.2, audit_ratios(ARENA, 3))


def service() -> Iterator[Line]:
    what = "arena audit --server, against one start of the service and as many requests"
    yield at_most(what, 1.3, service_ratios(ARENA, 7))


def plugin() -> Iterator[Line]:
    yield at_most("pytest on one test, against the same without arena", 1.05, plugin_ratios(31))


def check() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        floor, repeated = of_one_class(Path(folder))
    yield at_most(
        "check of one class on four dialects, against the framework's own time", 1.3, floor
    )
    yield faster("the same check repeated, from the cache", 10, repeated)


def project() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        floor, repeated = of_25_calls(Path(folder), _python_of("pydantic_ai"))
    yield at_most("check of a project with 25 calls, against one import of their modules", 5, floor)
    yield faster("that check repeated, from the cache", 10, repeated)


def typescript() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        against, repeated = of_ten_calls(Path(folder))
    for name, found in against.items():
        yield at_most(f"check of a Next.js project with 10 calls, against tsc {name}", 2, found)
    yield faster("that check of TypeScript repeated, from the cache", 10, repeated)


def files() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        few, many = of_many_files(Path(folder), _python_of("pydantic_ai"))
    yield at_most("that check beside 10,000 files, against 1,000", 12, [many.seconds / few.seconds])
    most = many.largest
    yield "its largest process at 10,000 files", "under 300 MB", f"{most:.0f} MB", most < 300


def _python_of(adapter: str) -> str:
    return prepare_and_wait(load_adapters()[adapter]).program


def tools() -> Iterator[Line]:
    if not (source := os.environ.get("MCP_TOOLS")):
        print("Skipped: MCP_TOOLS names no file with 500 tools, one a line.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        together, scaled = of_many_tools(Path(source).resolve(), Path(folder))
    yield faster("check of 50 real MCP tools in one command, against 50 commands", 6, together)
    yield at_most("check of 500 of them, against 50", 11, scaled)


def _peers_python() -> Path:
    """With the same release of the SDK as `vanilla`."""
    folder = cache.root() / "environments" / "benchmark-peers"
    pinned = pins.pinned(load_adapters()["vanilla"]).splitlines()
    sdk = next(line for line in pinned if line.startswith("openai=="))
    make = [pins.uv(), "venv", "-q", "--allow-existing", "-p", sys.executable, folder]
    subprocess.run(make, check=True)
    wanted = [sdk, "-r", HERE / "peers" / "requirements.txt"]
    subprocess.run([pins.uv(), "pip", "install", "-q", "-p", folder, *wanted], check=True)
    return folder / "bin" / "python"


def main(arguments: list[str]) -> None:
    measured = (bare, peers, core, jobs, start, scale, lint, engines, live, audit, check, tools)
    of_projects = (project, files, typescript)
    others = (nested, providers, service, plugin)
    rows = {row.__name__: row for row in (*measured, *of_projects, *others)}
    chosen = [name for name in arguments if name != "--write"]
    if set(chosen) - set(rows):
        sys.exit(f"Give --write, and any of: {', '.join(rows)}.")
    trials(1)()  # builds the environment
    lines = []
    for name in chosen or rows:
        print(f"Measuring {name}", file=sys.stderr)
        lines += [[*line, MET[met]] for *line, met in rows[name]()]
    machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
    about = Paragraph(f"Measured on {machine}, Python {platform.python_version()}.")
    print(render([Table(COLUMNS, lines), about]))
    if "--write" in arguments:
        head, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
        before, _, tail = rest.partition(END)
        table = render([Table(COLUMNS, _updated(before, lines) if chosen else lines), about])
        PAGE.write_text(head + START + table + END + tail, encoding="utf-8")


def _updated(table: str, measured: list[list[str]]) -> list[list[str]]:
    """The page's lines, with those just measured in place of their old selves."""
    written = [line[2:-2].split(" | ") for line in table.splitlines() if line.startswith("| ")]
    return list({line[0]: line for line in (*written[2:], *measured)}.values())


if __name__ == "__main__":
    main(sys.argv[1:])
