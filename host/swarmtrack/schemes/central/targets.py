"""The tracks of one tag, or of all anonymous targets: association, birth, confirmation and end."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...tracking.rows import Row, too_many_targets
from .evidence import Evidence, Observation
from .filter import Filter, Motion
from .mixture import MOTION, PLACE, Flags, Floats, Mixture
from .sight import Listeners

HEARING_S = 1.0  # a sensor may be slower than the period; it is silent only after so long
COAST_S, COAST_PERIODS = 5.0, 3  # a track outlives its last reading by the longer
WATCHED_PERIODS = 2  # or by this, where it could take another target's readings and silence is telling
WATCHED_REACHES = 0.9  # a node nearer than this surely covers the place

# Whether an anonymous target exists is Wald's sequential test, on the log odds against false alarms.
CONFIRM_NATS = 8.0  # at 5, hours of clutter confirm a ghost or two
DISMISS_NATS = -3.0
VOTE_NATS = 3.0  # what one node's word is worth however often it repeats it: three silent nodes outvote it

UNGATED_NATS = 1000.0  # the cost of a reading that is not a track's: more than any other
UNCONFIRMED_NATS = 4.0  # a confirmed track has first call on a reading
SAME_PLACE_SIGMAS = 4.0  # readings or tracks farther apart are of different targets
TWIN_REACHES = 0.2  # how far beyond its ellipse a track's target may turn up as a new one
FAILED_BIRTHS = 2  # in one period; the readings that remain agree still less
MAX_STRAYS = 1000  # readings, among which births are sought


class Scene(NamedTuple):
    motion: Motion
    listeners: Listeners  # every node that senses
    telling: Listeners  # those whose silence says where a target is not
    reach_m: float  # the longest
    field_m: Floats  # its least corner, and its greatest


@dataclass(eq=False)
class _Track:
    filter: Filter
    target: int | None = None  # until confirmed
    odds_nats: float = 0
    misses: int = 0  # periods on end whose readings, if any, did not bear it out
    nodes: set[int] = field(default_factory=set)  # whose readings fitted in this period
    heard_s: dict[int, float] = field(default_factory=dict)  # when each node's last did, within HEARING_S

    @property
    def place(self) -> complex:
        return complex(self.filter.hypotheses.place[0])

    @property
    def sigma_m(self) -> float:
        return math.sqrt(self.filter.hypotheses.summary().spread_m2[0])


class Targets:
    """With room for one target, its filter gets every reading. Room for more needs sensors that locate."""

    def __init__(self, scene: Scene, tag: int, capacity: int, overflows: Counter[str]) -> None:
        self.overflows = overflows
        self.scene = scene
        self.tag = tag
        self.capacity = capacity
        self.tracks: list[_Track] = []
        self.confirmed = 0

    def step(self, readings: list[Observation], now_s: float) -> list[Row]:
        for track in self.tracks:
            track.filter.predict()
        if not readings:
            for track in self.tracks:
                self._coast(track)
        elif self.capacity == 1:
            self.tracks = self.tracks or [self._new_track()]
            self._update(self.tracks[0], Evidence.of(readings, now_s), now_s)
        else:
            self._share_out(Evidence.of(readings, now_s), now_s)
        self.tracks = [track for track in self.tracks if self._is_alive(track)]
        self._merge_twins()
        self._confirm()
        return [self._row(track.target, track) for track in self.tracks if track.target is not None]

    def _new_track(self) -> _Track:
        return _Track(Filter(self.scene.motion, self.scene.telling, may_be_lost=self.capacity == 1))

    def _coast(self, track: _Track) -> None:
        track.filter.coast()
        track.nodes = set()
        track.misses += 1

    def _update(self, track: _Track, evidence: Evidence, now_s: float) -> Flags:
        """Give a track its readings, and tell which of them fitted."""
        is_used, gain_nats = track.filter.update(evidence)
        track.nodes = set(evidence.node[is_used].tolist())
        is_borne_out = bool(self.tag) or self._weigh_existence(track, gain_nats, now_s)
        track.misses = 0 if track.nodes and is_borne_out else track.misses + 1
        return is_used

    def _weigh_existence(self, track: _Track, gain_nats: float, now_s: float) -> bool:
        """Add a period to the odds, and tell whether it speaks for the target, which is not outvoted."""
        recent = {node: time_s for node, time_s in track.heard_s.items() if now_s - time_s < HEARING_S}
        track.heard_s = recent | dict.fromkeys(track.nodes, now_s)
        silence_nats = float(self.scene.listeners.silence_nats(track.filter.hypotheses, track.heard_s).min())
        gain_nats -= silence_nats * min(self.scene.motion.period_s / HEARING_S, 1)
        track.odds_nats += gain_nats
        is_outvoted = silence_nats > VOTE_NATS * len(track.heard_s)
        track.odds_nats = min(track.odds_nats, 0 if is_outvoted else CONFIRM_NATS)
        return gain_nats > 0 and not is_outvoted

    def _share_out(self, evidence: Evidence, now_s: float) -> None:
        is_stray = np.ones(evidence.size, bool)
        for track, own in zip(self.tracks, self._associate(evidence), strict=True):
            if own:
                is_stray[own] = ~self._update(track, evidence.take(np.array(own)), now_s)
            else:
                self._coast(track)
        if is_stray.any():
            self._give_birth(evidence.take(is_stray.nonzero()[0][-MAX_STRAYS:]), now_s)

    def _associate(self, evidence: Evidence) -> list[list[int]]:
        """Each track's readings: global nearest neighbour within each scan of each node."""
        if not self.tracks:
            return []
        from scipy.optimize import linear_sum_assignment  # slow to import, and tags do without

        # A reading's worth to a track is the most by which any parent explains it better than a false alarm.
        families = [track.filter.parents() for track in self.tracks]
        parents = Mixture.join(*families)
        lines = evidence.linearise(parents, max(track.filter.errors.noise_factor for track in self.tracks))
        variance_m2 = lines.variance_m2 + lines.predicted_m2(parents.covariance)
        is_gated = lines.misfit(lines.residual_m, variance_m2) < evidence.outlier_nats
        reach_m = evidence.reach_m + SAME_PLACE_SIGMAS * np.sqrt(parents.spread_m2)[:, None]
        is_gated &= np.abs(evidence.place - parents.place[:, None]) < reach_m
        nats = np.where(
            is_gated, lines.cost(lines.residual_m, variance_m2) + parents.cost[:, None], UNGATED_NATS
        )
        nats = np.minimum.reduceat(nats, np.cumsum([0, *(family.size for family in families[:-1])]))
        nats += [[UNCONFIRMED_NATS * (track.target is None)] for track in self.tracks]

        shares: list[list[int]] = [[] for _ in self.tracks]
        for scan in _scans(evidence):
            for track, reading in zip(*linear_sum_assignment(nats[:, scan]), strict=True):
                if nats[track, scan[reading]] < UNGATED_NATS:
                    shares[track].append(scan[reading])
        return shares

    def _give_birth(self, strays: Evidence, now_s: float) -> None:
        """Start tracks where most stray readings agree on a place."""
        apart = _sigmas_apart(strays, self.scene.motion.max_speed_m_s)
        agreement = np.exp(-(apart**2) / 2)
        scans, is_free, failures = _scans(strays), np.ones(strays.size, bool), 0
        while is_free.any() and failures < FAILED_BIRTHS and len(self.tracks) < 2 * self.capacity + 2:
            seed = (agreement @ is_free * is_free).argmax()
            from_seed = np.where(is_free, apart[seed], np.inf)
            nearest = np.array([min(scan, key=from_seed.__getitem__) for scan in scans])
            own = nearest[from_seed[nearest] < SAME_PLACE_SIGMAS]
            track = self._new_track()
            is_free[own] = ~self._update(track, strays.take(own), now_s)
            is_free[seed] = False
            if track.misses or any(_is_same(track, other) for other in self.tracks):
                failures += 1
            else:
                self.tracks.append(track)

    def _is_alive(self, track: _Track) -> bool:
        period_s, telling = self.scene.motion.period_s, self.scene.telling
        if track.target is None and track.odds_nats < DISMISS_NATS:
            return False
        if not track.misses:
            return True
        if track.target is None:
            patience = HEARING_S / period_s
        elif (
            self.capacity > 1
            and (np.abs(telling.place - track.place) < WATCHED_REACHES * telling.reach_m).any()
        ):
            patience = max(WATCHED_PERIODS, HEARING_S / period_s)
        else:
            patience = max(COAST_PERIODS, COAST_S / period_s)
        return track.misses <= patience and track.sigma_m < self.scene.reach_m

    def _merge_twins(self) -> None:
        """Two near tracks with no node in common are one target, as after a turn. The elder's id stays."""
        for elder, younger in combinations(list(self.tracks), 2):
            if elder not in self.tracks or younger not in self.tracks or elder.nodes & younger.nodes:
                continue
            if younger.target is not None and not (elder.nodes and younger.nodes):
                continue
            if abs(elder.place - younger.place) < TWIN_REACHES * self.scene.reach_m + 3 * elder.sigma_m:
                if len(younger.nodes) > len(elder.nodes):
                    elder.filter, elder.nodes, elder.misses = younger.filter, younger.nodes, younger.misses
                self.tracks.remove(younger)

    def _confirm(self) -> None:
        for track in self.tracks:
            if track.target is not None or not (self.tag or track.odds_nats >= CONFIRM_NATS):
                continue
            if sum(other.target is not None for other in self.tracks) < self.capacity:
                self.confirmed += 1
                track.target = self.tag or (self.confirmed if self.capacity > 1 else 1)
            else:
                self.overflows[too_many_targets(self.capacity)] += 1

    def _row(self, target: int, track: _Track) -> Row:
        estimate = track.filter.estimate(self.scene.field_m)
        (sxx, sxy), (_, syy) = estimate.covariance[0, PLACE, PLACE].tolist()
        x, y, vx, vy = estimate.mean[0, MOTION].tolist()
        unheard_s = track.misses * self.scene.motion.period_s
        return Row(target, x, y, vx, vy, sxx, sxy, syy, tagged=bool(self.tag), unheard_s=unheard_s)


def _scans(evidence: Evidence) -> list[list[int]]:
    """The readings that each node took at each instant. No two of them are of one target."""
    scans = defaultdict(list)
    for index, scan in enumerate(zip(evidence.node.tolist(), evidence.lead_s.tolist(), strict=True)):
        scans[scan].append(index)
    return list(scans.values())


def _sigmas_apart(evidence: Evidence, max_speed_m_s: float) -> Floats:
    """Between the places that each two readings give, with each one's noise taken as round."""
    place = evidence.place + evidence.distance_m * evidence.ray
    noise_m2 = evidence.sigma_m**2 + evidence.floor_m2
    noise_m2 += (evidence.bearing_sigma_rad * evidence.distance_m) ** 2
    moved_m = max_speed_m_s / 2 * (evidence.lead_s - evidence.lead_s[:, None])
    return np.asarray(np.abs(place - place[:, None]) / np.sqrt(noise_m2 + noise_m2[:, None] + moved_m**2))


def _is_same(one: _Track, other: _Track) -> bool:
    a, b = one.filter.hypotheses, other.filter.hypotheses
    gap = a.mean[0, PLACE] - b.mean[0, PLACE]
    covariance = (a.covariance[0] + b.covariance[0])[PLACE, PLACE]
    return bool(gap @ np.linalg.solve(covariance, gap) < SAME_PLACE_SIGMAS**2)
