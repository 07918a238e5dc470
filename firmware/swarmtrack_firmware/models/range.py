"""A sensor whose level is the distance itself, less a known bias."""

from ..sensor import RANGE, Sensor


class Model(Sensor):
    form = RANGE

    def distance(self, level: int) -> int:
        bias = self.values["bias"]  # type: int
        return max(0, min(level - bias, 2 * self.reach))

    def level(self, distance: int) -> int:
        bias = self.values["bias"]  # type: int
        return max(0, distance + bias)

    def sigma(self, distance: int) -> int:
        return self.level_sigma
