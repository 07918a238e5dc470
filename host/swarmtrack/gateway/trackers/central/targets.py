"""The tracks of one tag, or of all anonymous targets: association, birth, confirmation and end."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...tracker import Row
from .evidence import Evidence, Reading
from .filter import GATE, Filter, Motion
from .search import Find, Listeners, search

_GATHER_S = 1.0  # readings wait this long for others to place a new target with
_COAST_S = 5.0
_PROOF = 6  # readings that confirm a track among false alarms
_FAILED_SEARCHES = 2  # in one period
_MAX_SEARCHED = 100  # readings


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
    def __init__(self, scene: Scene, tag: int, capacity: int, cluttered: bool) -> None:
        self.scene = scene
        self.tag = tag
        self.capacity = capacity
        self.cluttered = cluttered
        self.wary = cluttered or capacity > 1  # one reading does not make a target
        self.tracks: list[_Track] = []
        self.unexplained: list[Reading] = []
        self.vague: Find | None = None  # where the readings so far leave a ring, a line or two mirror places
        self.confirmed = 0

    @property
    def idle(self) -> bool:
        return not self.tracks and not self.unexplained

    def step(self, readings: list[Reading], now_s: float) -> list[Row]:
        period_s = self.scene.motion.period_s
        for track in self.tracks:
            track.filter.predict()
        self.unexplained = [r for r in self.unexplained if r.time_s > now_s - max(_GATHER_S, period_s) + 0.01]
        shares, strays = self._associate(readings, now_s)
        for track, own in zip(self.tracks, shares, strict=True):
            strays += self._update(track, own, now_s)
        self.tracks = [track for track in self.tracks if self._alive(track)]
        self.unexplained += strays
        if strays:
            self._find_new(now_s)
        self._merge_twins()
        self._confirm()
        return self._rows()

    def _associate(self, readings: list[Reading], now_s: float) -> tuple[list[list[Reading]], list[Reading]]:
        """Each track's readings, and the rest: global nearest neighbour within each scan of each node."""
        shares: list[list[Reading]] = [[] for _ in self.tracks]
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

    def _update(self, track: _Track, readings: list[Reading], now_s: float) -> list[Reading]:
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

    def _find_new(self, now_s: float) -> None:
        self.vague = None
        seeds, failures = list(self.unexplained), 0
        while seeds and failures < _FAILED_SEARCHES:
            if self.tracks and not self.wary and len(seeds) <= self.tracks[0].support / 2:
                return
            seed, near = self._busiest(seeds, now_s)
            evidence = Evidence(near, now_s)
            scene = self.scene
            find = search(
                evidence, near.index(seed), scene.listeners, scene.motion.max_speed_m_s, not self.wary
            )
            track = _Track(Filter(scene.motion, find.place, 4 * find.spread_m2))
            if not find.sharp and not self.wary:
                self.vague = find
                return
            gated = [
                r
                for r, distance in zip(near, track.filter.distances(evidence), strict=True)
                if distance < GATE
            ]
            used = set(gated) - set(self._update(track, gated, now_s))
            if track.hits and self._admit(track):
                self.unexplained = [r for r in self.unexplained if r not in used]
                seeds = [r for r in seeds if r not in used]
            else:
                failures += 1
                seeds = [r for r in seeds if math.hypot(r.x - seed.x, r.y - seed.y) > seed.reach_m]

    def _busiest(self, seeds: list[Reading], now_s: float) -> tuple[Reading, list[Reading]]:
        """The reading with most others about it, and those that could be of the same target."""
        evidence = Evidence(seeds[-10 * _MAX_SEARCHED :], now_s)
        apart = np.abs(evidence.place - evidence.place[:, None]) / evidence.reach_m
        best = int(np.exp(-(apart**2)).sum(axis=1).argmax())
        seed = evidence.readings[best]
        nearest = np.argsort(apart[best], kind="stable")[:_MAX_SEARCHED]
        return seed, [seed, *(evidence.readings[i] for i in nearest if i != best and apart[best, i] < 2)]

    def _admit(self, new: _Track) -> bool:
        """Keep a new track unless it repeats one in hand. A lone target's track moves to the better place."""
        if not self.wary:
            if self.tracks and new.support <= self.tracks[0].support / 2 + 1:
                return False
            new.target = self.tracks[0].target if self.tracks else None
            self.tracks = [new]
            return True
        if len(self.tracks) >= 2 * self.capacity + 2 or any(_same(new, track) for track in self.tracks):
            return False
        self.tracks.append(new)
        return True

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

    def _rows(self) -> list[Row]:
        rows = []
        for track in self.tracks:
            if track.target is not None:
                (sxx, sxy), (_, syy) = track.filter.covariance[:2, :2].tolist()
                x, y, vx, vy = track.filter.state.tolist()
                rows.append(Row(track.target, x, y, vx, vy, sxx, sxy, syy))
        if not rows and self.vague and self.unexplained:
            (sxx, sxy), (_, syy) = self.vague.spread_m2.tolist()
            rows.append(Row(self.tag or 1, self.vague.place.real, self.vague.place.imag, 0, 0, sxx, sxy, syy))
        return rows


def _same(a: _Track, b: _Track) -> bool:
    gap = a.filter.state[:2] - b.filter.state[:2]
    return bool(gap @ np.linalg.solve((a.filter.covariance + b.filter.covariance)[:2, :2], gap) < GATE)
