"""What a project's code gives to a function's own names, and to a class's attributes."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from arena.project.modules import Function, Module, assignments, last_name, own_names

Written = tuple[Module, ast.expr]


class Values:
    def __init__(self, modules: Sequence[Module]) -> None:
        self.modules = modules

    def of_local(self, module: Module, function: Function, name: str) -> Iterator[Written]:
        """What a function assigns to one of its names, and what its callers pass for it."""
        yield from ((module, value) for value in own_names(function)[name])
        arguments = function.args
        ordered = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        by_name = [each.arg for each in arguments.kwonlyargs]
        defaults = dict(zip(ordered[::-1], arguments.defaults[::-1], strict=False))
        if default := (defaults | dict(zip(by_name, arguments.kw_defaults, strict=True))).get(name):
            yield module, default
        if name not in (*ordered, *by_name):
            return
        holder = next(module.around(function))
        is_method = isinstance(holder, ast.ClassDef) and ordered[:1] in (["self"], ["cls"])
        called = (
            holder.name
            if isinstance(holder, ast.ClassDef) and function.name == "__init__"
            else function.name
        )
        if function.name != "__init__" and not all(
            name in own_names(f) for f in self._functions[called]
        ):
            return  # calls are matched by name, and this one means other things too
        for caller, call in self._calls[called]:
            passed = dict(zip(ordered[1:] if is_method else ordered, call.args, strict=False))
            passed |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            if name in passed:
                yield caller, passed[name]

    @cached_property
    def _calls(self) -> dict[str, list[tuple[Module, ast.Call]]]:
        found = defaultdict(list)
        for module in self.modules:
            for node in module.nodes:
                if isinstance(node, ast.Call):
                    found[last_name(node)].append((module, node))
        return found

    @cached_property
    def _functions(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for module in self.modules:
            for node in module.nodes:
                if isinstance(node, Function):
                    found[node.name].append(node)
        return found

    @cached_property
    def _classes(self) -> list[tuple[Module, ast.ClassDef]]:
        return [(m, n) for m in self.modules for n in m.nodes if isinstance(n, ast.ClassDef)]

    def of_attribute(self, holder: ast.ClassDef | None, name: str) -> Iterator[Written]:
        """What the class, its bases or its subclasses give it: in a body, or through `self`."""
        for module, each in self._family(holder) if holder else ():
            for node in ast.walk(each):
                for target, value in assignments(node):
                    is_own = isinstance(target, ast.Attribute) and last_name(target.value) == "self"
                    if last_name(target) == name and (is_own or node in each.body):
                        yield module, value

    def _family(self, holder: ast.ClassDef) -> list[tuple[Module, ast.ClassDef]]:
        """By their names, and two generations each way."""
        older, younger = _bases(holder), {holder.name}
        older |= {base for _, each in self._classes if each.name in older for base in _bases(each)}
        younger |= {each.name for _, each in self._classes if holder.name in _bases(each)}
        return [
            (module, each)
            for module, each in self._classes
            if each is holder or each.name in older or _bases(each) & younger
        ]


def _bases(made: ast.ClassDef) -> set[str]:
    return {
        last_name(each.value if isinstance(each, ast.Subscript) else each) for each in made.bases
    }
