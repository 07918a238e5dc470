"""The separate random streams that one seed feeds. The layout has stream 0."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    TARGETS = 1
    SENSORS = 2
    CLUTTER = 3
    SENSOR_FAULTS = 4
    CRASHES = 5
    BIASES = 6
    SLOW_ERRORS = 7
    LOCAL_ERRORS = 8
    TAG_POWERS = 9
    WALL_LOSSES = 10
    PAIR_FADES = 11
    MADE_UP_PLACES = 12

    def random(self, seed: int, *part: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value, *part])
