"""The source of a Zod schema for a JSON Schema, as a person would write it.

`z.fromJSONSchema` would be shorter, but it makes loose objects, pipes and unions with `z.null()`.
Frameworks treat those differently from `z.object` and `.nullable()`. A keyword that Zod has no
word for is left out, and the judge sees that loss as it does a Pydantic class's.
"""

import json
import re
from textwrap import indent

from arena.model import Json, Schema
from arena.schema.keywords import BY_TYPE
from arena.schema.tree import Node, root_of

_FORMATS = {
    "date-time": "z.iso.datetime({ offset: true })",
    "date": "z.iso.date()",
    "duration": "z.iso.duration()",
    "email": "z.email()",
    "hostname": "z.hostname()",
    "ipv4": "z.ipv4()",
    "ipv6": "z.ipv6()",
    "uri": "z.url()",
    "uuid": "z.uuid()",
}
_PLAIN_TYPES = {"boolean": "z.boolean()", "null": "z.null()"}
_METHODS = {  # by keyword
    **dict.fromkeys(("minimum", "minLength", "minItems"), "min"),
    **dict.fromkeys(("maximum", "maxLength", "maxItems"), "max"),
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multipleOf",
}
_ANNOTATIONS = ("title", "examples", "deprecated")
_LAZY = re.compile(r"z\.lazy\(\(\) => (\w+)\)")


def zod_source(schema: Schema, name: str) -> dict[str, str]:
    """The `source` of some declarations, and the `name` of the one that is the schema."""
    writer = _Writer()
    name = writer.declared(root_of(schema), name)
    return {"name": name, "source": "\n".join(writer.declarations)}


class _Writer:
    def __init__(self) -> None:
        self.declarations: list[str] = []
        self._names: dict[Node, str] = {}
        self._unfinished: set[Node] = set()

    def declared(self, node: Node, wanted: str) -> str:
        """Code that refers to the node's constant, which is declared on the first call."""
        if node in self._unfinished:
            return f"z.lazy(() => {self._names[node]})"
        if node not in self._names:
            # The ending keeps it apart from JavaScript's own names.
            name = re.sub(r"^\d+|\W", "", wanted, flags=re.ASCII) + "Schema"
            while name in self._names.values():
                name += "_"
            self._names[node] = name
            self._unfinished.add(node)
            self.declarations.append(f"const {name} = {self._code(node)};")
            self._unfinished.remove(node)
        return self._names[node]

    def _code(self, node: Node) -> str:
        first, *others = self._parts(node) or ["z.unknown()"]
        code = first + "".join(f".and({each})" for each in others)
        if notes := {key: node.schema[key] for key in _ANNOTATIONS if key in node.schema}:
            code += f".meta({_literal(notes)})"
        if "description" in node.schema:
            code += f".describe({_literal(node.schema['description'])})"
        return code

    def _parts(self, node: Node) -> list[str]:
        """The schemas that a value must all fit."""
        said = node.keywords
        if "const" in said or "enum" in said:
            return [_one_of_values([said["const"]] if "const" in said else said["enum"])]
        parts = [self._code(each) for each in node.each("allOf")]
        if node.target:
            parts.append(self.declared(node.target, str(node.target.key or "")))
        parts += [self._choice(node, keyword) for keyword in ("anyOf", "oneOf") if keyword in said]
        constrained = [kind for kind, words in BY_TYPE.items() if said.keys() & words]
        # Beside other parts, a bare `type` only repeats what they say.
        if constrained or (node.types and not parts):
            parts.insert(0, _union([self._typed(node, kind) for kind in node.types or constrained]))
        return parts

    def _choice(self, node: Node, keyword: str) -> str:
        branches = node.each(keyword)
        codes = [self._code(each) for each in branches]
        if keyword == "anyOf" or _are_disjoint(branches):
            return _union(codes)
        if tag := _discriminator(branches):
            return f"z.discriminatedUnion({_literal(tag)}, {_list(codes)})"
        return f"z.xor({_list(codes)})"

    def _typed(self, node: Node, kind: str) -> str:
        if kind == "object":
            return self._object(node)
        if kind == "array":
            return self._array(node)
        if kind == "string":
            code = _FORMATS.get(node.keywords.get("format", ""), "z.string()")
            code += _bounds(node, "string")
            if "pattern" in node.keywords:
                code += f".regex({_regexp(node.keywords['pattern'])})"
            return code
        if kind in ("integer", "number"):
            code = "z.number().int()" if kind == "integer" else "z.number()"
            return code + _bounds(node, "number")
        return _PLAIN_TYPES.get(kind, "z.unknown()")

    def _object(self, node: Node) -> str:
        others = node.keywords.get("additionalProperties")
        rest = self._code(node.at("additionalProperties")) if others else "z.unknown()"
        patterns = node.each("patternProperties")
        if "properties" not in node.keywords:
            if others is False and len(patterns) == 1:
                keys = f"z.string().regex({_regexp(str(patterns[0].key))})"
                return f"z.record({keys}, {self._code(patterns[0])})"
            if others is not False:
                return f"z.record(z.string(), {rest})"
        members = "".join(f"{self._member(each, node)},\n" for each in node.each("properties"))
        shape = f"{{\n{indent(members, '  ')}}}"
        if others is None or patterns:
            return f"z.object({shape})"
        if others is False:
            return f"z.strictObject({shape})"
        if rest == "z.unknown()":
            return f"z.looseObject({shape})"
        return f"z.object({shape}).catchall({rest})"

    def _member(self, node: Node, holder: Node) -> str:
        key, code = _key(str(node.key)), self._code(node)
        if node.key not in holder.required:
            has_default = "default" in node.schema
            code += (
                f".default({_literal(node.schema['default'])})" if has_default else ".optional()"
            )
        if _LAZY.search(code):  # Zod's docs write a recursive member as a getter
            direct = _LAZY.sub(r"\1", code)
            return f"get {key}() {{ return {direct}; }}"
        return f"{key}: {code}"

    def _array(self, node: Node) -> str:
        said = node.keywords
        is_old_tuple = isinstance(said.get("items"), list)
        first, later = ("items", "additionalItems") if is_old_tuple else ("prefixItems", "items")
        rest = self._code(node.at(later)) if later in said else "z.unknown()"
        if first not in said:
            return f"z.array({rest}){_bounds(node, 'array')}"
        items = [
            self._code(each) + ("" if index < said.get("minItems", 0) else ".optional()")
            for index, each in enumerate(node.each(first))
        ]
        is_closed = said.get(later) is False or said.get("maxItems") == len(items)
        return f"z.tuple({_list(items)})" if is_closed else f"z.tuple({_list(items)}, {rest})"


def _one_of_values(values: list[Json]) -> str:
    texts = [each for each in values if isinstance(each, str)]
    codes = [f"z.enum({_literal(texts)})"] if len(texts) > 1 else []
    for value in values:
        if value is None:
            codes.append("z.null()")
        elif isinstance(value, dict | list):  # `z.literal` compares those by identity
            return "z.unknown()"
        elif len(texts) < 2 or not isinstance(value, str):
            codes.append(f"z.literal({_literal(value)})")
    return _union(codes)


def _union(codes: list[str]) -> str:
    others = [each for each in codes if each != "z.null()"]
    if others and len(others) < len(codes):
        return f"{_union(others)}.nullable()"
    if len(codes) > 1:
        return f"z.union({_list(codes)})"
    return codes[0] if codes else "z.never()"


def _are_disjoint(branches: list[Node]) -> bool:
    """Whether each branch is a constant, or each has types of its own."""
    nodes = [each.target or each for each in branches]
    if all("const" in each.keywords for each in nodes):
        return True
    kinds = [kind.replace("integer", "number") for each in nodes for kind in each.types]
    return all(each.types for each in nodes) and len(set(kinds)) == len(kinds)


def _discriminator(branches: list[Node]) -> str | None:
    """The required member that has a different constant in each branch."""
    nodes = [each.target or each for each in branches]
    for name in nodes[0].required:
        members = [each.properties.get(name) for each in nodes if name in each.required]
        tags = {
            str(each["const"]) for each in members if isinstance(each, dict) and "const" in each
        }
        if len(tags) == len(nodes):
            return name
    return None


def _bounds(node: Node, kind: str) -> str:
    stated = [word for word in BY_TYPE[kind] if word in _METHODS and word in node.keywords]
    return "".join(f".{_METHODS[word]}({_literal(node.keywords[word])})" for word in stated)


def _regexp(pattern: str) -> str:
    flags = ', "u"' if "\\p{" in pattern else ""
    return f"new RegExp({_literal(pattern)}{flags})"


def _key(name: str) -> str:
    if name == "__proto__":  # written plainly, it would set the object's prototype
        return '["__proto__"]'
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else _literal(name)


def _list(codes: list[str]) -> str:
    return f"[{', '.join(codes)}]"


def _literal(value: Json) -> str:
    return json.dumps(value)
