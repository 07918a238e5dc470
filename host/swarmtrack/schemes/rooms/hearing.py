"""What the nodes have lately heard of one tag: mean levels, how noisy they are, and who hears it at all."""

import math
from collections import defaultdict
from typing import NamedTuple

# Of the deviation that the site states for a level.
FRESH_SHARE = 0.65  # what is new in each reading, until that is learnt
LASTING_SHARE = 0.78  # what lasts
LASTING_DB = (3.0, 5.0)  # whatever the site states: bodies and furniture shade about so much in any home
FRESH_OF_CHANGE = 0.8  # of the variance between successive levels; the rest is motion and fading
LEAST_FRESH_DB = 2.0  # a steadier level has been smoothed on its way
NOISE_READINGS = 200  # over which the fresh noise is learnt
FIRST_NOISE_READINGS = 20  # what the stated noise counts for
OUTLIER_VARIANCES = 9.0  # the most that one difference adds to it
SUCCESSIVE_S = 3.0  # levels further apart differ by more than fresh noise, unless the tag is no faster
SMOOTHING = 0.2  # of each node's level, and of the interval between calls
LOUDER_DB = 4.0  # by which another node must hear the tag better to count as the loudest

# A node that misses a turn has either lost a packet, or met a level below what it can hear.
FAINT_DB = 5.0  # it is the latter if its level was within so much of the faintest that any node has heard
MISSED_DB = 2.5  # and the level that it missed lay about so far below that
FAINTEST_RISE_DB = 0.002  # in each turn, so that one freak reading is forgotten
SILENT_CHANCE = 0.002  # a run of misses less likely than this by lost packets means that it hears nothing
LOSS_TURNS = 50  # over which the loudest node's losses are learnt
FIRST_LOSS, LEAST_LOSS, MOST_LOSS = 0.4, 0.1, 0.8


class Mean(NamedTuple):
    level: float
    readings: int


class Turn(NamedTuple):
    """What was heard between two steps of the filter."""

    time_s: float
    means: dict[int, Mean]  # by node
    hearers: frozenset[int]  # also those that only missed this turn

    @classmethod
    def pooled(cls, turns: list["Turn"]) -> "Turn":
        sums: dict[int, float] = defaultdict(float)
        counts: dict[int, int] = defaultdict(int)
        for turn in turns:
            for node, (level, readings) in turn.means.items():
                sums[node] += level * readings
                counts[node] += readings
        return turns[-1]._replace(
            means={node: Mean(sums[node] / count, count) for node, count in counts.items()}
        )


class Hearing:
    def __init__(self, stated_sigma_db: float, levels: list[tuple[int, float]], now_s: float) -> None:
        """It begins with a period's levels, each with its node."""
        self.lasting_db = min(max(LASTING_SHARE * stated_sigma_db, LASTING_DB[0]), LASTING_DB[1])
        self.loudest = max(levels, key=lambda each: each[1])[0]
        self.heard_s = now_s
        self.interval_s = 0.0  # usual, between periods in which it is heard
        self._fresh_db2 = (FRESH_SHARE * stated_sigma_db) ** 2
        self._noise_readings = FIRST_NOISE_READINGS
        self._news: dict[int, list[float]] = defaultdict(list)
        self._last = Turn(-math.inf, {}, frozenset())  # without the levels that were missed
        self._smoothed: dict[int, float] = {}  # by hearer
        self._misses: dict[int, int] = {}  # on end, by hearer
        self._loss = FIRST_LOSS
        self._faintest = math.inf
        self.add(levels, now_s)

    @property
    def has_news(self) -> bool:
        return bool(self._news)

    @property
    def fresh_db2(self) -> float:
        """The variance of what is new in one reading."""
        return max(FRESH_OF_CHANGE * self._fresh_db2, LEAST_FRESH_DB**2)

    def add(self, levels: list[tuple[int, float]], now_s: float) -> None:
        # One long absence must not pass for the tag's habit.
        gap_s = min(now_s - self.heard_s, 2 * self.interval_s + SUCCESSIVE_S)
        self.interval_s += SMOOTHING * (gap_s - self.interval_s)
        self.heard_s = now_s
        for node, level in levels:
            self._news[node].append(level)

    def take(self, now_s: float) -> Turn:
        """All since the last call."""
        heard = {node: Mean(sum(levels) / len(levels), len(levels)) for node, levels in self._news.items()}
        self._news.clear()
        self._faintest = min(self._faintest + FAINTEST_RISE_DB, min(heard.values()).level)
        if now_s - self._last.time_s <= max(SUCCESSIVE_S, 2 * self.interval_s):
            self._learn_noise(heard)
        means, smoothed = heard | self._missed(heard), self._smoothed
        for node, (level, _) in heard.items():
            last = smoothed.get(node, level)
            smoothed[node], self._misses[node] = last + SMOOTHING * (level - last), 0
        best = max(smoothed, key=smoothed.__getitem__)
        if smoothed[best] > smoothed.get(self.loudest, -math.inf) + LOUDER_DB:
            self.loudest = best
        self._last = Turn(now_s, heard, frozenset(smoothed))
        return Turn(now_s, means, self._last.hearers)

    def _missed(self, heard: dict[int, Mean]) -> dict[int, Mean]:
        """Counts the misses, and makes up the faint levels. Left out, they would leave only the loud ones."""
        self._loss += ((self.loudest not in heard) - self._loss) / LOSS_TURNS
        silent_turns = math.log(SILENT_CHANCE) / math.log(min(max(self._loss, LEAST_LOSS), MOST_LOSS))
        missed = {}
        for node in self._smoothed.keys() - heard.keys():
            self._misses[node] += 1
            if self._smoothed[node] < self._faintest + FAINT_DB:
                missed[node] = Mean(self._faintest - MISSED_DB, 1)
            if self._misses[node] > silent_turns:
                del self._smoothed[node]
        return missed

    def _learn_noise(self, heard: dict[int, Mean]) -> None:
        """From the differences between each node's successive levels."""
        most_db2, before = OUTLIER_VARIANCES * self.fresh_db2, self._last.means
        squares = [
            min((level - last.level) ** 2 / (1 / readings + 1 / last.readings), most_db2)
            for node, (level, readings) in heard.items()
            if (last := before.get(node))
        ]
        self._noise_readings = min(self._noise_readings, NOISE_READINGS) + len(squares)
        self._fresh_db2 += (sum(squares) - len(squares) * self._fresh_db2) / self._noise_readings
