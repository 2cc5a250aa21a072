from arena.schema.meta import malformed
from arena.schema.tree import Node, Nodes, accept, root_of

__all__ = ["Node", "Nodes", "accept", "malformed", "root_of"]
