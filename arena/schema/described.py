"""Constraints that an SDK moved into a description, since its provider would refuse the keyword."""

import copy
import json
import re

from arena.model import Schema
from arena.schema.metaschema import malformed
from arena.schema.tree import Tree

# As in "Stars.\n\n{minimum: 1, maximum: 5}", or "Stars (minimum=1, maximum=5)".
_BOUND = re.compile(
    r"(?:^|[{(]|, )((?:exclusiveM|m)(?:in|ax)imum|multipleOf|m(?:in|ax)(?:Length|Items))"
    r"(?:: |=)(-?(?:0|[1-9]\d*)(?:\.\d+)?)(?=[,)}]|$)"
)
_PATTERN = re.compile(r"(?:\{|, )pattern: (.+?)(?:, [a-zA-Z]+: .*)?\}$")


def with_described_constraints(schema: Schema) -> Schema:
    """What the application will hold a reply to, as far as its request tells."""
    restored = copy.deepcopy(schema)
    for node in Tree(restored).nodes:
        description = node.schema.get("description")
        if not isinstance(description, str):
            continue
        for keyword, number in _BOUND.findall(description):
            node.schema.setdefault(keyword, json.loads(number))
        if pattern := _PATTERN.search(description):
            node.schema.setdefault("pattern", pattern[1])
    return schema if malformed(restored) else restored
