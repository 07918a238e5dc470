"""The stock tracker for ESTIMATE reports: it predicts, merges and smooths what the nodes have estimated."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmtrack_protocol.bits import Reader, signed
from swarmtrack_protocol.estimate_decoder import PERIOD_BITS, EstimateDecoder
from swarmtrack_protocol.kinds import ESTIMATE

from ...site.layout import Layout
from ...site.model import Site
from ...units import Units
from ..tracker import Row
from .motion import State, predict, smooth

NAME_BITS = 7
SILENT_PERIODS = 7  # a track without reports for longer is lost; this leaves time for a deputy to take over
REVIVAL_PERIODS = 12  # a lost track keeps its id this long
FIRST_ID_BESIDE_TAGS = 1 << 16
SAME_NAME_GATE = 100.0  # squared deviations
NEW_NAME_GATE = 20.0


def name_bits(site: Site) -> int:
    """Anonymous tracks get names only where every sensor can tell targets apart by their place."""
    by_place = all(sensor.kind == "range-bearing" for sensor in site.sensor_table)
    return NAME_BITS if by_place and site.tracking.max_targets > 1 else 0


class _Report(NamedTuple):
    name: int
    period: int
    state: State | None  # None ends the track


@dataclass(slots=True)
class _Track:
    target: int
    names: list[int]
    state: State
    period: int  # of `state`
    history: list[tuple[int, State]] = field(default_factory=list)  # its last rows, for smoothing
    ended: bool = False


class EstimateTracker:
    def __init__(self, site: Site, layout: Layout, units: Units) -> None:
        self._site = site
        self._units = units
        max_speed = max(1, units.speed(site.motion.max_speed_m_s))
        self._codec = EstimateDecoder(units.position_bits, max_speed, name_bits(site))
        self._noise = site.motion.noise_m2_s3 * site.period_s**3
        self._turn_m2 = (site.motion.max_speed_m_s * site.period_s / 8) ** 2
        reach_m = max(sensor.reach_m for sensor in site.sensor_table)
        self._apart_m = 2 * reach_m  # without names, only targets that no sensor hears together are two
        # A prediction this much vaguer than its report is a guess.
        self._lost_m2 = max(reach_m / 3, 3 * (site.tracking.accuracy_m or 0)) ** 2
        self._waiting: list[_Report] = []
        self._tracks: list[_Track] = []
        self._next_id = 1

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != ESTIMATE:
            return
        reader = Reader(payload)
        reports = []
        while reader.left_bits > 7:
            name, low_bits, *values = self._codec.get(reader)
            # The leader's clock may be a little ahead of the sink's, and a report may be late.
            made = period - 6 + signed(low_bits - period + 6, PERIOD_BITS)
            reports.append(_Report(name, made, self._state(*values) if values else None))
        self._waiting += reports

    def _state(self, *values: int) -> State:
        unit_m = self._units.unit_m / 16
        x, y, xx, yx, yy, speed_code, vx, vy, step = values
        rounding = step * step / 12
        square_m2 = unit_m * unit_m
        speed_variance = 2.0**speed_code * square_m2
        sxx, syy = (xx * xx + rounding) * square_m2, (yx * yx + yy * yy + rounding) * square_m2
        # Reports leave out how speed and position vary together; in a settled filter it is about this much.
        gain = 0.6 * math.sqrt(speed_variance / max(sxx, syy))
        x_m, y_m = self._units.point_m(x / 16, y / 16)
        return State(x_m, y_m, vx * unit_m, vy * unit_m, sxx, xx * yx * square_m2, syy, gain, speed_variance)

    def rows(self, period: int) -> list[Row]:
        due = [report for report in self._waiting if report.period <= period]
        self._waiting = [report for report in self._waiting if report.period > period]
        # Known names go first, so that a newcomer cannot take a track whose own report has come.
        known = {name for track in self._tracks for name in track.names}
        for report in sorted(due, key=lambda report: (report.period, report.name not in known)):
            self._take(report)
        lag = self._site.tracking.smoothing_periods
        rows = []
        for track in self._tracks:
            age = period - track.period
            state = predict(track.state, age, self._noise)
            strayed = state.spread_m2 - track.state.spread_m2 > self._lost_m2
            track.ended = track.ended or strayed or age > SILENT_PERIODS
            if not track.ended:
                track.history.append((period, state))
                rows.append(self._row(track, state))
            track.history = [entry for entry in track.history if entry[0] >= period - lag]
        self._tracks = [
            track for track in self._tracks if track.history or period - track.period < REVIVAL_PERIODS
        ]
        return sorted(rows)

    def smoothed(self, period: int) -> list[Row]:
        first = period - self._site.tracking.smoothing_periods
        return sorted(
            self._row(track, smooth([state for _, state in track.history], self._noise))
            for track in self._tracks
            if track.history and track.history[0][0] == first
        )

    def _row(self, track: _Track, state: State) -> Row:
        period_s = self._site.period_s
        return Row(track.target, state.x, state.y, state.vx / period_s, state.vy / period_s, *state[4:7])

    def _take(self, report: _Report) -> None:
        live = [track for track in self._tracks if not track.ended]
        state = report.state
        if state is None:
            for named in live:
                if named.names[0] == report.name and named.period < report.period:
                    named.ended = True
            return
        if any(report.name in track.names and track.period > report.period for track in live):
            return
        track = self._match(report, state)
        if track is None:
            if len(live) < self._site.tracking.max_targets:
                self._tracks.append(_Track(self._new_id(report.name), [report.name], state, report.period))
        elif self._improves(track, report, state):
            track.state, track.period, track.ended = state, report.period, False
            track.names = [report.name, *(name for name in track.names[:2] if name != report.name)]

    def _improves(self, track: _Track, report: _Report, state: State) -> bool:
        """A track's own leader is believed; a second leader, only where it knows better."""
        age = report.period - track.period
        if age > 0 and (track.ended or report.name == track.names[0]):
            return True
        return age >= 0 and state.spread_m2 < predict(track.state, age, self._noise).spread_m2

    def _match(self, report: _Report, state: State) -> _Track | None:
        if report.name > 0 or self._site.tracking.max_targets == 1:
            # An ended track goes on, so that a tag never has two.
            for track in self._tracks:
                if track.names[0] == report.name if report.name > 0 else track.names[0] <= 0:
                    return track
            return None
        best, least = None, 1.0
        for track in self._tracks:
            if track.names[0] <= 0:
                age = max(0, report.period - track.period)
                expected = predict(track.state, age, self._noise)
                variance_m2 = (expected.spread_m2 + state.spread_m2) / 2 + age * self._turn_m2
                gate = SAME_NAME_GATE if report.name in track.names else NEW_NAME_GATE
                misfit = ((expected.x - state.x) ** 2 + (expected.y - state.y) ** 2) / variance_m2 / gate
                if not self._codec.name_bits:
                    misfit = math.dist(expected[:2], state[:2]) / self._apart_m
                if misfit < 1 and (misfit := misfit - (report.name in track.names)) < least:
                    best, least = track, misfit
        return best

    def _new_id(self, name: int) -> int:
        if name <= 0:
            self._next_id += 1
            return self._next_id - 1
        self._next_id = max(self._next_id, FIRST_ID_BESIDE_TAGS)
        for track in self._tracks:
            if track.target == name:
                track.target = self._new_id(0)
        return name
