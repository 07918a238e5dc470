"""Finds a node by what a user calls it."""

from ..errors import InputError
from ..site import Layout


def node_index(layout: Layout, node: int | str, where: str) -> int:
    """The node's place in the layout. `where` names the key or option that gave it."""
    index = layout.find(str(node))
    if index is None:
        raise InputError(f"{where}: the site has no node {node!r}")
    return index
