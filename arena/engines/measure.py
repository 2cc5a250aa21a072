"""What an engine does with a schema: it is offered valid values, and then single violations."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from arena import scorer
from arena.engines import PACKAGES, SERVERS
from arena.engines.measured import EngineResult, Lapse
from arena.engines.process import Engine, GaveOutError
from arena.model import Json, Schema
from arena.processes import Children
from arena.providers import PROVIDERS
from arena.schema import effort
from arena.schema.rules.catalogue import release_of
from arena.schema.rules.servers import engines_of
from arena.schema.tree import root_of
from arena.schema.values.examples import examples
from arena.schema.values.positions import positions, replaced
from arena.schema.values.violations import Violation, violations
from arena.scoring.subschemas import JsonPath
from arena.scoring.validation import UncheckableError

Job = tuple[Schema, Sequence[str]]


def measure(engines: Sequence[str], schemas: Sequence[Schema]) -> list[list[EngineResult]]:
    """What each engine does with each schema, by the schema."""
    return measure_each([(schema, engines) for schema in schemas])


def measure_each(jobs: Sequence[Job]) -> list[list[EngineResult]]:
    """What the engines and the servers that are named beside each schema do with it."""
    is_asked = any(names for _, names in jobs)
    return asyncio.run(_measure_all(jobs)) if is_asked else [[] for _ in jobs]


async def _measure_all(jobs: Sequence[Job]) -> list[list[EngineResult]]:
    results = []
    async with Children() as children:
        engines = {name: Engine(name, children) for name in PACKAGES}  # each starts on first use
        for schema, names in jobs:
            alone = (_measure(engines[name], schema) for name in names if name in engines)
            found = list(await asyncio.gather(*alone))
            # Servers share their engines, so they take turns.
            found += [await _as_served(name, engines, schema) for name in names if name in SERVERS]
            results.append(found)
    return results


async def _as_served(server: str, engines: Mapping[str, Engine], schema: Schema) -> EngineResult:
    """The result of the engine that the server ends up with, under the server's name."""
    for name in engines_of(server, schema):
        found = await _measure(engines[name], schema)
        if not any(lapse.kind == "refused" for lapse in found.lapses):
            break
    release = f"{PROVIDERS[server].label} {release_of(server)} with {found.release}"
    return replace(found, engine=server, release=release)


async def _measure(engine: Engine, schema: Schema) -> EngineResult:
    try:
        refusal = await engine.compile(schema)
    except GaveOutError as error:
        return EngineResult(engine.name, engine.release, [Lapse("limit", why=str(error))])
    if refusal:
        return EngineResult(engine.name, engine.release, [Lapse("refused", why=refusal)])
    found = EngineResult(engine.name, engine.release)
    try:
        await _offer_violations(engine, schema, await _offer_valid(engine, schema, found), found)
    except GaveOutError as error:
        found.lapses.append(Lapse("untested", why=f"on one of the values, {error}"))
    except (UncheckableError, RecursionError):
        found.lapses.append(Lapse("untested", why="arena cannot apply this schema to its values"))
    return found


async def _offer_valid(engine: Engine, schema: Schema, found: EngineResult) -> list[Json]:
    """The valid values that get through. A blocked one is tried again, less that member."""
    waiting = [example.value for example in examples(schema)]
    if not waiting:
        found.lapses.append(Lapse("untested", why="arena found no valid value"))
    through = []
    for value in waiting:
        while "text" not in (answer := await engine.offer(value)):
            lapse = _blocked(schema, value, path := tuple(answer["stopped_at"]))
            if not any(each.pointer == lapse.pointer for each in found.lapses):
                found.lapses.append(lapse)
            if (value := _without(schema, value, path)) is None:
                break
        else:
            through.append(value)
    found.valid = len(through)
    return through


async def _offer_violations(
    engine: Engine, schema: Schema, valid: list[Json], found: EngineResult
) -> None:
    """Offers each violation. A stop counts only if nothing else could have caused it."""
    for violation in _violations(json.dumps(schema), json.dumps(valid)):
        answer = await engine.offer(violation.value)
        about = Lapse("untested", _holder(violation), violation.keyword)
        if "text" in answer:
            lapse = replace(about, kind="ignored", value=answer["text"])
            found.lapses.append(replace(lapse, part=_changed(violation.base, violation.value)))
        elif violation.base in valid or "text" in await engine.offer(violation.base):
            found.stopped.append((about.pointer, about.keyword))
        else:
            found.lapses.append(replace(about, why="it also blocks the valid value beside it"))


@lru_cache(maxsize=4)
def _violations(schema: str, given: str) -> list[Violation]:
    """Engines mostly let the same valid values through, and then share these."""
    return violations(json.loads(schema), json.loads(given))


def _holder(violation: Violation) -> str:
    """The pointer of the subschema that states the constraint."""
    return violation.pointer.rpartition(scorer.pointer([violation.keyword]))[0]


@effort.limited()
def _blocked(schema: Schema, value: Json, path: JsonPath) -> Lapse:
    """The lapse for a blocked value, at the nearest place that the schema describes."""
    places = positions((root_of(schema),), value)
    *_, place = (each for each in places if each.nodes and each.path == path[: len(each.path)])
    return Lapse("blocks", place.nodes[0].pointer, value=_text(value), part=_text(place.value))


@effort.limited()
def _without(schema: Schema, value: Json, path: JsonPath) -> Json:
    """The value less the innermost member on this path that it can do without, or else None."""
    holders = [value]
    for step in path[:-1]:
        holders.append(holders[-1][step])
    for depth in reversed(range(len(path))):
        smaller = holders[depth].copy()
        del smaller[path[depth]]
        with suppress(UncheckableError):
            if root_of(schema).accepts(whole := replaced(value, path[:depth], smaller)):
                return whole
    return None


def _changed(base: Json, value: Json) -> str:
    """The innermost part of the value that holds all its differences from the base."""
    keys: list[Json] = []
    if isinstance(base, dict) and isinstance(value, dict) and base.keys() == value.keys():
        keys = list(value)
    elif isinstance(base, list) and isinstance(value, list) and len(base) == len(value):
        keys = list(range(len(value)))
    differing = [key for key in keys if _text(base[key]) != _text(value[key])]
    if len(differing) != 1:
        return _text(value)
    return _changed(base[differing[0]], value[differing[0]])


def _text(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
