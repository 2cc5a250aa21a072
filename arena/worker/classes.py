"""Turns the harness's description of a class into the class, or into a function's signature."""

import importlib.util
import inspect
import keyword
import sys
import types
from collections.abc import Callable
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal, Union, get_origin

from arena.worker import user_code
from arena.worker.user_tools import InexpressibleError, UsersTool, tool_of

DescriptionStyle = Literal["field", "docstring", "string"]  # where a parameter's description goes

_GENERATED = "generated_"


def load(spec: dict[str, Any] | None) -> Any:
    """The class of a `spec`, which has a `name` and generated `source`, or is a `UserCode`."""
    if spec is None:
        raise NotImplementedError(
            'no class was made: set takes = "class", or tools = "function" or "class"'
        )
    if "source" in spec:
        return getattr(_executed(spec["source"]), spec["name"])
    made = _users_own(spec)
    return tool.arguments if (tool := tool_of(made, spec["api_names"])) else made


def users_tool(spec: dict[str, Any] | None) -> UsersTool | None:
    return tool_of(_users_own(spec), spec["api_names"]) if spec and "source" not in spec else None


def _users_own(spec: dict[str, Any]) -> Any:
    if "object" in spec:  # it was caught as the user's own code handed it over
        return spec["object"]
    try:
        return user_code.object_of(spec)
    except (Exception, SystemExit) as error:
        why = f"{type(error).__name__}: {error}"
        raise InexpressibleError(f"your code does not load beside this framework: {why}") from error


def schema_of(kind: Any) -> Any:
    if isinstance(kind, type) and hasattr(kind, "model_json_schema"):
        return kind.model_json_schema()
    return importlib.import_module("pydantic").TypeAdapter(kind).json_schema()


@cache
def as_type(model: Any) -> Any:
    """The type inside a generated RootModel, such as `list[Item]`, or else the class."""
    # A bare RootModel[...] is shared, and takes the module of whoever first spelt it.
    is_generated = getattr(model, "__module__", "").startswith(_GENERATED)
    ours = is_generated and model.__name__.isidentifier()
    if not (ours and model.__pydantic_root_model__):
        return model
    if "regex_engine" in model.model_config:  # a bare type has nowhere to keep that setting
        return model
    field = model.model_fields["root"]
    if get_origin(field.annotation) in (Union, types.UnionType) and not field.metadata:
        return field.annotation  # bare, since frameworks look for a union's members
    description = field.description or inspect.cleandoc(model.__doc__ or "") or None
    described = importlib.import_module("pydantic").Field(description=description)
    parts = (field.annotation, *field.metadata, described)
    return Annotated[parts]


def as_function(
    model: Any, name: str, doc: str, body: Callable[..., str], style: DescriptionStyle = "field"
) -> Callable[..., str]:
    """A function with a parameter for each field. An unknown or missing one is an error."""
    parameters = _parameters(model, style)
    signature = inspect.Signature(parameters, return_annotation=str)
    fields = {field.alias or key: field for key, field in model.model_fields.items()}
    if style == "docstring" and fields:
        doc += "\n\nArgs:" + "".join(
            f"\n    {key}: {' '.join((field.description or key).split())}"
            for key, field in fields.items()
        )
    # Frameworks pass defaults on, and the None of a property that is never null means "absent".
    never_null = {
        p.name for p in parameters if p.default is None and fields[p.name].default_factory
    }

    def function(*positional: Any, **arguments: Any) -> str:
        given = signature.bind(*positional, **arguments).arguments
        return body(**{k: v for k, v in given.items() if v is not None or k not in never_null})

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {p.name: p.annotation for p in parameters} | {"return": str}
    return function


@cache
def meaning(model: Any, *, of_function: bool) -> Any:
    """The JSON Schema of what the framework was handed: the base line for what it then loses."""
    if not of_function:
        return schema_of(model)
    adapter = importlib.import_module("pydantic").TypeAdapter
    return adapter(as_function(model, "tool", "", lambda **_: "")).json_schema()


@cache
def _parameters(model: Any, style: DescriptionStyle) -> list[inspect.Parameter]:
    if getattr(model, "__pydantic_root_model__", True):
        raise InexpressibleError("a function needs an object with named properties")
    pydantic = importlib.import_module("pydantic")
    parameters = []
    for attribute, field in model.model_fields.items():
        name = field.alias or attribute
        if not name.isidentifier() or keyword.iskeyword(name):
            raise InexpressibleError(f"a function cannot have a parameter called {name!r}")
        details = {
            key: value
            for key in ("title", "description", "discriminator", "examples", "json_schema_extra")
            if style == "field" and (value := getattr(field, key)) is not None
        }
        extras = [*field.metadata, *([pydantic.Field(**details)] if details else [])]
        if style == "string":
            extras.insert(0, field.description or name)
        parts = (_resolved(field.annotation, sys.modules[model.__module__]), *extras)
        annotation = Annotated[parts] if extras else parts[0]
        required = field.is_required()
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                annotation=annotation,
                default=inspect.Parameter.empty
                if required
                else field.get_default(call_default_factory=True),
            )
        )
    return sorted(parameters, key=lambda parameter: parameter.default is not parameter.empty)


def _resolved(annotation: Any, module: types.ModuleType) -> Any:
    """The annotation with its quoted names looked up, which Python 3.10 leaves as strings."""
    given, is_builtin = getattr(annotation, "__args__", ()), type(annotation) is types.GenericAlias
    found = tuple(
        getattr(module, one, one) if is_builtin and isinstance(one, str) else _resolved(one, module)
        for one in given
    )
    if found == given:
        return annotation
    if is_builtin:
        return annotation.__origin__[found]
    if isinstance(annotation, types.UnionType):
        return reduce(or_, found)
    return annotation.copy_with(found)


@cache
def _executed(source: str) -> types.ModuleType:
    module = types.ModuleType(f"{_GENERATED}{abs(hash(source))}")
    sys.modules[module.__name__] = module  # Pydantic looks forward references up there
    try:
        exec(compile(source, "<generated class>", "exec"), module.__dict__)
    except ImportError:
        raise
    except Exception as error:
        raise InexpressibleError(f"Pydantic has no class for this schema: {error}") from error
    return module
