"""Counts a run as its paper does: the bits of the messages that it names, and eqs. 12-13 or 23-24.

Each is sent once, over the true distance, and only its addressee pays to receive it. A report goes to the
sink in one hop. A broadcast is heard by all within its reach.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmtrack_protocol.kinds import EVERYONE, SINK

from ...radios.first_order import first_order_receive_j, first_order_send_j
from ...site import Layout

# Elections and clustering have no sizes in the CTCI paper. CSIFP's Table 3 lists all that its schemes send.
NAMED_KINDS = frozenset(
    {"answer", "fix", "range", "ranges"}
    | {"head-info", "handover", "data", "data-degrade", "target", "target-degrade"}
)


class Entry(NamedTuple):
    time_s: float
    kind: str
    sender: int
    to: int
    payload: bytes
    reach_m: float


class Ledger:
    def __init__(self, kind_names: list[str], unit_m: float, now_s: Callable[[], float]) -> None:
        self._kind_names = kind_names
        self._unit_m = unit_m
        self._now_s = now_s
        self.entries: list[Entry] = []

    def watch(self, node: Any) -> None:
        """Note what a node's scheme sends. Hops of the tree, which have a route check, are not its own."""
        send, report = node.link.send, node.tree.report

        def noted_send(kind: int, payload: bytes, reach: int, to: int = EVERYONE, *check: int) -> None:
            if not any(check):
                self._note(kind, node.id, to, payload, min(reach, node.settings.range))
            send(kind, payload, reach, to, *check)

        def noted_report(kind: int, payload: bytes, *more: Any) -> None:
            self._note(kind, node.id, SINK, payload, 0)
            report(kind, payload, *more)

        node.link.send, node.tree.report = noted_send, noted_report

    def _note(self, kind: int, sender: int, to: int, payload: bytes, reach: int) -> None:
        name, now_s = self._kind_names[kind], self._now_s()
        if name in NAMED_KINDS and now_s >= 0:
            self.entries.append(Entry(now_s, name, sender, to, bytes(payload), reach * self._unit_m))

    def energies_j(self, layout: Layout) -> NDArray[np.float64]:
        """Of each entry. The sink has mains power."""
        place_m = dict(zip(layout.ids.tolist(), layout.xy_m, strict=True))
        energies_j = np.zeros(len(self.entries))
        for index, entry in enumerate(self.entries):
            if entry.to == EVERYONE:
                distance_m = entry.reach_m
                receivers = np.sum(np.hypot(*(layout.xy_m[1:] - place_m[entry.sender]).T) <= distance_m) - 1
            else:
                distance_m = np.hypot(*(place_m[entry.to] - place_m[entry.sender]))
                receivers = entry.to != SINK
            size_bytes = len(entry.payload)
            energies_j[index] = first_order_send_j(size_bytes, distance_m)
            energies_j[index] += receivers * first_order_receive_j(size_bytes)
        return energies_j
