"""How strongly the nodes hear each other."""

import numpy as np

from swarmtrack_protocol.messages.rooms import decode_heard

from ...site.layout import Layout
from ..central.mixture import Floats, Indices

MEMORY_REPORTS = 12  # so that a node that is moved, or a door left shut, shows within an hour or two
# Between fits of the radio map. A node that is new brings the least, and each fit doubles it.
LEAST_WAIT_S, MOST_WAIT_S = 30.0, 1800.0

Learnt = list[list[float]]  # the sender's id, the hearer's, the mean in dBm, and its count of reports


class Links:
    def __init__(self, layout: Layout) -> None:
        self._ids = layout.ids.tolist()
        self._index = {node: index for index, node in enumerate(self._ids)}
        self._means: dict[tuple[int, int], tuple[float, int]] = {}  # by sender and hearer, as indices
        self._hearers: set[int] = set()
        self._has_news = False
        self._fitted_s, self._wait_s = -np.inf, LEAST_WAIT_S

    def on_report(self, payload: bytes) -> None:
        hearer, heard = decode_heard(payload)
        if hearer not in self._index:
            raise ValueError(f"a report from node {hearer}, which is not in the node list")
        if hearer not in self._hearers:
            self._hearers.add(hearer)
            self._wait_s = LEAST_WAIT_S
        for sender, dbm in heard:
            if sender in self._index and sender != hearer:
                link = self._index[sender], self._index[hearer]
                self._has_news = True
                mean_dbm, count = self._means.get(link, (0.0, 0))
                count = min(count + 1, MEMORY_REPORTS)
                self._means[link] = mean_dbm + (dbm - mean_dbm) / count, count

    def take_turn(self, now_s: float) -> bool:
        """Whether to fit the radio map to them now."""
        if not self._has_news or now_s - self._fitted_s < self._wait_s:
            return False
        self._has_news = False
        self._fitted_s, self._wait_s = now_s, min(2 * self._wait_s, MOST_WAIT_S)
        return True

    def columns(self) -> tuple[Indices, Indices, Floats]:
        """Senders, hearers and levels in dBm."""
        links = sorted(self._means)
        senders, hearers = np.array(links).T
        return senders, hearers, np.array([self._means[link][0] for link in links])

    def plain(self) -> Learnt:
        return [
            [self._ids[sender], self._ids[hearer], *mean] for (sender, hearer), mean in self._means.items()
        ]

    def recall(self, learnt: Learnt) -> None:
        """Take up what `plain` gave, as far as its nodes are still listed."""
        for sender, hearer, mean_dbm, count in learnt:
            if sender in self._index and hearer in self._index:
                self._means[self._index[sender], self._index[hearer]] = mean_dbm, int(count)
                self._has_news = True
