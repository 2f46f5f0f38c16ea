"""Now `freezeproof._backend.node`."""

from typing import Any

from freezeproof._backend import node
from freezeproof_faults._moved.renaming import add_old_names

Cast = node.ProcessSpec
add_old_names(node.Node, cast="spec", doors="listeners", all_doors="all_listeners", database_door="database_listener")


class Node(node.Node):
    def __init__(self, name: str, cast: Cast, stores: Any, site: Any, link: Any, traps: Any, port: Any = None) -> None:
        super().__init__(name, cast, stores, site, link, traps, port)
