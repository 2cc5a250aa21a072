"""Arguments for a function of the user's, made from its annotations."""

import collections.abc
import datetime
import decimal
import enum
import inspect
import linecache
import re
import sys
import types
import typing
import uuid
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from arena.worker.drive.frameworks import Frameworks
from arena.worker.user_tools import is_installed

MARK = "stand-in"  # is in every made-up text, so the harness can spot one in a host or a model
MAX_DEPTH = 5

_A_MODEL = re.compile(r"(?i)(^|_)(model|llm|deployment)(_?(name|id))?$")
_A_CLIENT = re.compile(r"(?i)llm|client|model|provider|(^|_)lm$")
_AN_ADDRESS = re.compile(r"(?i)(^|_)(url|base|endpoint|host)$")
_MESSAGES = re.compile(r"(?i)messages$|history$|^conversation$")
_PLAIN: dict[Any, Any] = {
    int: 2,
    float: 0.5,
    bytes: MARK.encode(),
    decimal.Decimal: decimal.Decimal(2),
    uuid.UUID: uuid.UUID(int=7),
    datetime.datetime: datetime.datetime(2024, 5, 17, tzinfo=datetime.timezone.utc),
    datetime.date: datetime.date(2024, 5, 17),
    datetime.timedelta: datetime.timedelta(1),
}


class StandIn(str):
    """A text that also has every attribute and item, and can be called, awaited and entered."""

    maker: "StandIns"

    def __getattr__(self, name: str) -> Any:
        # Libraries ask for these to see what kind of thing they were given.
        if name.startswith(("_", "model_")) or name in ("dict", "read", "keys", "tolist"):
            raise AttributeError(name)
        return self.maker.by_name(name)

    def __getitem__(self, key: Any) -> Any:
        return str(self)[key] if isinstance(key, slice) else self.maker.by_name(str(key))

    def get(self, key: str, *default: Any) -> Any:
        return default[0] if default and not _MESSAGES.search(key) else self[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __call__(self, *_: Any, **__: Any) -> "StandIn":
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter([self])

    async def __aiter__(self) -> AsyncIterator[Any]:
        yield self

    def __await__(self) -> Generator[None, None, "StandIn"]:
        yield from ()
        return self

    def __enter__(self) -> "StandIn":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class StandInTable(dict[Any, Any]):
    """A dict that makes up the members that it is asked for."""

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, StandIn.maker.by_name(str(key)))

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self[key] if key in self or _MESSAGES.search(str(key)) else default


class StandIns:
    """Makes the arguments for one call, and notes what it had to assume about the model."""

    def __init__(self, frameworks: Frameworks) -> None:
        self._frameworks = frameworks
        self.run = 0  # goes into each text, so that no cache of the user's answers a repeat
        self.model = ""  # for a parameter that names one
        self.wanted: set[str] = set()  # the parameters that are filled though they have a default
        self.assumed: set[str] = set()
        StandIn.maker = self

    @property
    def prompt(self) -> str:
        return f"{MARK}-{self.run}"

    def text(self) -> StandIn:
        return StandIn(self.prompt)

    def by_name(self, name: str) -> Any:
        """A value for something that has no annotation."""
        if _MESSAGES.search(name):
            return [self._message()]
        if re.search(r"(?i)model_?(name|id)$|^model$", name):
            self.assumed.add("model")
            return StandIn(self.model)
        return self.text()

    def call(self, function: Callable[..., Any], depth: int = 0) -> Any:
        """Calls the function with a stand-in for each parameter that needs one."""
        positional, keywords = self._arguments(function, depth)
        try:
            return function(*positional, **keywords)
        except ValueError as error:
            # A class that passes its `**kwargs` on to Pydantic says there what it lacks.
            problems: Any = getattr(error, "errors", list)() if inspect.isclass(function) else []
            lacks = [str(each["loc"][0]) for each in problems if each["type"] == "missing"]
            if not lacks:
                raise
            return function(*positional, **{name: self.by_name(name) for name in lacks} | keywords)

    def of(self, annotation: Any, name: str = "", depth: int = 0) -> Any:
        """A value for a parameter or a field, given its annotation and its name."""
        origin, inner = get_origin(annotation) or annotation, get_args(annotation)
        if depth > MAX_DEPTH:
            return self.text()
        if (own := self._frameworks.first("stand_in", annotation, self.prompt)) is not None:
            return own
        if origin is Annotated:
            made = next((each for each in inner[1:] if _is_a_dependency(each)), None)
            return self._resolved(made, inner[0], depth) if made else self.of(inner[0], name, depth)
        if type(None) in inner and _AN_ADDRESS.search(name):
            return None  # so that the code takes its own
        if origin in (typing.Union, types.UnionType) or "Required" in str(origin):
            return self.of(next(each for each in inner if each is not type(None)), name, depth)
        if origin is Literal or (inspect.isclass(origin) and issubclass(origin, enum.Enum)):
            self.assumed |= {"provider"} if _A_CLIENT.search(name) else set()
            return next(iter(inner or origin))
        if origin is str and _A_MODEL.search(name):
            self.assumed.add("model")
            return self.model
        if origin in (Any, inspect.Parameter.empty) or not inspect.isclass(origin):
            return self.by_name(name)
        return self._value_for_class(origin, inner, name, depth + 1)

    def _value_for_class(self, kind: type, inner: tuple[Any, ...], name: str, depth: int) -> Any:
        if kind is str:
            return self.prompt
        if kind in (type, object, collections.abc.Callable):
            return self.text()
        if kind is bool:
            return True
        if kind in _PLAIN:
            return _PLAIN[kind]
        if kind is Path:
            (file := Path(f"{self.text()}.txt")).write_text(self.text(), encoding="utf-8")
            return file
        if _is_a_typed_dict(kind):
            return self._typed_dict(kind, depth)
        if kind.__module__ in ("builtins", "collections.abc"):
            return self._container(kind, inner, name, depth)
        if _A_CLIENT.search(name) and (is_installed(_file_of(kind)) or kind.__subclasses__()):
            self.assumed.add("provider")  # the code takes any, and this is one
        return self.instance(kind, depth)

    def instance(self, kind: type, depth: int = 0) -> Any:
        """An object of the class or of its likeliest subclass, and failing that a text."""
        for each in _concrete(kind)[:3]:
            with suppress(Exception):
                return self.call(each, depth)
            with suppress(Exception):  # a Pydantic model, whose validators want real values
                return each.model_construct(**self._arguments(each, depth)[1])  # type: ignore[attr-defined]
        return self.text()

    def _container(self, kind: type, inner: tuple[Any, ...], name: str, depth: int) -> Any:
        if issubclass(kind, collections.abc.Mapping):
            has_values = len(inner) == 2 and inner[1] not in (Any, object, str)
            return StandInTable(
                [[self.of(each, "", depth) for each in inner]] if has_values else []
            )
        if kind is tuple and inner and inner[-1] is not Ellipsis:
            return tuple(self.of(each, "", depth) for each in inner)
        item = inner[0] if inner else Any
        if name in self.wanted and inspect.isclass(item):  # each tool that a caller could pass
            self.assumed.add("options")
            made = (self.instance(each, depth) for each in _concrete(item) if each is not item)
            return [each for each in made if not isinstance(each, StandIn)]
        is_plain = item is Any or (get_origin(item) or item) is dict or _is_a_typed_dict(item)
        if _MESSAGES.search(name) and is_plain:
            return [self._message() if item is Any else self._plain_message()]
        items = [self.of(item, "", depth), self.of(item, "", depth)]
        return kind(items) if kind in (set, frozenset, tuple) else items

    def _typed_dict(self, kind: Any, depth: int) -> Any:
        hints = _hints(kind)
        if is_installed(_file_of(kind)):  # a framework's options, which have their defaults
            return {key: self.of(hints[key], key, depth) for key in kind.__required_keys__}
        return StandInTable({key: self.of(hint, key, depth) for key, hint in hints.items()})

    def _message(self) -> Any:
        return self._frameworks.first("message", self.prompt) or self._plain_message()

    def _plain_message(self) -> dict[str, str]:
        return {"role": "user", "content": self.prompt}

    def _arguments(self, function: Any, depth: int) -> tuple[list[Any], dict[str, Any]]:
        positional, keywords, hints = [], {}, _hints(function)
        for each in inspect.signature(function).parameters.values():
            hint, default = hints.get(each.name, each.annotation), each.default
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                continue
            if _is_a_dependency(default):
                value = self._resolved(default, hint, depth)
            elif default is each.empty or each.name in self.wanted:
                value = self.of(hint, each.name, depth)
            elif type(default).__module__.startswith(("fastapi", "typer")):  # such as `Query(3)`
                is_given = isinstance(default.default, str | int | float | None)
                value = default.default if is_given else self.of(hint, each.name, depth)
            else:
                continue
            if each.kind is each.POSITIONAL_ONLY:
                positional.append(value)
            else:
                keywords[each.name] = value
        return positional, keywords

    def _resolved(self, depends: Any, hint: Any, depth: int) -> Any:
        """What a web framework's `Depends(function)` gives."""
        with suppress(Exception):
            made = self.call(depends.dependency or hint, depth + 1)
            if inspect.isgenerator(made):
                return next(made)
            if not (inspect.isawaitable(made) or inspect.isasyncgen(made)):
                return made
        return self.of(hint, "", depth + 1)


def _is_a_typed_dict(kind: Any) -> bool:
    return hasattr(kind, "__total__")  # `typing.is_typeddict` misses those of typing_extensions


def _is_a_dependency(value: Any) -> bool:
    return type(value).__name__ in ("Depends", "Security")


def _hints(owner: Any) -> dict[str, Any]:
    """The annotations, resolved one by one, so that one which fails spoils no other."""
    if inspect.isclass(owner) and not _is_a_typed_dict(owner):
        owner = owner.__init__ if inspect.isfunction(owner.__init__) else owner
    written = getattr(owner, "__annotations__", {})
    names = vars(sys.modules.get(getattr(owner, "__module__", ""), typing))
    hints: dict[str, Any] = {}
    for name, annotation in written.items():
        holder = types.SimpleNamespace(__annotations__={name: annotation})
        try:
            hints |= typing.get_type_hints(holder, names, include_extras=True)
        except Exception:
            hints[name] = Any
    return hints


def _concrete(kind: type) -> list[type]:
    """The class and its subclasses in the project that can be made, the most often made first."""
    family = [kind]
    for each in family:
        below: list[type] = each.__subclasses__()
        family += [child for child in below if _is_current(child) and child not in family]
    files = (_file_of(module) for module in list(sys.modules.values()))
    own = filter(_is_the_projects, files)
    text = "".join(line for file in own for line in linecache.getlines(file)) if family[1:] else ""
    able = [each for each in family if not inspect.isabstract(each)]
    return sorted(able, key=lambda each: -text.count(f"= {each.__name__}("))


def _is_current(kind: type) -> bool:
    """Whether it is the project's, and not left over from an earlier import of its module."""
    is_there = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    return is_there and _is_the_projects(_file_of(kind))


@cache
def _is_the_projects(file: str) -> bool:
    return file.endswith(".py") and not is_installed(file)


def _file_of(owner: Any) -> str:
    module = sys.modules.get(owner.__module__) if inspect.isclass(owner) else owner
    return getattr(module, "__dict__", {}).get("__file__") or "<none>"
