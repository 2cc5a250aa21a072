"""A place in a schema or a value, as its author would name it: `lines[].price`, `taxes.*`."""

from contextlib import suppress
from functools import lru_cache

from arena.model import Json, Schema
from arena.schema.tree import Node, Nodes, root_of
from arena.schema.values.causes import closest_shape
from arena.scoring.subschemas import JsonPath
from arena.scoring.validation import UncheckableError

ITEMS, ANY_KEY = "[]", "*"


def member(field: str, name: str) -> str:
    return f"{field}.{name}" if field else name


def named(subject: str, field: str) -> str:
    """The field under its subject's name, such as `Invoice.lines[].price`."""
    return subject + field if not field or field.startswith(ITEMS) else f"{subject}.{field}"


def field_at(schema: Schema, pointer: str) -> str:
    """The name of the field at a pointer, or above it. A shared definition takes its first use."""
    return field_under(root_of(schema), pointer)


def field_under(root: Node, pointer: str) -> str:
    """The name of the field at a pointer, from a root that many lookups share."""
    known = _fields(root)
    while pointer not in known:
        pointer = pointer.rpartition("/")[0]
    return known[pointer]


def field_in(schema: Schema, value: Json, path: JsonPath) -> str:
    """The name of the field at a path into a value. A map's keys are left unnamed."""
    field = ""
    nodes: Nodes = (root_of(schema),)
    for key in path:
        shape = closest_shape(nodes, value)
        if isinstance(key, int):
            field, nodes = field + ITEMS, shape.item(key)
        else:
            field, nodes = member(field, key if key in shape.names else ANY_KEY), shape.member(key)
        value = value[key]
    return field


def path_in(value: Json, pointer: str) -> JsonPath:
    path: list[str | int] = []
    for part in pointer.split("/")[1:]:
        key = int(part) if isinstance(value, list) else part.replace("~1", "/").replace("~0", "~")
        path.append(key)
        value = value[key]
    return tuple(path)


def member_pointers(schema: Schema) -> list[str]:
    """The pointers of the root, and of each named member at any depth."""
    pointers = _fields(root_of(schema))
    return ["", *(each for each in pointers if each.rpartition("/")[0].endswith("/properties"))]


def pointers_along(schema: Schema, field: str) -> list[str]:
    """The pointers of the subschemas on the way to a field, from the root on."""
    return list(dict.fromkeys(node.pointer for node, _ in _along(schema, field)))


def members_at(schema: Schema, field: str) -> list[Node]:
    """The subschemas that declare this field as a property: several, under a union."""
    return [n for n, name in _along(schema, field) if name == field and n.keyword == "properties"]


def optional_members(schema: Schema, field: str) -> list[str]:
    """The fields directly under this one that need not be sent."""
    holders = [node for node, name in _along(schema, field) if name == field]
    return [member(field, n) for h in holders for n in h.properties if n not in h.required]


def _along(schema: Schema, field: str) -> list[tuple[Node, str]]:
    found: dict[tuple[Node, str], None] = {}
    queue = [(root_of(schema), "")]
    for node, name in queue:  # grows, shallow places first
        if is_within(field, name) and (node, name) not in found:
            found[node, name] = None
            with suppress(UncheckableError, AttributeError, TypeError):
                queue += _below(node, name)
    return list(found)


def is_within(field: str, outer: str) -> bool:
    return not outer or field == outer or field.startswith((f"{outer}.", outer + ITEMS))


@lru_cache(maxsize=256)
def _fields(root: Node) -> dict[str, str]:
    found: dict[str, str] = {}
    queue = [(root, "")]
    for node, field in queue:  # grows, shallow places first
        if node.pointer not in found:
            found[node.pointer] = field
            with suppress(UncheckableError, AttributeError, TypeError):  # it may be malformed
                queue += _below(node, field)
    return found


def _below(node: Node, field: str) -> list[tuple[Node, str]]:
    keywords = node.keywords
    below = [(node.at("properties", n), member(field, n)) for n in keywords.get("properties", ())]
    by_keyword = {
        **dict.fromkeys(("anyOf", "oneOf", "allOf", "if", "then", "else"), field),
        **dict.fromkeys(("items", "prefixItems", "contains"), field + ITEMS),
        "additionalProperties": member(field, ANY_KEY),
    }
    for keyword, name in by_keyword.items():
        if isinstance(keywords.get(keyword), list):
            below += [(child, name) for child in node.each(keyword)]
        elif isinstance(keywords.get(keyword), dict):
            below.append((node.at(keyword), name))
    below += [(child, member(field, ANY_KEY)) for child in node.each("patternProperties")]
    return [*below, (node.target, field)] if node.target else below
