"""Follows each report from the node that makes it to the gateway."""

import math
from collections import OrderedDict
from typing import Any

import numpy as np

from swarmtrack_emulator.loop import Loop
from swarmtrack_protocol.kinds import EVERYONE

from .spool import Spool

MAX_UNDER_WAY = 250_000  # far more than nodes and sink can hold, so the oldest beyond it is lost
MAX_RANKED_LATENCIES = 1_000_000  # of more, the percentiles are those of an even sample


class Deliveries:
    """Counts the reports made from time 0 to the run's end. Equal ones under way are one, as on air."""

    def __init__(self, loop: Loop, until_s: float) -> None:
        self.loop = loop
        self.until_s = until_s
        self.made_in_setup = 0
        self.latencies_s = Spool(1)
        self.under_way: OrderedDict[bytes, float] = OrderedDict()
        self._given_up = 0
        self.hop_sends = 0  # of reports, by their makers and by relays
        self.resent = 0  # those of them that were not the first try on their hop

    @property
    def made(self) -> int:
        return len(self.latencies_s) + len(self.under_way) + self._given_up

    def latency_s(self) -> dict[str, float] | None:
        if not self.latencies_s:
            return None
        stride = math.ceil(len(self.latencies_s) / MAX_RANKED_LATENCIES)
        sample_s = np.concatenate([rows[::stride, 0].copy() for rows in self.latencies_s.chunks()])
        median_s, p95_s = np.percentile(sample_s, (50, 95)).tolist()
        return {
            "median": median_s,
            "p95": p95_s,
            "max": max(float(rows.max()) for rows in self.latencies_s.chunks()),
        }

    def watch(self, node: Any) -> None:
        tree = getattr(node, "tree", None)
        if tree is None:
            return
        report = tree.report

        def noted(kind: int, payload: bytes, *more: Any) -> Any:
            if self.loop.now_s < 0:
                self.made_in_setup += 1
            elif self.loop.now_s <= self.until_s:
                self.under_way.setdefault(bytes(payload), self.loop.now_s)
                if len(self.under_way) > MAX_UNDER_WAY:
                    self.under_way.popitem(last=False)
                    self._given_up += 1
            return report(kind, payload, *more)

        tree.report = noted
        self._watch_hops(tree.link)

    def _watch_hops(self, link: Any) -> None:
        send = link.send
        latest: bytes | None = None

        def counted(kind: int, payload: bytes, reach: int, to: int = EVERYONE, check: int = 0) -> None:
            nonlocal latest
            if check:  # the mark of a report
                if self.loop.now_s >= 0:
                    self.hop_sends += 1
                    self.resent += payload is latest  # an equal report, made anew, is another object
                latest = payload
            send(kind, payload, reach, to, check)

        link.send = counted

    def arrived(self, payload: bytes) -> None:
        if (made_s := self.under_way.pop(payload, None)) is not None:
            self.latencies_s.append([self.loop.now_s - made_s])
