"""evidence.jsonl: a line for each trial, after a line for each body that it is the first to use.

A body is stored once. A request that grows from the one before is stored as the difference, and a
binary body as Base64.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from arena.bodies import Body, as_text
from arena.errors import InputError, bad_input
from arena.model import Call, Evidence, Exchange, Hop, Json, Raised
from arena.store.lines import Appender, whole_lines

_FIRST_MEMBER = re.compile(rb'\{"(body|key)": ("(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")')


class EvidenceWriter:
    def __init__(self, path: Path) -> None:
        self._file = Appender(path)
        self._stored = {name for kind, name in _index(path) if kind == "body"}

    def append(self, key: str, evidence: Evidence) -> None:
        lines: list[str] = []

        def store(body: Body, base: Body = "") -> str:
            name = _name(body)
            if name not in self._stored:
                self._stored.add(name)
                lines.append(json.dumps({"body": name, **_stored(body, base)}))
            return name

        def store_all(exchanges: Sequence[Exchange]) -> list[Json]:
            before = ("", *(exchange.request for exchange in exchanges))
            return [
                {
                    name: v
                    for name, v in vars(exchange).items()
                    if v or name not in ("host", "provider")
                }
                | {"request": store(exchange.request, base), "reply": store(exchange.reply)}
                for exchange, base in zip(exchanges, before, strict=False)
            ]

        record = {"key": key} | {name: v for name, v in vars(evidence).items() if v}
        record["exchanges"] = store_all(evidence.exchanges)
        if hops := evidence.hops:
            stored = zip(hops, store_all([hop.exchange for hop in hops]), strict=True)
            record["hops"] = [vars(hop) | {"exchange": exchange} for hop, exchange in stored]
        if evidence.class_schema is not None:
            record["class_schema"] = store(json.dumps(evidence.class_schema))
        lines.append(json.dumps(record, default=vars))
        self._file.append("\n".join(lines) + "\n")

    def close(self) -> None:
        self._file.close()


class EvidenceReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = _index(path)

    @property
    def keys(self) -> list[str]:
        return [name for kind, name in self._offsets if kind == "key"]

    def read(self, key: str) -> Evidence:
        try:
            with self._path.open("rb") as file:

                def line(kind: str, name: str) -> Json:
                    file.seek(self._offsets[kind, name])
                    return json.loads(file.readline())

                return _evidence(key, line)
        except (FileNotFoundError, KeyError, ValueError, TypeError, RecursionError):
            what = f"the evidence of {key} is missing or damaged"
            fix = "repeat the run's command with --resume, which runs such trials again."
            raise bad_input(what, fix, file=self._path) from None

    def holds(self, key: str) -> bool:
        try:
            self.read(key)
        except InputError:
            return False
        return True


def _evidence(key: str, line: Callable[[str, str], Json]) -> Evidence:
    bodies: dict[str, Body] = {}

    def body(name: str) -> Body:
        if name not in bodies:
            stored = line("body", name)
            if "base64" in stored:
                bodies[name] = base64.b64decode(stored["base64"], validate=True)
            else:
                base = as_text(body(stored["base"])) if "base" in stored else ""
                head = base[: stored.get("head", 0)]
                tail = base[len(base) - stored.get("tail", 0) :]
                bodies[name] = head + stored["text"] + tail
        return bodies[name]

    def exchange(x: Json) -> Exchange:
        return Exchange(**x | {"request": body(x["request"]), "reply": body(x["reply"])})

    stored = line("key", key)
    record: Json = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
    del record["key"]
    record["exchanges"] = tuple(map(exchange, record["exchanges"]))
    record["hops"] = tuple(Hop(exchange(x["exchange"]), x["calls"]) for x in record.get("hops", ()))
    record["tool_runs"] = tuple(Call(**run) for run in record.get("tool_runs", ()))
    if raised := record.get("exception"):
        record["exception"] = Raised(**raised | {"causes": tuple(raised["causes"])})
    if "class_schema" in record:
        record["class_schema"] = json.loads(body(record["class_schema"]))
    return Evidence(**record)


def _index(path: Path) -> dict[tuple[str, str], int]:
    """Each line's offset, by its first member. Where a trial ran twice, the later counts."""
    found = ((_FIRST_MEMBER.match(line), offset) for offset, line in whole_lines(path))
    return {(match[1].decode(), json.loads(match[2])): offset for match, offset in found if match}


def _name(body: Body) -> str:
    if isinstance(body, bytes):  # never the name of a text with the same bytes
        return hashlib.blake2b(body, digest_size=10, person=b"binary").hexdigest()
    return hashlib.blake2b(body.encode(errors="surrogatepass"), digest_size=10).hexdigest()


def _stored(body: Body, base: Body) -> dict[str, Json]:
    if isinstance(body, bytes):
        return {"base64": base64.b64encode(body).decode()}
    if not base or isinstance(base, bytes):
        return {"text": body}
    head = _shared_start(body, base)
    tail = _shared_start(body[head:][::-1], base[head:][::-1])
    return {"base": _name(base), "head": head, "tail": tail, "text": body[head : len(body) - tail]}


def _shared_start(left: str, right: str) -> int:
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if left.startswith(right[:middle]) else (low, middle - 1)
    return low
