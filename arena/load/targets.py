"""Targets from flags and from a TOML file. No message here repeats an address or a key."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from arena.dialects import BY_NAME, DEFAULT_MODELS, DIALECTS, for_path
from arena.errors import InputError, Problem, bad_input, suggest
from arena.load.structure import check_structure, format_schema
from arena.load.text import parse_toml, read_text
from arena.model import KEYLESS_RESPONDERS, Json, Target
from arena.providers import COMPATIBLE, LIVE, live

TargetTable = dict[str, Json]

_OWN = ("provider", "dialect", "model", "stream", "base_url", "variant", "key_env", "concurrency")
_WHOLE = ("max_tokens", "seed", "concurrency")
_KEY_LIKE = re.compile(r"(\w+[_-])?(api[_-]?key|token|secret|password)|key|authorization", re.I)
_POLICIES = ("auto", "fastest", "cheapest", "preferred")  # these suffixes pin no host


def read_targets(
    *,
    providers: Sequence[str],
    dialects: Sequence[str],
    models: Sequence[str],
    specs: Sequence[str],
    file: str | Path | None,
    base_url: str | None,
    parameters: Sequence[str],
    stream: bool,
) -> list[Target]:
    """The targets that these flags name. A target's own settings win over the shared ones."""
    if (specs or file) and models and not providers:
        raise bad_input("--model has no provider", "add --provider, or name it in the target.")
    if not (providers or specs or file):
        providers = [COMPATIBLE if base_url else KEYLESS_RESPONDERS[0]]
    tables: list[tuple[TargetTable, str, str]] = [  # each with its file and place
        ({"provider": provider, "model": model}, "", "")
        for provider in dict.fromkeys(providers)
        for model in dict.fromkeys(models or [""])
    ]
    tables += [(_from_spec(spec), "--target", "") for spec in specs]
    tables += _from_file(Path(file)) if file else []
    shared = _settings(parameters, "--param") | ({"stream": True} if stream else {})
    for key in shared.keys() & {"provider", "model"}:
        raise bad_input(f"cannot set the {key}", f"use --{key}.", file="--param")
    _checked({"provider": "", "model": "-"} | shared, "--param")
    addressed = _addressed([table for table, _, _ in tables]) if base_url else None
    targets: list[Target] = []
    for table, source, place in tables:
        own = {"base_url": base_url} if table["provider"] == addressed else {}
        try:
            targets += _targets(shared | own | table, dialects)
        except InputError as error:
            placed = (replace(problem, file=source, place=place) for problem in error.problems)
            raise InputError(*placed) from None
    return _with_variants(targets)


def _from_file(file: Path) -> list[tuple[TargetTable, str, str]]:
    table = parse_toml(read_text(file), file)
    _refuse_keys(table, file)
    check_structure(table, format_schema("targets"), file)
    return [(own, str(file), f"targets #{n}") for n, own in enumerate(table["targets"], 1)]


def _from_spec(spec: str) -> TargetTable:
    head, *settings = re.split(r",(?=\s*[\w.-]+=)", spec)
    provider, _, model = head.partition(":")
    if not model:
        fix = "write PROVIDER:MODEL[,KEY=VALUE]..., or give a file to --targets."
        raise bad_input("names no model", fix, file="--target")
    table = {"provider": provider, "model": model} | _settings(settings, "--target")
    return _checked(table, "--target")


def _settings(pairs: Sequence[str], flag: str) -> TargetTable:
    """A value is JSON where it can be, unless its key takes text. A dotted key nests."""
    known = format_schema("targets")["properties"]["targets"]["items"]["properties"]
    table: TargetTable = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise bad_input("has no value", "write KEY=VALUE, as in temperature=0.", file=flag)
        *outer, last = key.split(".")
        inner = table
        for name in outer:
            inner[name] = inner[name] if isinstance(inner.get(name), dict) else {}
            inner = inner[name]
        try:
            inner[last] = text if known.get(key, {}).get("type") == "string" else json.loads(text)
        except ValueError:
            inner[last] = text
    return table


def _checked(table: TargetTable, flag: str) -> TargetTable:
    _refuse_keys(table, flag)
    check_structure(table, format_schema("targets")["properties"]["targets"]["items"], flag)
    return table


def _refuse_keys(value: Json, source: object) -> None:
    for item in value if isinstance(value, list) else ():
        _refuse_keys(item, source)
    for name, inner in value.items() if isinstance(value, dict) else ():
        if _KEY_LIKE.fullmatch(name) and not name.endswith(("eos_token", "bos_token", "pad_token")):
            fix = "put the key in an environment variable, and give its name as key_env."
            raise bad_input(f'"{name}" would be stored with the run', fix, file=source)
        _refuse_keys(inner, source)


def _addressed(tables: Sequence[TargetTable]) -> str:
    """The one provider that --base-url is for, so that no other's key goes there."""
    named = {t["provider"] for t in tables if t["provider"] not in KEYLESS_RESPONDERS}
    if COMPATIBLE in named or len(named) == 1:
        return COMPATIBLE if COMPATIBLE in named else str(named.pop())
    fix = "give each target its own base_url." if named else "add --provider compatible."
    raise bad_input("--base-url needs one live provider", fix)


def _targets(table: TargetTable, dialects: Sequence[str]) -> Iterator[Target]:
    provider = table["provider"]
    if provider not in (known := (*KEYLESS_RESPONDERS, *LIVE)):
        raise bad_input(f'unknown provider "{provider}"', suggest(provider, known))
    spoken = LIVE[provider].dialects if provider in LIVE else DIALECTS
    asked = [table["dialect"]] if "dialect" in table else dialects or spoken[:1]
    if not (chosen := [dialect for dialect in asked if dialect in spoken]):
        raise bad_input(f"{provider} does not speak {asked[0]}", suggest(asked[0], spoken))
    try:
        json.dumps(table, allow_nan=False)
    except (TypeError, ValueError):
        raise bad_input("holds a date, nan or inf, which JSON lacks", "put it in quotes.") from None
    table = table | {key: int(table[key]) for key in table.keys() & _WHOLE}  # 64.0 passes as 64
    parameters = {key: value for key, value in table.items() if key not in _OWN}
    own = {key: value for key, value in table.items() if key in _OWN and key != "provider"}
    for dialect in chosen:
        target = replace(Target(provider, **own), dialect=dialect, parameters=parameters)
        if target.is_live:
            yield _live(target)
        else:
            yield replace(target, model=target.model or DEFAULT_MODELS[dialect], base_url=None)


def _live(target: Target) -> Target:
    provider, parameters = target.responder, dict(target.parameters)
    if not target.model:
        raise bad_input(f"{provider} needs a model", "add --model NAME.")
    if target.key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", target.key_env):
        raise bad_input("key_env is not a variable's name", "write the name, as in MY_API_KEY.")
    for name in BY_NAME[target.dialect].lacks_parameters:
        if name in parameters:
            raise bad_input(f"{target.dialect} takes no {name}", "leave it out.")
    if LIVE[provider].routes_by == "model":
        host = parameters.pop("host", None)
        model = f"{target.model}:{host}" if host else target.model
        if model.count(":") != 1 or model.partition(":")[2] in ("", *_POLICIES):
            fix = "write MODEL:HOST, as in openai/gpt-oss-120b:deepinfra. Hosts differ."
            raise bad_input(f'"{model}" is not pinned to one host', fix)
        target = replace(target, model=model, parameters=parameters)
    elif "host" in parameters and not LIVE[provider].routes_by:
        raise bad_input(f"{provider} is no router, so it takes no host", "did you mean base_url?")
    if provider == COMPATIBLE and not target.base_url:
        target = replace(target, base_url=os.environ.get("OPENAI_BASE_URL", "").strip())
    if live.access(target).find_url:  # stored with the run, before anything can change it
        target = replace(target, base_url=live.base_url(target))
    if not live.base_url(target):
        other = ", or set OPENAI_BASE_URL" if provider == COMPATIBLE else ""
        raise bad_input(f"{provider} needs an address", f"add --base-url{other}.")
    if problem := _address_problem(live.base_url(target)):
        raise InputError(problem)
    return target


def _address_problem(url: str) -> Problem | None:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or re.search(r"[\s'\",#]|[^ -~]", url):
        fix = "write it as in http://127.0.0.1:8080/v1, with odd characters percent-encoded."
        return Problem("the base URL is not an http or https address", fix)
    if for_path(parts.path):
        return Problem("the base URL names an endpoint", "end it before that, as SDKs take it.")
    return None


def _with_variants(targets: Sequence[Target]) -> list[Target]:
    """Gives a `variant` to those that would share a name: whatever differs between them."""
    groups: dict[str, list[Target]] = defaultdict(list)
    for target in targets:
        if target not in groups[target.name]:
            groups[target.name].append(target)
    named: dict[str, Target] = {}
    for group in groups.values():
        marks = [_marks(target) for target in group]
        for target, own in zip(group, marks, strict=True):
            differing = [mark for mark in own if not all(mark in other for other in marks)]
            target = replace(target, variant=" ".join(filter(None, [target.variant, *differing])))
            if named.setdefault(target.name, target) is not target:
                raise bad_input(f"two targets are both {target.name}", "give each its own variant.")
    return list(named.values())


def _marks(target: Target) -> list[str]:
    settings = [
        key + "=" + json.dumps(value).strip('"') for key, value in target.parameters.items()
    ]
    return [live.address(target), *settings] if target.is_live else settings
