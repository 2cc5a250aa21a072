"""A class that was made from a schema, in the other forms that `worker/classes.py` gives it.

The worker makes those forms while it runs. A script needs them as source.
"""

import ast

from arena.repro.specialise.values import TooDynamicError, name
from arena.worker.classes import Style

_DETAILS = {"title", "description", "discriminator", "examples", "json_schema_extra"}
_LIMITS = {"gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern", "strict"}


def parsed(source: str, *, described: bool) -> list[ast.stmt]:
    """Unless `described`, without the words that are only there for a model to read."""
    module = ast.parse(source)
    return (module if described else _Undescribed().visit(module)).body


def bare_type(model: ast.ClassDef) -> ast.expr | None:
    """What people write in place of a RootModel. None where they would write the class."""
    root = next((field for field in _fields(model) if ast.unparse(field.target) == "root"), None)
    if "RootModel" not in ast.unparse(model.bases[0]) or "regex_engine" in ast.unparse(model):
        return None
    if root is None or _has_quoted_type(root.annotation):
        raise TooDynamicError("the class is a RootModel that refers to itself or to another")
    kind, keywords = _split(root.annotation)
    limits = {key: value for key, value in keywords.items() if key in _LIMITS}
    if not limits and (isinstance(kind, ast.BinOp) or ast.unparse(kind).startswith("Union[")):
        return kind
    text = keywords.get("description") or ast.Constant(ast.get_docstring(model))
    return _annotated(kind, [], limits | {"description": text})


def as_function(model: ast.ClassDef, tool: str, doc: str, style: Style) -> ast.FunctionDef:
    """With a parameter for each field, and a body of nothing but its docstring."""
    if [ast.unparse(base) for base in model.bases] != ["BaseModel"]:
        raise TooDynamicError("a tool's class inherits its fields")
    required, optional, lines = [], [], []
    for field in _fields(model):
        kind, keywords = _split(field.annotation)
        parameter = ast.unparse(field.target)
        if "alias" in keywords:
            parameter = ast.literal_eval(keywords.pop("alias"))
        if not keywords.keys() <= _DETAILS | _LIMITS or _has_quoted_type(kind):
            raise TooDynamicError(f"a tool's parameter {parameter} has no plain annotation")
        said = ast.literal_eval(keywords.get("description", ast.Constant(""))) or parameter
        lines.append(f"        {parameter}: {' '.join(said.split())}\n")
        if style != "field":
            keywords = {key: value for key, value in keywords.items() if key in _LIMITS}
        words: list[ast.expr] = [ast.Constant(said)] if style == "string" else []
        made = ast.arg(parameter, _annotated(kind, words, keywords))
        if field.value is None:
            required.append(made)
        else:
            optional.append((made, _default(field.value)))
    if style == "docstring" and lines:
        doc += f"\n\n    Args:\n{''.join(lines)}    "
    function = ast.parse("def tool() -> str: pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.name, function.body = tool, [ast.Expr(ast.Constant(doc))]
    function.args.args = [*required, *(made for made, _ in optional)]
    function.args.defaults = [default for _, default in optional]
    return function


def _fields(model: ast.ClassDef) -> list[ast.AnnAssign]:
    members = (member for member in model.body if isinstance(member, ast.AnnAssign))
    return [member for member in members if not ast.unparse(member.target).startswith("_")]


def _default(value: ast.expr) -> ast.expr:
    if ast.unparse(value) == "_optional()":
        return ast.Constant(None)
    if any(isinstance(node, ast.Call) for node in ast.walk(value)):
        raise TooDynamicError("a tool's parameter has a default that is computed")
    return value


def _split(annotation: ast.expr) -> tuple[ast.expr, dict[str, ast.expr]]:
    """The type, and the keywords of its `Field`."""
    match annotation:
        case ast.Subscript(value=ast.Name(id="Annotated"), slice=ast.Tuple(elts=[kind, *extras])):
            inner, keywords = _split(kind)
            for extra in extras:
                if not (isinstance(extra, ast.Call) and ast.unparse(extra.func) == "Field"):
                    raise TooDynamicError("a field has an annotation that is no Field")
                keywords |= {str(each.arg): each.value for each in extra.keywords}
            return inner, keywords
    return annotation, {}


def _annotated(kind: ast.expr, extras: list[ast.expr], keywords: dict[str, ast.expr]) -> ast.expr:
    if keywords:
        named = [ast.keyword(key, value) for key, value in keywords.items()]
        extras = [*extras, ast.Call(name("Field"), [], named)]
    if not extras:
        return kind
    return ast.Subscript(name("Annotated"), ast.Tuple([kind, *extras], ast.Load()), ast.Load())


def _has_quoted_type(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) or ast.unparse(node).startswith("Literal["):
        return False
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text or any(map(_has_quoted_type, ast.iter_child_nodes(node)))


class _Undescribed(ast.NodeTransformer):
    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if ast.get_docstring(node) and node.body[1:]:
            del node.body[0]
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Subscript(
                value=ast.Name(id="Annotated"),
                slice=ast.Tuple(elts=[kind, ast.Call(func=ast.Name(id="Field"), args=[]) as field]),
            ):
                kept = [each for each in field.keywords if each.arg not in ("description", "title")]
                return _annotated(kind, [], {str(each.arg): each.value for each in kept})
        return node
