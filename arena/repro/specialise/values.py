"""What an expression can come to. Any plain `ast.expr` is code that is left for the script."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

_READERS = ("isinstance", "getattr", "hasattr", "len", "get", "get_origin")


class TooDynamicError(Exception):
    """The code does something that cannot be followed with certainty."""


@dataclass(eq=False)
class Region:
    """Code that runs together. A branch may not run at all, and a loop's body may run again."""

    repeats: bool = False
    is_an_expression: bool = False  # it has no room for statements


class Slot(ast.stmt):
    """The place for a definition, which is written only if the script turns out to need it."""

    _fields = ("body",)

    def __init__(self, number: int) -> None:
        self.number = number
        self.body: list[ast.stmt] = []


class Static(ast.expr):
    """Known now, and with no form in the script until one is needed."""

    _fields = ()


@dataclass(eq=False)
class Record(Static):
    """An object of the harness, such as the task. Each member is made when it is read."""

    members: Mapping[str, Callable[[], ast.expr]] = field(default_factory=dict)


@dataclass(eq=False)
class Builtin(Static):
    """A function of the harness."""

    apply: Callable[..., ast.expr]


@dataclass(eq=False)
class OneOf(Static):
    """A record that is picked from a table by a key that only the script will know."""

    table: ast.Dict
    key: ast.expr


@dataclass(eq=False)
class Held(Static):
    """A list or a dict that has a name. Its contents are followed until the script gets it."""

    display: ast.List | ast.Dict
    hint: str
    slot: Slot
    region: Region
    name: ast.Name | None = None  # set once the script has it
    is_read_repeatedly: bool = False  # by a loop or a callback, which would miss a later change


@dataclass(eq=False)
class Function(Static):
    node: ast.FunctionDef | ast.AsyncFunctionDef
    scope: "Scope"
    defaults: dict[str, ast.expr]
    slot: Slot
    is_in_a_loop: bool  # so each round has variables of its own, which inlining would merge
    results: dict[str, tuple[Region, ast.expr]] | None = None  # of one under `functools.cache`
    name: ast.Name | None = None  # set once the script has it


@dataclass(eq=False)
class Scope:
    parent: "Scope | None"
    depth: int  # how many regions were open when it began
    names: dict[str, ast.expr] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)  # names that the script itself assigns
    captured: set[str] = field(default_factory=set)  # names that a callback has read
    may_have_returned: bool = False

    def owner(self, name: str) -> "Scope | None":
        if name in self.names:
            return self
        return self.parent.owner(name) if self.parent else None

    def find(self, name: str) -> ast.expr | None:
        owner = self.owner(name)
        return owner.names[name] if owner else None


NEVER_RAISED = Record()  # an error that would have made the trial unsupported
LOCK = Record()  # a script has one thread


def is_display(value: ast.expr) -> bool:
    """A list, tuple or dict whose length and keys are known."""
    if isinstance(value, ast.Dict):
        return all(isinstance(key, ast.Constant) for key in value.keys)
    if isinstance(value, ast.List | ast.Tuple):
        return not any(isinstance(item, ast.Starred) for item in value.elts)
    return False


def only_reads(code: ast.expr) -> bool:
    """Leaving it out changes nothing else."""
    nodes = list(ast.walk(code))
    called = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    has_effect = any(isinstance(node, ast.Await | ast.NamedExpr) for node in nodes)
    return not has_effect and all(each.rpartition(".")[2] in _READERS for each in called)


def members(display: ast.Dict) -> dict[object, ast.expr]:
    pairs = zip(display.keys, display.values, strict=True)
    return {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}


def dict_of(items: Mapping[object, ast.expr]) -> ast.Dict:
    return ast.Dict([of_json(key) for key in items], list(items.values()))


def of_json(value: object) -> ast.expr:
    if isinstance(value, Mapping):
        return dict_of({key: of_json(child) for key, child in value.items()})
    if isinstance(value, list | tuple):
        return ast.List([of_json(child) for child in value], ast.Load())
    assert value is None or isinstance(value, str | bytes | int | float), value
    return ast.Constant(value)


def name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def assignment(target: ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign([target], value, lineno=0)


def definition(title: str, parameters: ast.arguments, body: list[ast.stmt]) -> ast.FunctionDef:
    made = ast.parse("def _(): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    made.name, made.args, made.body = title, parameters, body
    return made


def expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def hint_of(variable: str) -> str | None:
    """What a variable that `Output.fresh` made would like to be called. None for any other."""
    hint, separator, number = variable.rpartition("__")
    return hint if separator and number.isdigit() else None
