"""The members of a Python script's `task` that need definitions: its classes and its tools."""

import ast
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from arena.load.text import read_text
from arena.model import Json
from arena.repro import generated
from arena.repro.excerpt import Excerpt
from arena.repro.literals import python_literal
from arena.repro.names import meanings, names_bound
from arena.repro.namespace import Namespace
from arena.worker.classes import DescriptionStyle

_STYLES: dict[str, DescriptionStyle] = {
    "function": "field",
    "documented_function": "docstring",
    "annotated_function": "string",
}
MEMBERS = ("schema", "output_class", "output_type", "run", "input_class", "decorated", *_STYLES)


class TaskWriter:
    """Writes, as code, those of `MEMBERS` that are `used`, and adds what they need to a script."""

    def __init__(self, namespace: Namespace, used: Collection[str]) -> None:
        self._namespace, self._used = namespace, used
        self._generated: dict[str, str] = {}  # the module's name for each generated source

    def answer(self, message: Json) -> dict[str, str]:
        members, spec = {}, message["class"]
        if "schema" in self._used:
            members["schema"] = python_literal(message["schema"])
        if spec and "output_class" in self._used:
            members["output_class"] = self._class(spec)
        if spec and "output_type" in self._used:
            bare = generated.bare_type(spec) if "source" in spec else None
            members["output_type"] = self._class(spec, bare)
        return members

    def tool(self, tool: Json) -> dict[str, str]:
        members = {
            "schema": python_literal(tool["schema"]),
            "run": _recorder(tool),
            "decorated": "None",
        }
        if tool["class"]:
            forms = [form for form in ("input_class", "decorated", *_STYLES) if form in self._used]
            members |= {form: self._form(tool, form) for form in forms}
        named = {key: repr(tool[key]) for key in ("name", "description")}
        return named | {key: code for key, code in members.items() if key in self._used}

    def _form(self, tool: Json, form: str) -> str:
        spec = tool["class"]
        if "file" in spec and not isinstance(_definition(spec), ast.ClassDef):
            return self._users_tool(tool, form)
        if form not in _STYLES:
            return self._class(spec) if form == "input_class" else "None"
        if "source" in spec and (function := generated.function(tool, _STYLES[form])):
            return self._from_generated(spec, function.name, _recording(function, tool))
        named = f"{tool['name']!r}, {tool['description']!r}"
        arguments = f"{self._class(spec)}, {named}, {_recorder(tool)}, {_STYLES[form]!r}"
        return f"{self._from_worker('classes', 'as_function')}({arguments})"

    def _users_tool(self, tool: Json, form: str) -> str:
        """The user's function, with its body replaced, or the worker's own code to adapt it."""
        spec, source = tool["class"], read_text(Path(tool["class"]["file"]))
        function, is_ready = _definition(spec), False
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            lines = source.split("\n")
            first = min(part.lineno for part in (function, *function.decorator_list))
            lines[first - 1 : function.end_lineno] = [_recording(function, tool)]
            source = "\n".join(lines)
            is_ready = form != "input_class" and _needs_no_adapting(function, source, tool)
            if is_ready and form == "decorated" and not function.decorator_list:
                return "None"
        made = self._from_project(spec, source)
        if is_ready:
            return made
        names = f"API_NAMES = {python_literal(spec['api_names'])}"
        api = self._from_generated({"source": names}, "API_NAMES")
        adapted = f"{self._from_worker('user_tools', 'tool_of')}({made}, {api})"
        arguments = f"{tool['imports']!r}, {_recorder(tool)}"
        decorated, plain = f"{adapted}.decorated({arguments})", f"{adapted}.plain({arguments})"
        forms = {"input_class": f"{adapted}.arguments", "decorated": decorated}
        return forms.get(form, f"{decorated} or {plain}")

    def _class(self, spec: Json, bare_type: str | None = None) -> str:
        if "file" in spec:
            return self._from_project(spec, read_text(Path(spec["file"])))
        if bare_type:
            return self._from_generated(spec, "OutputType", f"OutputType = {bare_type}")
        return self._from_generated(spec, spec["name"])

    def _from_generated(self, spec: Json, name: str, added: str = "") -> str:
        bound = names_bound(spec["source"])
        imports = [line for line in generated.IMPORTS.split("\n") if not names_bound(line) & bound]
        source = "\n".join([*imports, spec["source"], added])
        module = self._generated.setdefault(source, f"generated_{len(self._generated) + 1}")
        return self._namespace.add(Excerpt(module, [name], sources={module: source}), name)

    def _from_project(self, spec: Json, source: str) -> str:
        file, name = Path(spec["file"]).resolve(), spec["name"]
        if not name.isidentifier():  # a type's expression, such as `list[Item]`
            source, name = f"{source}\nOutputType = {name}", "OutputType"
        root = file.parent.parent if "\nfrom ." in f"\n{source}" else file.parent
        while (root / "__init__.py").is_file():
            root = root.parent
        parts = file.relative_to(root).with_suffix("").parts
        module = ".".join(part.replace(".", "_") for part in parts).removesuffix(".__init__")
        excerpt = Excerpt(module, [name], [root, Path(), Path("src")], {module: source})
        return self._namespace.add(excerpt, name)

    def _from_worker(self, module: str, name: str) -> str:
        return self._namespace.add(Excerpt(f"arena.worker.{module}", [name]), name)


def _definition(spec: Json) -> ast.stmt | None:
    statements = reversed(ast.parse(read_text(Path(spec["file"]))).body)
    return next((each for each in statements if getattr(each, "name", None) == spec["name"]), None)


def _needs_no_adapting(
    function: ast.FunctionDef | ast.AsyncFunctionDef, source: str, tool: Json
) -> bool:
    """Whether the worker hands the function over as it stands, with its decorator if it has one."""
    if isinstance(function, ast.AsyncFunctionDef) or len(function.decorator_list) > 1:
        return False
    if not function.decorator_list:
        supplied = tool["class"]["api_names"]["supplied_types"]
        return not any(word in ast.unparse(function.args) for word in supplied)
    first, dot, rest = ast.unparse(function.decorator_list[0]).partition("(")[0].partition(".")
    decorator = meanings(source).get(first, "") + dot + rest
    return any(fnmatchcase(decorator, f"{glob}.*") for glob in tool["imports"])


def _recording(function: ast.FunctionDef | ast.AsyncFunctionDef, tool: Json) -> str:
    """The function's code, with a body that only prints its arguments."""
    body = f"print({tool['name'] + ' ran with:'!r}, locals())\nreturn {tool['result']!r}"
    docstring = function.body[:1] if ast.get_docstring(function) is not None else []
    function.body = [*docstring, *ast.parse(body).body]
    return ast.unparse(function)


def _recorder(tool: Json) -> str:
    return f"tool_body({tool['name']!r}, {tool['result']!r})"
