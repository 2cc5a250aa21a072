"""A generated class as source in its other forms: a bare type, and a tool's function.

`worker/classes.py` makes these forms at run time. A maintainer would rather read them.
"""

import ast
import keyword

from arena.model import Json
from arena.repro.names import quoted_types
from arena.worker.classes import DescriptionStyle

IMPORTS = "from typing import Annotated\nfrom pydantic import Field"  # that both forms may need

_DETAILS = {"title", "description", "discriminator", "examples", "json_schema_extra"}
_LIMITS = {"gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern", "strict"}


def bare_type(spec: Json) -> str | None:
    """The type that people write in place of a RootModel. None where they would write the class."""
    model = _class_of(spec)
    match model.bases[0], _fields(model):
        case ast.Subscript(ast.Name("RootModel"), wrapped), fields:
            kind, keywords = _split(fields[0].annotation if fields else wrapped)
        case _:
            return None
    if "regex_engine" in ast.unparse(model):  # a bare type has nowhere to keep that setting
        return None
    limits = {key: value for key, value in keywords.items() if key in _LIMITS}
    if not limits and (isinstance(kind, ast.BinOp) or ast.unparse(kind).startswith("Union[")):
        return _annotated(kind, [], {})
    description = keywords.get("description") or ast.Constant(ast.get_docstring(model))
    return _annotated(kind, [], limits | {"description": description})


def function(tool: Json, style: DescriptionStyle) -> ast.FunctionDef | None:
    """A function with a parameter for each field of the tool's class, and only a docstring.

    Returns None if a plain signature cannot say all that the class does.
    """
    model = _class_of(tool["class"])
    if list(map(ast.unparse, model.bases)) != ["BaseModel"] or not _is_name(tool["name"]):
        return None
    required, optional, described = [], [], ""
    for field in _fields(model):
        kind, keywords = _split(field.annotation)
        name = ast.literal_eval(keywords.pop("alias", ast.Constant(ast.unparse(field.target))))
        default = ast.unparse(field.value).replace("_optional()", "None") if field.value else ""
        if not keywords.keys() <= _DETAILS | _LIMITS or not _is_name(name) or "(" in default:
            return None
        said = ast.literal_eval(keywords.get("description", ast.Constant(""))) or name
        described += f"        {name}: {' '.join(said.split())}\n"
        if style != "field":
            keywords = {key: value for key, value in keywords.items() if key in _LIMITS}
        annotation = _annotated(kind, [repr(said)] if style == "string" else [], keywords)
        if default:
            optional.append(f"{name}: {annotation} = {default}")
        else:
            required.append(f"{name}: {annotation}")
    doc = tool["description"]
    if style == "docstring" and described:
        doc += f"\n\n    Args:\n{described}    "
    code = f"def {tool['name']}({', '.join(required + optional)}) -> str: {doc!r}"
    made = ast.parse(code).body[0]
    assert isinstance(made, ast.FunctionDef)
    return made


def _class_of(spec: Json) -> ast.ClassDef:
    classes = (each for each in ast.parse(spec["source"]).body if isinstance(each, ast.ClassDef))
    return next(each for each in classes if each.name == spec["name"])


def _fields(model: ast.ClassDef) -> list[ast.AnnAssign]:
    members = (member for member in model.body if isinstance(member, ast.AnnAssign))
    return [member for member in members if not ast.unparse(member.target).startswith("_")]


def _is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def _split(annotation: ast.expr) -> tuple[ast.expr, dict[str, ast.expr]]:
    """The type, and the keywords of its `Field`."""
    match annotation:
        case ast.Subscript(
            ast.Name("Annotated"), ast.Tuple([kind, ast.Call(ast.Name("Field"), [], given)])
        ):
            inner, keywords = _split(kind)
            return inner, keywords | {str(each.arg): each.value for each in given}
    return annotation, {}


def _annotated(kind: ast.expr, extras: list[str], keywords: dict[str, ast.expr]) -> str:
    """The type's code, with no quotes around its classes, since it comes after them."""
    code = ast.unparse(kind)
    for text in quoted_types(kind):
        code = code.replace(repr(text), text)
    if keywords:
        listed = ", ".join(f"{key}={ast.unparse(value)}" for key, value in keywords.items())
        extras = [*extras, f"Field({listed})"]
    return f"Annotated[{', '.join([code, *extras])}]" if extras else code
