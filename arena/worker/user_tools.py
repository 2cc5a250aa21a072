"""A user's function, or the tool that a framework's decorator made of it. Its body never runs."""

import inspect
import re
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from importlib import import_module
from typing import Annotated, Any, get_args, get_origin, get_type_hints

_SUPPLIED = re.compile(r"Context|Runtime|RunnableConfig|Injected|CallbackManager")
_BODY = "_arena_body"
_HOLDERS_DEEP = 5


class UsersTool:
    def __init__(self, made: Any, function: types.FunctionType) -> None:
        self._made, self.function = made, function
        self.signature = inspect.signature(function)
        self.hints = get_type_hints(function, include_extras=True)
        said = getattr(made, "name", None) or getattr(made, "tool_name", None)
        self.name: str = said if isinstance(said, str) else function.__name__
        self.description = inspect.getdoc(function) or ""
        # What the framework itself passes in, such as a run's context, is not the model's to give.
        self._supplied = {
            name: module
            for name in self.signature.parameters
            if (module := _supplier(self.hints.get(name)))
        }

    @cached_property
    def arguments(self) -> Any:
        """A Pydantic class for what the model gives."""
        pydantic = import_module("pydantic")
        if self._has_its_own_schema():
            return self._made.args_schema
        fields = {
            each.name: (self.hints.get(each.name, Any), _default(each))
            for each in self._parameters()
        }
        settings = pydantic.ConfigDict(protected_namespaces=())
        return pydantic.create_model(
            self.name, __config__=settings, __module__=self.function.__module__, **fields
        )

    def own(self, imports: Sequence[str], body: Callable[..., str]) -> Any:
        """The decorated object, if this framework made it. Otherwise None."""
        modules = [kind.__module__ for kind in type(self._made).__mro__]
        if inspect.iscoroutinefunction(self.function) or not _any_matches(modules, imports):
            return None
        self._disarm(body)
        return self._made

    def plain(self, imports: Sequence[str], body: Callable[..., str]) -> Any:
        """The function itself, or a twin of it where this framework could not call it."""
        is_foreign = any(not _any_matches([module], imports) for module in self._supplied.values())
        if not (is_foreign or inspect.iscoroutinefunction(self.function)):
            self._disarm(body)
            self.function.__name__ = self.name
            return self.function
        parameters = [p.replace(annotation=self.hints.get(p.name, Any)) for p in self._parameters()]
        signature = self.signature.replace(parameters=parameters)

        def twin(*positional: Any, **keywords: Any) -> str:
            return body(**signature.bind(*positional, **keywords).arguments)

        twin.__name__ = twin.__qualname__ = self.name
        twin.__doc__ = self.function.__doc__
        twin.__signature__ = signature  # type: ignore[attr-defined]
        twin.__annotations__ = {p.name: p.annotation for p in parameters} | {"return": str}
        return twin

    def _parameters(self) -> list[inspect.Parameter]:
        return [
            each
            for each in self.signature.parameters.values()
            if each.name not in self._supplied
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]

    def _has_its_own_schema(self) -> bool:
        """As when the decorator was given a class. One that it made itself says no more."""
        given = getattr(self._made, "args_schema", None)
        module = sys.modules.get(getattr(given, "__module__", ""))
        is_named = getattr(module, getattr(given, "__name__", ""), None) is given
        return is_named and hasattr(given, "model_fields") and not self._supplied

    def _disarm(self, body: Callable[..., str]) -> None:
        """Swaps the function's code, so that whoever holds the function calls `body` instead."""
        function = self.function

        def record(*positional: Any, **keywords: Any) -> str:
            given = self.signature.bind(*positional, **keywords).arguments
            return body(**{k: v for k, v in given.items() if k not in self._supplied})

        name = f"{_BODY}_{id(function)}"
        if name not in function.__globals__:
            function.__signature__ = self.signature  # type: ignore[attr-defined]
            function.__code__ = _calling(name, function.__code__)
        function.__globals__[name] = record


@cache
def _tool(held: "_ByIdentity") -> UsersTool | None:
    function = next(_functions_in(held.value), None)
    return UsersTool(held.value, function) if function else None


def tool_of(made: Any) -> UsersTool | None:
    """None for a type, and for anything else that holds no function of the user's."""
    if isinstance(made, type) or get_origin(made) or type(made).__name__ == "TypeAliasType":
        return None
    return _tool(_ByIdentity(made))


class _ByIdentity:
    """A framework's tool need not be hashable."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.value is self.value


def _functions_in(made: Any) -> Iterator[types.FunctionType]:
    """Frameworks keep the function in an attribute or a closure, each in a place of its own."""
    level, met = [made], {id(made)}
    for _ in range(_HOLDERS_DEEP):
        below: list[Any] = []
        for each in level:
            each = getattr(each, "__func__", each) if inspect.ismethod(each) else each
            if isinstance(each, types.FunctionType):
                if _is_the_users(inner := inspect.unwrap(each)):
                    yield inner
                below += _enclosed(each)
            elif not isinstance(each, type | types.ModuleType):
                below += getattr(each, "__dict__", {}).values()
                if each is made:
                    below += [getattr(made, name) for name in ("forward",) if hasattr(made, name)]
        level = [each for each in below if id(each) not in met]
        met.update(map(id, level))


def _enclosed(function: types.FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not filled yet
            continue


def is_installed(file: str) -> bool:
    return file.startswith(("<", sys.base_prefix)) or "-packages" in file


def _is_the_users(function: Any) -> bool:
    return isinstance(function, types.FunctionType) and not is_installed(
        function.__code__.co_filename
    )


def _calling(name: str, original: types.CodeType) -> types.CodeType:
    """Code that hands its arguments to that global. It keeps the place of the original's source."""
    free = ", ".join(original.co_freevars)
    source = (
        f"def outer({free}):\n"
        f"    def stub(*positional, **keywords):\n"
        f"        ({free})\n"
        f"        return {name}(*positional, **keywords)\n"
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


def _supplier(annotation: Any) -> str | None:
    """The module of the framework that passes such a parameter in itself."""
    parts = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    for part in parts:
        kind = get_origin(part) or (part if isinstance(part, type) else type(part))
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        if _SUPPLIED.search(getattr(kind, "__name__", "")) and is_installed(file):
            return str(kind.__module__)
    return None


def _any_matches(modules: Sequence[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"{module}.", f"{glob}.*") for module in modules for glob in globs)


def _default(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default
