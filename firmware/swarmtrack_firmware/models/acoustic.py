"""Acoustic energy, which falls with the square of distance (CSIFP, eq. 6). The level at the reach is 4096."""

from ..intmath import isqrt, muldiv
from ..sensor import RANGE, Sensor


class Model(Sensor):
    form = RANGE
    sigma_growth = (
        3  # `sigma` between the distances read and predicted makes the misfit in energy nearly exact
    )

    def distance(self, level: int) -> int:
        level = max(level, 1024)
        scaled_reach = self.reach << 6
        while level < (1 << 26):
            level <<= 2
            scaled_reach <<= 1
        return scaled_reach // isqrt(level)

    def level(self, distance: int) -> int:
        ratio = (self.reach << 14) // max(distance, self.reach >> 8)
        return muldiv(ratio, ratio, 65536)

    def sigma(self, distance: int) -> int:
        # The slope of distance against level grows with the cube of distance.
        share = (distance << 12) // self.reach
        cube = (((distance * share) >> 12) * share) >> 4
        return 1 + muldiv(cube, self.level_sigma, 1 << 21)
