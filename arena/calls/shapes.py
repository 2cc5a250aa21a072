"""Lines a declared schema up with the one that was sent, which may wrap it or add to it."""

import json
from contextlib import suppress

from arena.model import Schema, Slot
from arena.schema.envelope import unwrapped
from arena.schema.metaschema import malformed
from arena.schema.tree import root_of
from arena.schema.values.shapes import shapes
from arena.scoring.validation import UncheckableError
from arena.traffic.tools import bare, lifted_parameter, only_property


def is_alike(declared: Schema | None, sent: Schema) -> bool:
    """Whether an output that was sent can be this one, by the names of their members."""
    if declared is None:
        return False
    own = _members(declared)
    return bool(_wrapping_key(declared, sent)) or (bool(own) and own == _members(sent))


def aligned(declared: Schema | None, sent: Schema, slot: Slot) -> tuple[Schema | None, str | None]:
    """The schema to compare with the sent one, or None if unlike, and the key it is under."""
    if declared is None or declared == sent or malformed(declared):
        return None, None
    if slot == "output" and (key := _wrapping_key(declared, sent)):
        return declared, key
    if slot == "tool" and not malformed(sent):
        declared = unwrapped(declared, lifted_parameter(sent, declared))
    own, theirs = _members(declared), _members(sent)
    if declared.keys() & {"anyOf", "oneOf"} and "properties" in sent:
        return None, None  # one member of a union
    if own == theirs:
        return declared, None
    if own & theirs and "properties" in declared and "properties" in sent:
        return _with_the_members_of(sent, declared, slot), None
    return None, None


def _wrapping_key(declared: Schema, sent: Schema) -> str | None:
    key = only_property(sent) if not malformed(sent) else None
    if key is None or bare(key) in (own := _members(declared)):
        return None
    inner = unwrapped(sent, key)
    has_its_type = own or _is_a_list(inner) == _is_a_list(declared)
    return key if _members(inner) == own and has_its_type else None


def _with_the_members_of(sent: Schema, declared: Schema, slot: Slot) -> Schema | None:
    """The declared schema with the sent members, since a framework may add or fill in one."""
    own, theirs = _members(declared), _members(sent)
    added = {name: each for name, each in sent["properties"].items() if bare(name) not in own}
    if '"$ref"' in json.dumps(added):
        return None
    kept = {
        n: each
        for n, each in declared["properties"].items()
        if slot == "output" or bare(n) in theirs
    }
    required = [name for name in declared.get("required", ()) if name in kept]
    required += [name for name in sent.get("required", ()) if name in added]
    return declared | {"properties": added | kept, "required": required}


def _members(schema: Schema) -> set[str]:
    if malformed(schema):
        named = schema.get("properties")
        return set(map(bare, named)) if isinstance(named, dict) else set()
    with suppress(UncheckableError):
        return {bare(name) for shape in shapes((root_of(schema),)) for name in shape.names}
    return set()


def _is_a_list(schema: Schema) -> bool:
    return schema.get("type") == "array"
