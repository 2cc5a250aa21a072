from arena.model import Schema
from arena.schema.tree import Node, reference_of
from arena.schema.tree import Tree as Outline
from arena.scoring.subschemas import DEFINITIONS

__all__ = ["DEFINITIONS", "Outline", "reference_of", "walk"]


def walk(schema: Schema) -> list[Node]:
    return Outline(schema).nodes
