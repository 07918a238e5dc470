"""A weighted sum of Gaussians, kept small by merging (Salmond 1990)."""

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import hypot
from .hypothesis import COST, ROW, X, Y, copy, merge, new_hypothesis, ratio, scaled, spread, word

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from .vague import Area

# As in `hypothesis`, for the kernels.
_X = const(0)
_Y = const(1)
_VX = const(3)
_XX = const(5)
_YX = const(6)
_YY = const(7)

NEGLIGIBLE = const(3324)  # 9 nats behind the best: a ten-thousandth of its weight
_NO_COST = const(1 << 24)
_TWIN_SIGMAS = const(32768)  # two like Gaussians nearer than two deviations have one peak
# Costs lose an eighth in each period, lest errors that last and linearisation add up to false certainty.
_FADING_BITS = const(3)
_KEPT_AREA_BITS = const(5)  # a 32nd of the area's cost is kept, which fading lets add up to a quarter of it


@micropython.viper
def _covers(one: ptr32, other: ptr32) -> int:
    """1 if the other's position is within two deviations of this one, which is not twice as vague."""
    u = int(ratio(int(word(other, _X)) - int(word(one, _X)), int(word(one, _XX)) | 1))
    if u > _TWIN_SIGMAS or u < -_TWIN_SIGMAS:
        return 0
    rest = int(word(other, _Y)) - int(word(one, _Y)) - int(scaled(one, _YX, u))
    if int(hypot(u, ratio(rest, int(word(one, _YY)) | 1))) > _TWIN_SIGMAS:
        return 0
    for row in range(_X, _VX + 1, _VX):
        if int(spread(one, row)) > 2 * int(spread(other, row)):
            return 0
    return 1


class Mixture:
    """The first `count` of `hypotheses` are in use, and the next is the newcomer, to fill before `keep`."""

    def __init__(self, area: "Area | None") -> None:
        self._area = area
        self.hypotheses = []  # type: list[array[int]]
        self.summary = new_hypothesis()  # once settled, the one Gaussian with their mean and covariance

    def make_room(self, capacity: int) -> None:
        """Start anew, to hold so many."""
        hypotheses = self.hypotheses
        del hypotheses[capacity + 1 :]
        while len(hypotheses) <= capacity:
            hypotheses.append(new_hypothesis())
        self.count = 0
        self.least_cost = _NO_COST

    def keep(self) -> None:
        """Merge the newcomer into a twin, or add it. If there is no room, the lightest joins its nearest."""
        hypotheses = self.hypotheses
        count = self.count
        new = hypotheses[count]
        area = self._area
        if area:
            new[COST] += area.cost(new) >> _KEPT_AREA_BITS
        if new[COST] > self.least_cost + NEGLIGIBLE:
            return
        self.least_cost = min(self.least_cost, new[COST])
        for index in range(count):
            old = hypotheses[index]
            if _covers(old, new) and _covers(new, old):
                merge(old, new)
                return
        if count + 1 < len(hypotheses):
            self.count += 1
            return
        most = -_NO_COST
        for index in range(count + 1):
            cost = hypotheses[index][COST] + (area.cost(hypotheses[index]) if area else 0)
            if cost > most:
                lightest = index
                most = cost
        light = hypotheses[lightest]
        hypotheses[lightest] = new
        hypotheses[count] = light
        least = -1
        for index in range(count):
            old = hypotheses[index]
            apart = hypot(old[X] - light[X], old[Y] - light[Y])
            if least < 0 or apart < least:
                nearest = old
                least = apart
        merge(nearest, light)

    def settle(self) -> int:
        """Put the best first, let the rest fade towards it, and make the weights add up to 1.

        Returns the cost that this took out of them.
        """
        hypotheses = self.hypotheses
        for index in range(1, self.count):
            if hypotheses[index][COST] < hypotheses[0][COST]:
                hypotheses[0], hypotheses[index] = hypotheses[index], hypotheses[0]
        copy(self.summary, 0, hypotheses[0], 0)
        for index in range(self.count - 1, 0, -1):
            hypothesis = hypotheses[index]
            behind = hypothesis[COST] - hypotheses[0][COST]
            if behind > NEGLIGIBLE:
                self.count -= 1
                hypotheses[index], hypotheses[self.count] = hypotheses[self.count], hypothesis
            else:
                hypothesis[COST] -= behind >> _FADING_BITS
                merge(self.summary, hypothesis)
        total = self.summary[COST]
        self.summary[COST] = 0
        for index in range(self.count):
            hypotheses[index][COST] -= total
        return total

    def belief(self) -> "array[int]":
        """A settled mixture as a track keeps it: a row for the summary, then one for each of several."""
        belief = self.summary[:ROW]
        for hypothesis in self.hypotheses[: self.count] if self.count > 1 else ():
            belief = belief + hypothesis[:ROW]
        return belief
