"""What the nodes have lately heard of one tag: mean levels, how noisy they are, and who hears it at all."""

from typing import NamedTuple

# Of the deviation that the site states for a level.
FRESH_SHARE = 0.65  # what is new in each reading, until that is learnt
LASTING_SHARE = 0.75  # what lasts
LASTING_DB = (3.0, 5.0)  # whatever the site states: bodies and furniture shade about so much in any home
LEAST_FRESH_DB = 2.0  # a steadier level has been smoothed on its way
NOISE_READINGS = 200  # over which the fresh noise is learnt
FIRST_NOISE_READINGS = 20  # what the stated noise counts for
OUTLIER_VARIANCES = 9.0  # the most that one difference adds to it
SUCCESSIVE_S = 3.0  # levels further apart differ by more than fresh noise, unless the tag is no faster
SMOOTHING = 0.2  # of each node's level, and of the interval between calls
LOUDER_DB = 4.0  # by which another node must hear the tag better to count as the loudest
SILENT_TURNS = 8  # a node that misses the tag so many times on end, as others hear it, does not hear it


class Mean(NamedTuple):
    node: int
    level: float
    variance: float


class _Last(NamedTuple):
    level: float
    readings: int
    smoothed: float
    turn: int
    time_s: float


class Hearing:
    def __init__(self, stated_sigma_db: float, levels: list[tuple[int, float]], now_s: float) -> None:
        """It begins with a period's levels, each with its node."""
        self.lasting_db = min(max(LASTING_SHARE * stated_sigma_db, LASTING_DB[0]), LASTING_DB[1])
        self.loudest = max(levels, key=lambda each: each[1])[0]
        self.heard_s = now_s
        self.interval_s = 0.0  # usual, between periods in which it is heard
        self._fresh_db2 = (FRESH_SHARE * stated_sigma_db) ** 2
        self._noise_readings = FIRST_NOISE_READINGS
        self._news: dict[int, list[float]] = {}
        self._last: dict[int, _Last] = {}
        self._turn = 0
        self.add(levels, now_s)

    @property
    def has_news(self) -> bool:
        return bool(self._news)

    def add(self, levels: list[tuple[int, float]], now_s: float) -> None:
        # One long absence must not pass for the tag's habit.
        gap_s = min(now_s - self.heard_s, 2 * self.interval_s + SUCCESSIVE_S)
        self.interval_s += SMOOTHING * (gap_s - self.interval_s)
        self.heard_s = now_s
        for node, level in levels:
            self._news.setdefault(node, []).append(level)

    def take(self) -> list[Mean]:
        """Each node's level since the last call."""
        self._turn += 1
        fresh_db2, means = max(self._fresh_db2, LEAST_FRESH_DB**2), []
        for node, levels in self._news.items():
            count = len(levels)
            smoothed = level = sum(levels) / count
            if last := self._last.get(node):
                smoothed = last.smoothed + SMOOTHING * (level - last.smoothed)
                if self.heard_s - last.time_s <= max(SUCCESSIVE_S, 2 * self.interval_s):
                    square = (level - last.level) ** 2 / (1 / count + 1 / last.readings)
                    self._learn_noise(min(square, OUTLIER_VARIANCES * fresh_db2))
            self._last[node] = _Last(level, count, smoothed, self._turn, self.heard_s)
            means.append(Mean(node, level, fresh_db2 / count))
        self._news = {}
        self._last = {
            node: last for node, last in self._last.items() if self._turn - last.turn < SILENT_TURNS
        }
        best = max(self._last, key=lambda node: self._last[node].smoothed)
        held = self._last.get(self.loudest)
        if held is None or self._last[best].smoothed > held.smoothed + LOUDER_DB:
            self.loudest = best
        return means

    def hearers(self) -> set[int]:
        return set(self._last)

    def _learn_noise(self, square_db2: float) -> None:
        self._noise_readings = min(self._noise_readings + 1, NOISE_READINGS)
        self._fresh_db2 += (square_db2 - self._fresh_db2) / self._noise_readings
