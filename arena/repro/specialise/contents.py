"""What is known of a value, and how it becomes code."""

import ast
from abc import ABC, abstractmethod

from arena.repro.specialise.output import Output
from arena.repro.specialise.values import (
    Function,
    Held,
    OneOf,
    Static,
    TooDynamicError,
    dict_of,
    is_display,
    members,
)


class Contents(ABC):
    def __init__(self) -> None:
        self.output = Output()
        self.classes: set[str] = set()  # names in the script that stand for plain classes
        self.addresses: set[str] = set()  # ... and for texts that are not empty

    @abstractmethod
    def define(self, function: Function) -> ast.Name:
        """Writes the function into the script, for code that will call it there."""

    def is_atom(self, value: ast.expr) -> bool:
        """It may be used any number of times, at any later point."""
        if isinstance(value, ast.Name):
            return value.id not in self.output.changing
        if isinstance(value, ast.Tuple):
            return is_display(value)
        return isinstance(value, ast.Constant | Static) or bool(self.output.origin(value))

    def atom(self, value: ast.expr, hint: str = "") -> ast.expr:
        if self.is_atom(value):
            return value
        if isinstance(value, ast.Dict) and is_display(value):
            value = dict_of({key: self.atom(item) for key, item in members(value).items()})
        elif isinstance(value, ast.List) and is_display(value):
            value = ast.List([self.atom(item) for item in value.elts], ast.Load())
        else:
            return self.output.assign(hint, self.residual(value))
        return Held(value, hint, self.output.slot(), self.output.regions[-1])

    def residual(self, value: ast.expr, before: int | None = None) -> ast.expr:
        """The value as code. `before` numbers the slot that it is for."""
        match value:
            case Held():
                if before is not None and value.slot.number > before:
                    raise TooDynamicError("a list or a dict changes while another one holds it")
                if value.name is None:
                    with self.output.into(value.slot.body):
                        code = self.residual(value.display, value.slot.number)
                        value.name = self.output.assign(value.hint, code)
                return value.name
            case Function():
                return self.define(value)
            case OneOf():
                return ast.Subscript(self.residual(value.table), value.key, ast.Load())
            case Static():
                raise TooDynamicError("it hands the task, or a part of the harness, to other code")
            case ast.Dict():
                return ast.Dict(value.keys, [self.residual(item, before) for item in value.values])
            case ast.List() | ast.Tuple():
                return type(value)([self.residual(item, before) for item in value.elts], ast.Load())
        return value

    def display(self, value: ast.expr) -> ast.expr | None:
        """The list, tuple or dict that it is now, if that is known."""
        if not isinstance(value, Held):
            return value if is_display(value) else None
        if value.name:
            return None
        regions = self.output.regions
        since = regions[regions.index(value.region) + 1 :] if value.region in regions else regions
        value.is_read_repeatedly |= any(region.repeats for region in since)
        return value.display

    def table(self, value: ast.expr) -> dict[object, ast.expr] | None:
        display = self.display(value)
        return members(display) if isinstance(display, ast.Dict) else None

    def items(self, value: ast.expr) -> list[ast.expr] | None:
        """What a loop over it would get."""
        match self.display(value):
            case ast.Dict(keys=keys):
                return [key for key in keys if key]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return items
        return None

    def truth(self, value: ast.expr) -> bool | None:
        if isinstance(value, ast.Constant):
            return bool(value.value)
        if isinstance(value, ast.Name) and value.id in self.classes | self.addresses:
            return True
        if (items := self.items(value)) is not None:
            return bool(items)
        return True if isinstance(value, Static) and not isinstance(value, Held) else None

    def changeable(self, value: ast.expr) -> dict[object, ast.expr] | None:
        """A dict's members, if a change to them can be made now and left out of the script."""
        if isinstance(value, Held) and value.region is self.output.regions[-1]:
            return None if value.is_read_repeatedly else self.table(value)
        return None

    def change(self, held: ast.expr, table: dict[object, ast.expr]) -> None:
        assert isinstance(held, Held)
        held.display = dict_of({key: self.atom(item) for key, item in table.items()})
        held.slot = self.output.slot()

    def to_be_changed(self, value: ast.expr) -> ast.expr:
        """As code, for a script that may change it."""
        if isinstance(value, Held) and value.is_read_repeatedly:
            raise TooDynamicError("a list or a dict changes after a loop or a callback has read it")
        return self.residual(value)
