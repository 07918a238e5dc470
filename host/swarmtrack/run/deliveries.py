"""Follows each report from the node that makes it to the gateway."""

from array import array
from typing import Any

from swarmtrack_emulator.loop import Loop


class Deliveries:
    """Counts the reports made from time 0 to the run's end. Equal ones under way are one, as on air."""

    def __init__(self, loop: Loop, until_s: float) -> None:
        self.loop = loop
        self.until_s = until_s
        self.made_in_setup = 0
        self.latencies_s = array("d")
        self.under_way: dict[bytes, float] = {}

    def watch(self, node: Any) -> None:
        tree = getattr(node, "tree", None)
        if tree is None or not hasattr(tree, "report"):
            return
        report = tree.report

        def noted(kind: int, payload: bytes, *more: Any) -> Any:
            if self.loop.now_s < 0:
                self.made_in_setup += 1
            elif self.loop.now_s <= self.until_s:
                self.under_way.setdefault(bytes(payload), self.loop.now_s)
            return report(kind, payload, *more)

        tree.report = noted

    def arrived(self, payload: bytes) -> None:
        if (made_s := self.under_way.pop(payload, None)) is not None:
            self.latencies_s.append(self.loop.now_s - made_s)
