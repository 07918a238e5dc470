"""The RC oscillator by which a sleeping ESP32 keeps time. docs/emulator.md gives the figures' sources.

It is calibrated against the crystal before each sleep, but the chip then cools. So it errs by a share that
differs from board to board, swings with the day's temperature, and wanders from hour to hour.
"""

import math
from random import Random

DAY_S = 86_400
# As shares of the most that the steady error may be.
DAILY_SWING = 0.3
WANDER = 0.1  # its deviation
WANDER_S = 7200  # the time in which it is forgotten
DEEP_SLEEP_FACTOR = 3  # the chip cools further


class Oscillator:
    def __init__(self, most_ppm: float, random: Random) -> None:
        self._most = most_ppm * 1e-6
        self._random = random
        self._steady = random.uniform(-1, 1)
        self._swing = random.uniform(-1, 1) * DAILY_SWING
        self._day_phase = random.uniform(0, math.tau)
        self._wander = 0.0
        self._time_s = -math.inf

    def error(self, time_s: float) -> float:
        """The share by which it runs fast in light sleep. Times come in order."""
        kept = math.exp((self._time_s - time_s) / WANDER_S)
        self._wander = kept * self._wander + self._random.gauss(0, WANDER * math.sqrt(1 - kept * kept))
        self._time_s = time_s
        daily = self._swing * math.sin(math.tau * time_s / DAY_S + self._day_phase)
        return self._most * (self._steady + daily + self._wander)
