"""A weighted sum of Gaussians, and its reduction by merging (Salmond 1990).

Each Gaussian is a hypothesis of the state: x and y in metres, their speeds, and two errors of the sensors'
law, each in units of its own prior deviation. A hypothesis's cost is -ln(weight), in nats.
Places and directions are complex numbers. The first axis of every array runs over hypotheses.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.complex128]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

X, Y, VX, VY, POWER, GAIN = range(6)
STATES = 6
PLACE, VELOCITY, MOTION, LAW = slice(X, VX), slice(VX, POWER), slice(X, POWER), slice(POWER, STATES)

MAX_HYPOTHESES = 20  # as many as a node can hold
NEGLIGIBLE_NATS = 9.0  # behind the best: a ten-thousandth of its weight
TWIN_SIGMAS = 2.0  # two like Gaussians nearer than this have one peak
TWIN_SPREAD_RATIO = 2.0  # merging a wide hypothesis into a narrow one would blur it


def vectors(places: Places) -> Floats:
    """With a last axis for x and y."""
    return places[..., None].view(np.float64)


class Mixture(NamedTuple):
    cost: Floats
    mean: Floats
    covariance: Floats

    @classmethod
    def join(cls, *mixtures: Self) -> Self:
        if len(mixtures) == 1:
            return mixtures[0]
        return cls(*map(np.concatenate, zip(*mixtures, strict=True)))

    def take(self, which: Indices | Flags | slice) -> "Mixture":
        return Mixture(self.cost[which], self.mean[which], self.covariance[which])

    def dearer(self, nats: Floats | float) -> "Mixture":
        return Mixture(self.cost + nats, self.mean, self.covariance)

    @property
    def size(self) -> int:
        return len(self.cost)

    @property
    def total_cost(self) -> float:
        return -float(np.logaddexp.reduce(-self.cost))

    @property
    def place(self) -> Places:
        return self.mean.view(np.complex128)[:, 0]

    @property
    def velocity(self) -> Places:
        return self.mean.view(np.complex128)[:, 1]

    @property
    def spread_m2(self) -> Floats:
        return self.covariance[:, X, X] + self.covariance[:, Y, Y]

    def variance_along_m2(self, direction: Places) -> Floats:
        """Of the place. `direction` has a row of unit vectors for each hypothesis."""
        unit = vectors(direction)
        return np.asarray(np.vecdot(unit @ self.covariance[:, PLACE, PLACE], unit))

    def normalised(self) -> "Mixture":
        return self.dearer(-self.total_cost)

    def summary(self) -> "Mixture":
        """The one Gaussian with the mixture's weight, mean and covariance."""
        return self if self.size == 1 else self._merged(np.zeros(self.size, np.intp))

    def reduced(self) -> "Mixture":
        """At most MAX_HYPOTHESES, the best first. Only what is negligible is dropped; the rest is merged."""
        if self.size == 1:
            return self
        kept = self.take(self.cost < self.cost.min() + NEGLIGIBLE_NATS)._best_first()
        if kept.size == 1:
            return kept
        kept = kept._merged(kept._heaviest_twins())._best_first()
        if kept.size <= MAX_HYPOTHESES:
            return kept
        nearest = np.abs(kept.place[:, None] - kept.place[:MAX_HYPOTHESES]).argmin(axis=1)
        nearest[:MAX_HYPOTHESES] = range(MAX_HYPOTHESES)
        return kept._merged(nearest)._best_first()

    def _best_first(self) -> "Mixture":
        return self.take(self.cost.argsort(kind="stable"))

    def _heaviest_twins(self) -> Indices:
        """For each hypothesis, best first, the one that it is to merge into: itself, if it has no twin."""
        gap = self.mean[None, :, PLACE] - self.mean[:, None, PLACE]
        covers = np.vecdot(gap @ np.linalg.inv(self.covariance[:, PLACE, PLACE]), gap) < TWIN_SIGMAS**2
        for spread in (self.spread_m2, self.covariance[:, VX, VX] + self.covariance[:, VY, VY]):
            covers &= spread[:, None] < TWIN_SPREAD_RATIO**2 * spread
        heads: list[int] = []
        into = []
        for index, is_twin in enumerate((covers & covers.T).tolist()):
            into.append(next((head for head in heads if is_twin[head]), index))
            if into[index] == index:
                heads.append(index)
        return np.array(into)

    def _merged(self, group: Indices) -> "Mixture":
        """One Gaussian for each group, with the moments of its members."""
        least = self.cost.min()
        weight = (np.bincount(group).nonzero()[0][:, None] == group) * np.exp(least - self.cost)
        total = weight.sum(axis=1)
        share = weight / total[:, None]
        mean = share @ self.mean
        gap = self.mean - mean[:, None]
        within = (share @ self.covariance.reshape(self.size, -1)).reshape(-1, STATES, STATES)
        return Mixture(least - np.log(total), mean, within + (gap.mT * share[:, None]) @ gap)
