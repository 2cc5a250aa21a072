"""A user's function, or the tool that a framework's decorator made of it. Its body never runs."""

import inspect
import os
import re
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

ApiNames = Mapping[str, Sequence[str]]  # all adapters' names, by their key in the `[api]` table

_RECORDER = "_arena_body"
_HOLDERS_DEEP = 6

# By id, since a framework's tool need not be hashable. Each is kept, so that its id stays its own.
_tools: dict[int, tuple[Any, "UsersTool | None"]] = {}


class InexpressibleError(Exception):
    """The subject has no form of the kind that this entry takes. Not the framework's doing."""


@dataclass(frozen=True)
class _ToolBody:
    """A function of the user's that does a tool's work."""

    layers: tuple[types.FunctionType, ...]  # the user's own decorators, and then the function
    bound: frozenset[str]  # parameters that a method's instance or a `partial` fills in


class UsersTool:
    """A tool of the user's: its name, its arguments, and a way to replace its body."""

    def __init__(self, made: Any, bodies: Sequence[_ToolBody], api: ApiNames) -> None:
        self._made, self._bodies, self._api = made, bodies, api
        self.function = function = bodies[0].layers[-1]
        self.signature = inspect.signature(function)
        self.hints = get_type_hints(function, include_extras=True)
        self.name = next(iter(names_of(made, api)), function.__name__)
        self.description = inspect.getdoc(function) or ""
        # What the framework itself passes in, such as a run's context, is not the model's to give.
        self._supplied = {
            name: module
            for name in self.signature.parameters
            if (module := _supplier(self.hints.get(name), api["supplied_types"]))
        }

    @cached_property
    def arguments(self) -> Any:
        """A Pydantic class for what the model gives."""
        pydantic = import_module("pydantic")
        if self._has_its_own_schema():
            return arguments_class(self._made, self._api)
        fields = {
            each.name: (self.hints.get(each.name, Any), _default(each))
            for each in self._parameters()
        }
        settings = pydantic.ConfigDict(protected_namespaces=())
        return pydantic.create_model(
            self.name, __config__=settings, __module__=self.function.__module__, **fields
        )

    def disarm(self, recorder: Callable[..., Any]) -> bool:
        """Whether each call of the tool now goes to `recorder`. If not, do not call the tool.

        `recorder` is a plain function, for an async tool too. It gets the model's arguments as
        keywords, and what it returns is the tool's result.
        """
        swapped = set()
        for body in self._bodies:
            for function in body.layers:
                if _swap(function, recorder, {*body.bound, *self._supplied}):
                    swapped.add(function)
        # A body that a library wrote, or that is an object, holds none of the swapped functions.
        entrances = filter(callable, _held_by(self._made, _body_attributes(self._api)))
        return all(swapped.issuperset(body.layers) for body in self._bodies) and all(
            any(body.layers[-1] in swapped for _, body in _reachable(each)) for each in entrances
        )

    def decorated(self, imports: Sequence[str], body: Callable[..., str]) -> Any:
        """The decorated object, if this framework made it. Otherwise None."""
        modules = [kind.__module__ for kind in type(self._made).__mro__]
        if inspect.iscoroutinefunction(self.function) or not _any_matches(modules, imports):
            return None
        if not self.disarm(body):
            raise InexpressibleError(
                f"{self.name} was not called, since its real code might have run"
            )
        return self._made

    def plain(self, imports: Sequence[str], body: Callable[..., str]) -> Any:
        """The function itself, or a twin of it where this framework could not call it."""
        is_foreign = any(not _any_matches([module], imports) for module in self._supplied.values())
        needs_twin = self._bodies[0].bound or inspect.iscoroutinefunction(self.function)
        if not (is_foreign or needs_twin) and _swap(self.function, body, set(self._supplied)):
            self.function.__name__ = self.name
            return self.function
        parameters = [p.replace(annotation=self.hints.get(p.name, Any)) for p in self._parameters()]
        signature = self.signature.replace(parameters=parameters)

        def twin(*positional: Any, **keywords: Any) -> str:
            return body(**signature.bind(*positional, **keywords).arguments)

        twin.__name__ = twin.__qualname__ = self.name
        twin.__doc__ = _without_entries(self.description, [*self._supplied, *self._bodies[0].bound])
        twin.__signature__ = signature  # type: ignore[attr-defined]
        twin.__annotations__ = {p.name: p.annotation for p in parameters} | {"return": str}
        return twin

    def _parameters(self) -> list[inspect.Parameter]:
        return [
            each
            for each in self.signature.parameters.values()
            if each.name not in self._supplied and each.name not in self._bodies[0].bound
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]

    def _has_its_own_schema(self) -> bool:
        """Whether the user gave the decorator a class for the arguments."""
        given = arguments_class(self._made, self._api)
        module = sys.modules.get(getattr(given, "__module__", ""))
        is_named = getattr(module, getattr(given, "__name__", ""), None) is given
        return is_named and hasattr(given, "model_fields") and not self._supplied


def tool_of(made: Any, api: ApiNames) -> UsersTool | None:
    """The object as a tool, or None if it is a type or holds no function of the user's."""
    if isinstance(made, type) or get_origin(made) or type(made).__name__ == "TypeAliasType":
        return None
    if id(made) not in _tools:
        bodies = _bodies_of(made, api)
        _tools[id(made)] = made, UsersTool(made, bodies, api) if bodies else None
    return _tools[id(made)][1]


def names_of(made: Any, api: ApiNames) -> list[str]:
    """The names that a tool object says it has."""
    said = (getattr(made, each, None) for each in ("name", *api["name_attributes"]))
    return [name for name in said if name and isinstance(name, str)]


def arguments_class(made: Any, api: ApiNames) -> Any:
    """What a tool object holds as the class of its arguments, or None."""
    held = (getattr(made, each, None) for each in api["arguments_attributes"])
    return next((each for each in held if each is not None), None)


def body_methods(api: ApiNames) -> list[str]:
    """The methods in which a subclass of a tool may do its work."""
    return [*api["body_methods"], "run", "__call__"]


def _body_attributes(api: ApiNames) -> list[str]:
    return [*api["body_attributes"], "__wrapped__"]


def _bodies_of(made: Any, api: ApiNames) -> list[_ToolBody]:
    """The tool's bodies, the main one first. It may have a plain body and an async one.

    It also holds callbacks, such as a handler of errors, so being held proves nothing.
    """
    if itself := _as_body(made):
        return [itself]
    held = _held_by(made, [*_body_attributes(api), *body_methods(api)])
    if direct := [body for each in held if (body := _as_body(each))]:
        return direct
    found = list(_reachable(made))
    named = {body for _, body in found if body.layers[-1].__name__ in names_of(made, api)[:1]}
    likely = named or {body for name, body in found if name in _body_attributes(api)}
    return list(likely) if len(likely) == 1 else []


def _as_body(held: Any) -> _ToolBody | None:
    """Sees through a method, a `partial` and decorators to the user's function, if there is one."""
    positional, layers = 0, []
    keywords: list[str] = []
    for _ in range(_HOLDERS_DEEP):
        if inspect.ismethod(held):
            positional, held = positional + 1, held.__func__
        elif isinstance(held, partial):
            positional += len(held.args)
            keywords += held.keywords
            held = held.func
        elif isinstance(held, types.FunctionType):
            layers += [] if is_installed(held.__code__.co_filename) else [held]
            held = getattr(held, "__wrapped__", None)
    if not layers:
        return None
    first = list(inspect.signature(layers[-1]).parameters)[:positional]
    return _ToolBody(tuple(layers), frozenset([*first, *keywords]))


def _reachable(start: Any) -> Iterator[tuple[str, _ToolBody]]:
    """Each function of the user's in attributes and closures, with the name that holds it."""
    level, met = [("", start)], {id(start)}
    for _ in range(_HOLDERS_DEEP):
        below: list[tuple[str, Any]] = []
        for name, each in level:
            if body := _as_body(each):
                yield name, body
            elif isinstance(each, types.FunctionType):
                below += _enclosed(each)
            elif not isinstance(each, type | types.ModuleType):
                below += getattr(each, "__dict__", {}).items()
        level = [(name, each) for name, each in below if id(each) not in met]
        met.update(id(each) for _, each in level)


def _held_by(made: Any, names: Sequence[str]) -> list[Any]:
    """The values of those attributes that really exist. A proxy would make up the others."""
    there = (name for name in names if inspect.getattr_static(made, name, None) is not None)
    return [getattr(made, name, None) for name in there]


def _enclosed(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not filled yet
            yield name, cell.cell_contents


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed package, and so not to the user."""
    return file.startswith("<") or os.path.realpath(file).startswith(_libraries(tuple(sys.path)))


@cache
def _libraries(import_path: tuple[str, ...]) -> tuple[str, ...]:
    """The folders of installed code, with the project's, which only `import_path` shows."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    folders += [
        path for path in import_path if Path(path).name in ("site-packages", "dist-packages")
    ]
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)


def _swap(function: types.FunctionType, recorder: Callable[..., Any], hidden: set[str]) -> bool:
    """Whether whoever holds the function now calls `recorder`, with all arguments but `hidden`."""
    signature = inspect.signature(function)

    def record(*positional: Any, **keywords: Any) -> Any:
        given = signature.bind(*positional, **keywords).arguments
        return recorder(**{name: value for name, value in given.items() if name not in hidden})

    name = f"{_RECORDER}_{id(function)}"
    if name not in function.__code__.co_names:
        function.__signature__ = signature  # type: ignore[attr-defined]
        with suppress(ValueError):
            function.__code__ = _calling(name, function.__code__)
    function.__globals__[name] = record
    return name in function.__code__.co_names


def _calling(name: str, original: types.CodeType) -> types.CodeType:
    """Code of the same kind and place as the original, which hands its arguments to that global."""
    free, flags = ", ".join(original.co_freevars), original.co_flags
    define = "async def" if flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR) else "def"
    give = "yield" if flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR) else "return"
    source = (
        f"def outer({free}):\n"
        f"    {define} stub(*positional, **keywords):\n"
        f"        ({free})\n"
        f"        {give} {name}(*positional, **keywords)\n"
        f"    return stub\n"
    )
    scope: dict[str, Any] = {}
    exec(source, scope)
    stub: types.CodeType = scope["outer"](*original.co_freevars).__code__
    return stub.replace(
        co_name=original.co_name,
        co_filename=original.co_filename,
        co_firstlineno=original.co_firstlineno,
    )


def _without_entries(docstring: str, names: Sequence[str]) -> str:
    """The docstring less these parameters' entries, in Google's, NumPy's or Sphinx's form."""
    for name in names:
        entry = rf"^( *)(:(param|type) ([^:\n]* )?)?{name}( *\(.*\))? *:.*\n?(\1 +\S.*\n?)*"
        docstring = re.sub(entry, "", docstring, flags=re.MULTILINE)
    return docstring


def _supplier(annotation: Any, words: Sequence[str]) -> str | None:
    """The module of the framework that passes such a parameter in itself."""
    parts = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    for part in parts:
        kind = get_origin(part) or (part if isinstance(part, type) else type(part))
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        if any(word in getattr(kind, "__name__", "") for word in words) and is_installed(file):
            return str(kind.__module__)
    return None


def _any_matches(modules: Sequence[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"{module}.", f"{glob}.*") for module in modules for glob in globs)


def _default(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default
