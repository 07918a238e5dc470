"""The tracks of one tag, or of all anonymous targets: association, birth, confirmation and end."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from ...tracking.rows import Row, too_many_targets
from .evidence import Evidence, Observation
from .filter import GATE, Filter, Motion
from .search import Find, Listeners, search

_GATHER_S = 1.0  # readings wait this long for others to place a new target with
_COAST_S = 5.0
_PROOF = 6  # readings that confirm a track among false alarms
_VAGUE_AFTER = 2  # periods; until then a vague place is withheld, since more readings may settle it
_FAILED_SEARCHES = 2  # in one period
_MAX_SEARCHED = 100  # readings
_ONLY_ONE = "a second anonymous target is not tracked: tracking.max_targets or the sensors allow one"


class Scene(NamedTuple):
    motion: Motion
    listeners: Listeners
    sensors: Listeners  # every node that senses
    reach_m: float


@dataclass(eq=False)
class _Track:
    filter: Filter
    target: int | None = None  # until confirmed
    support: float = 0  # readings that fitted, halved each period
    heard: int = 0  # all readings that fitted
    hits: int = 0
    misses: int = 0
    nodes: set[int] = field(default_factory=set)  # whose readings fitted in this period


class Targets:
    def __init__(
        self, scene: Scene, tag: int, capacity: int, cluttered: bool, overflows: Counter[str]
    ) -> None:
        self.overflows = overflows
        self.scene = scene
        self.tag = tag
        self.capacity = capacity
        self.cluttered = cluttered
        self.wary = cluttered or capacity > 1  # one reading does not make a target
        self.tracks: list[_Track] = []
        self.recent: list[Observation] = []
        self.unexplained: list[Observation] = []
        self.vague: Find | None = None  # where the readings so far leave a ring, a line or two mirror places
        self.confirmed = self.untracked_periods = 0

    @property
    def idle(self) -> bool:
        return not self.tracks and not self.unexplained

    def step(self, readings: list[Observation], now_s: float) -> list[Row]:
        period_s = self.scene.motion.period_s
        for track in self.tracks:
            track.filter.predict()
        since_s = now_s - max(_GATHER_S, period_s) + 0.01
        self.recent = [r for r in self.recent if r.time_s > since_s] + readings
        self.unexplained = [r for r in self.unexplained if r.time_s > since_s]
        shares, strays = self._associate(readings, now_s)
        for track, own in zip(self.tracks, shares, strict=True):
            strays += self._update(track, own, now_s)
        self.tracks = [track for track in self.tracks if self._alive(track)]
        self.unexplained += strays
        if strays:
            (self._find_new if self.wary else self._find_lone)(now_s)
        self._merge_twins()
        self._confirm()
        self.untracked_periods = 0 if self.tracks or self.idle else self.untracked_periods + 1
        return self._rows()

    def _associate(
        self, readings: list[Observation], now_s: float
    ) -> tuple[list[list[Observation]], list[Observation]]:
        """Each track's readings, and the rest: global nearest neighbour within each scan of each node."""
        shares: list[list[Observation]] = [[] for _ in self.tracks]
        if not readings or not self.tracks:
            return shares, list(readings)
        if not self.wary:
            return [readings], []
        from scipy.optimize import linear_sum_assignment  # slow to import, and one target does without

        evidence = Evidence(readings, now_s)
        costs = np.full((len(readings), len(self.tracks)), 2 * GATE)
        for column, track in enumerate(self.tracks):
            sigma_m = math.sqrt(track.filter.variance_m2)
            distances = track.filter.distances(evidence)
            gated = (distances < GATE) & (
                np.abs(evidence.place - track.filter.place) < evidence.reach_m + 3 * sigma_m
            )
            costs[gated, column] = distances[gated] + (GATE / 2 if track.target is None else 0)
        scans = defaultdict(list)
        for index, reading in enumerate(readings):
            scans[reading.node, reading.time_s].append(index)
        strays = dict(enumerate(readings))
        for scan in scans.values():
            for row, column in zip(*linear_sum_assignment(costs[scan]), strict=True):
                if costs[scan[row], column] < 2 * GATE:
                    shares[column].append(strays.pop(scan[row]))
        return shares, list(strays.values())

    def _update(self, track: _Track, readings: list[Observation], now_s: float) -> list[Observation]:
        """Give a track its readings, and return those that did not fit."""
        fitted = track.filter.update(Evidence(readings, now_s)).tolist() if readings else []
        track.nodes = {reading.node for reading, fits in zip(readings, fitted, strict=True) if fits}
        track.heard += sum(fitted)
        track.support = track.support / 2 + sum(fitted)
        if any(fitted) and track.support >= self._quorum(track.filter.place):
            track.hits, track.misses = track.hits + 1, 0
        else:
            track.misses += 1
        return [reading for reading, fits in zip(readings, fitted, strict=True) if not fits]

    def _quorum(self, place: complex) -> float:
        """How much support tells a target from false alarms."""
        if not self.wary:
            return 1
        sensors = self.scene.sensors
        return min(max(sensors.detection[sensors.near(place, 1)].sum() / 2, 1), 4)

    def _alive(self, track: _Track) -> bool:
        period_s = self.scene.motion.period_s
        watched = self.capacity > 1 and self.scene.listeners.near(track.filter.place, 0.9).any()
        patience = max(2, _GATHER_S / period_s) if watched else max(3, _COAST_S / period_s)
        if track.target is None:
            patience = _GATHER_S / period_s - 1
        return track.misses <= max(patience, 0) and track.filter.variance_m2 < self.scene.reach_m**2

    def _find_lone(self, now_s: float) -> None:
        """Start the track, or move it to a place that explains clearly more of the recent readings."""
        explained = len(self.recent) - len(self.unexplained) if self.tracks else 0
        if len(self.unexplained) < explained / 3:
            return
        find, track, used = self._propose(*self._busiest(self.recent, now_s), now_s)
        self.vague = None if find.sharp else find
        if find.sharp and len(used) > explained + bool(self.tracks):
            self.tracks = [track]
            self.unexplained = [r for r in self.recent if r not in used]

    def _find_new(self, now_s: float) -> None:
        seeds, failures = list(self.unexplained), 0
        while seeds and failures < _FAILED_SEARCHES and len(self.tracks) < 2 * self.capacity + 2:
            seed, near = self._busiest(seeds, now_s)
            _, track, used = self._propose(seed, near, now_s)
            if track.hits and not any(_same(track, other) for other in self.tracks):
                self.tracks.append(track)
                self.unexplained = [r for r in self.unexplained if r not in used]
                seeds = [r for r in seeds if r not in used]
            else:
                failures += 1
                seeds = [r for r in seeds if math.hypot(r.x - seed.x, r.y - seed.y) > seed.reach_m]

    def _propose(
        self, seed: Observation, near: list[Observation], now_s: float
    ) -> tuple[Find, _Track, set[Observation]]:
        """A track at the likeliest place round the seed, and the readings that it explains."""
        scene = self.scene
        evidence = Evidence(near, now_s)
        find = search(evidence, near.index(seed), scene.listeners, scene.motion.max_speed_m_s, not self.wary)
        track = _Track(Filter(scene.motion, find.place, 4 * find.spread_m2))
        gated = list(compress(near, track.filter.distances(evidence) < GATE))
        return find, track, set(gated) - set(self._update(track, gated, now_s))

    def _busiest(self, seeds: list[Observation], now_s: float) -> tuple[Observation, list[Observation]]:
        """The reading with most others about it, and those that could be of the same target."""
        evidence = Evidence(seeds[-10 * _MAX_SEARCHED :], now_s)
        apart = np.abs(evidence.place - evidence.place[:, None]) / evidence.reach_m
        best = int(np.exp(-(apart**2)).sum(axis=1).argmax())
        seed = evidence.readings[best]
        nearest = np.argsort(apart[best], kind="stable")[:_MAX_SEARCHED]
        return seed, [seed, *(evidence.readings[i] for i in nearest if i != best and apart[best, i] < 2)]

    def _merge_twins(self) -> None:
        """Two near tracks with no node in common are one target, as after a turn. The elder's id stays."""
        for elder, younger in combinations(list(self.tracks), 2):
            if elder not in self.tracks or younger not in self.tracks or elder.nodes & younger.nodes:
                continue
            near_m = self.scene.reach_m / 5 + 3 * math.sqrt(elder.filter.variance_m2)
            settled = younger.target is not None and not (elder.nodes and younger.nodes)
            if not settled and abs(elder.filter.place - younger.filter.place) < near_m:
                if len(younger.nodes) > len(elder.nodes):
                    elder.filter, elder.nodes, elder.misses = younger.filter, younger.nodes, younger.misses
                self.tracks.remove(younger)

    def _confirm(self) -> None:
        for track in list(self.tracks):
            doubtful = track.hits < (2 if self.wary else 1) or (self.cluttered and track.heard < _PROOF)
            if track.target is not None or doubtful:
                continue
            held = [other for other in self.tracks if other.target is not None]
            if len(held) < self.capacity:
                self.confirmed += 1
                track.target = self.tag or (self.confirmed if self.capacity > 1 else 1)
            elif self.capacity == 1 and held[0].support < track.support / 2:
                track.target = held[0].target
                self.tracks = [other for other in self.tracks if other is not held[0]]
            elif not self.tag:
                self.overflows[too_many_targets(self.capacity) if self.capacity > 1 else _ONLY_ONE] += 1

    def _rows(self) -> list[Row]:
        rows = []
        for track in self.tracks:
            if track.target is not None:
                (sxx, sxy), (_, syy) = track.filter.covariance[:2, :2].tolist()
                x, y, vx, vy = track.filter.state.tolist()
                rows.append(Row(track.target, x, y, vx, vy, sxx, sxy, syy, tagged=bool(self.tag)))
        if self.vague and self.untracked_periods > _VAGUE_AFTER:
            (sxx, sxy), (_, syy) = self.vague.spread_m2.tolist()
            x, y = self.vague.place.real, self.vague.place.imag
            rows.append(Row(self.tag or 1, x, y, 0, 0, sxx, sxy, syy, tagged=bool(self.tag)))
        return rows


def _same(a: _Track, b: _Track) -> bool:
    gap = a.filter.state[:2] - b.filter.state[:2]
    return bool(gap @ np.linalg.solve((a.filter.covariance + b.filter.covariance)[:2, :2], gap) < GATE)
