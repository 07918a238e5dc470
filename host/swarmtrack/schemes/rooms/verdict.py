"""The one room that is named for a tag.

A switch has a price, and is made once it would have paid: when the seconds that another room would have been
right, less those that the named one was, exceed it (Page's cumulative sum). So a clear move shows at once, a
narrow lead wins if it lasts, and a flicker never does. The price rises while nobody walks.
"""

import numpy as np

from ..central.mixture import Floats

LEAD = 0.05  # of probability; a smaller one gains nothing
LEAST_PRICE_S = 0.1  # a walker's
SETTLED_PRICE_S = 12.0  # what it rises by
SETTLING_S = 45.0  # and over how long: slowly at first, while a halt's evidence is still coming in


class Verdict:
    def __init__(self, rooms: Floats) -> None:
        """`rooms` has each one's probability, with that of the outside last."""
        self.room = int(rooms.argmax())
        self._gains_s = np.zeros(len(rooms))

    def weigh(self, rooms: Floats, duration_s: float, since_walk_s: float) -> None:
        self._gains_s = np.maximum(self._gains_s + (rooms - (rooms[self.room] + LEAD)) * duration_s, 0)
        best = int(self._gains_s.argmax())
        price_s = LEAST_PRICE_S + SETTLED_PRICE_S * min(since_walk_s / SETTLING_S, 1) ** 2
        if self._gains_s[best] > price_s:
            self.room = best
            self._gains_s[:] = 0
