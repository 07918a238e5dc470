"""Learns from a track's residuals how large its sensors' errors are, and how much of them lasts.

A Kalman filter averages errors as if each were new. Real ones last, so its ellipse comes out too narrow.
"""

import math

from .mixture import Floats, Indices

MEMORY_READINGS = 64  # enough to know a correlation to about 0.1
MEMORY_PERIODS = 16  # a node's last residual is kept so long
FIRST_REPEAT = 0.25  # until it is learnt, errors are taken to last a little
CHANCE_CORRELATION = 0.14  # fresh errors show up to so much
CHANCE_NOISE = 0.375  # and their mean square strays so far from 1
WIDENING = (
    6.0  # of the variance, for each unit of lasting error to one of fresh; from recordings of real sensors
)
MAX_WIDENING = 4.5  # beyond it those recordings' ellipses are needlessly wide
MOST_CORRELATION = 0.9


class LastingErrors:
    """Both figures are running means of residuals, in units of the sensor's stated variance."""

    def __init__(self) -> None:
        self.noise = 1.0  # of the square
        self.repeat = FIRST_REPEAT  # of the product of a node's successive ones
        self._last: dict[int, tuple[int, float]] = {}  # by node: the period and the residual
        self._period = 0

    @property
    def noise_factor(self) -> float:
        """On the stated variances, where the part of the errors that is fresh is clearly larger."""
        return max(1.0, self.noise - max(0.0, self.repeat) - CHANCE_NOISE)

    @property
    def widening(self) -> float:
        """On the variance of the reported place."""
        correlation = max(0.0, self.repeat / self.noise - CHANCE_CORRELATION / max(1.0, self.noise))
        lasting = min(correlation, MOST_CORRELATION)
        return min(1 + WIDENING * lasting / (1 - lasting), MAX_WIDENING)

    def learn(self, nodes: Indices, residuals: Floats) -> None:
        """From a period's readings, as the best hypothesis fitted them."""
        self._period += 1
        for node, residual in zip(nodes.tolist(), residuals.tolist(), strict=True):
            if math.isnan(residual):
                continue
            self.noise += (residual**2 - self.noise) / MEMORY_READINGS
            period, last = self._last.get(node, (-MEMORY_PERIODS, 0.0))
            if self._period - period < MEMORY_PERIODS:
                self.repeat += (residual * last - self.repeat) / MEMORY_READINGS
            self._last[node] = self._period, residual
