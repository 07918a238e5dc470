"""The stock tracker for ESTIMATE reports: it predicts, merges and smooths what the nodes have estimated."""

import math
from collections import Counter
from dataclasses import dataclass, field

from swarmtrack_protocol.bits import Reader, signed
from swarmtrack_protocol.estimate_decoder import PERIOD_BITS, EstimateDecoder
from swarmtrack_protocol.kinds import ESTIMATE

from ..site.layout import Layout
from ..site.model import Site
from ..wire.format import WireFormat
from .field import Field
from .motion import State, misfit, predict, smooth
from .rows import Row, too_many_targets

SILENT_PERIODS = 7  # a track without reports for longer is lost; this leaves time for a deputy to take over
REVIVAL_PERIODS = 12  # a lost track keeps its id this long
SAME_NAME_GATE = 100.0  # squared deviations
NEW_NAME_GATE = 30.0
# A newcomer takes up a track only near where that was last, or near where its course leads: within what a
# target covers in this time, or a period, at top speed. Farther off, another target is likelier than a turn.
DETOUR_S = 1.0
DETOUR_SIGMAS = 2  # of the two estimates, on top of that
TWIN_GATE = 8.0
TWIN_PERIODS = 2


@dataclass(slots=True)
class _Report:
    name: int
    period: int
    state: State | None  # None ends the track


@dataclass(slots=True)
class _Track:
    target: int
    names: list[int]
    state: State
    period: int  # of `state`
    history: list[State] = field(default_factory=list)  # its last rows, for smoothing
    periods: list[int] = field(default_factory=list)  # of those
    ended: bool = False
    twinned: int = 0  # periods running in which a much sharper track has agreed with it


def _without_twins(live: list[tuple[_Track, State]]) -> list[tuple[_Track, State]]:
    """Leaders on two sides of a gap in the network can follow one target, unknown to each other."""
    anonymous = [(track, state) for track, state in live if track.names[0] <= 0]
    for track, state in anonymous:
        gate = TWIN_GATE * (1 + (track.twinned >= TWIN_PERIODS))
        most_m2 = state.spread_m2 / 2
        agreed = any(other.spread_m2 < most_m2 and misfit(state, other) < gate for _, other in anonymous)
        track.twinned = track.twinned + 1 if agreed else 0
    return [(track, state) for track, state in live if track.twinned < TWIN_PERIODS]


class EstimateTracker:
    def __init__(self, site: Site, layout: Layout, units: WireFormat) -> None:
        self._period_s = site.period_s
        self._lag = site.tracking.smoothing_periods
        self._max_targets = site.tracking.max_targets
        self._units = units
        self._codec = EstimateDecoder(units.position_bits, units.max_speed, units.name_bits)
        self._noise = site.motion.noise_m2_s3 * site.period_s**3
        self._step_m = site.motion.max_speed_m_s * site.period_s
        self._turn_m2 = (self._step_m / 8) ** 2
        self._detour_m = site.motion.max_speed_m_s * max(DETOUR_S, site.period_s)
        reach_m = max(sensor.reach_m for sensor in site.sensor_table)
        self._apart_m = 2 * reach_m  # without names, only targets that no sensor hears together are two
        # A prediction this much vaguer than its report is a guess.
        self._lost_m2 = max(reach_m / 3, 3 * (site.tracking.accuracy_m or 0)) ** 2
        self._field = None if units.is_clipped else Field.of(site, layout)
        self._waiting: list[_Report] = []
        self._tracks: list[_Track] = []
        self._next_id = 1
        self.overflows: Counter[str] = Counter()

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != ESTIMATE:
            return
        reader = Reader(payload)
        reports = []
        while reader.left_bits > 7:
            values = self._codec.get(reader)
            # The leader's clock may be a little ahead of the sink's, and a report may be late.
            made = period - 6 + signed(values[1] - period + 6, PERIOD_BITS)
            reports.append(_Report(values[0], made, self._state(values) if len(values) > 2 else None))
        if reader.get(reader.left_bits):
            raise ValueError("the padding is not zero, so the widths are not the sender's")
        self._waiting += reports

    def _state(self, values: list[int]) -> State:
        unit_m = self._units.unit_m / 16
        _, _, x, y, xx, yx, yy, speed_code, vx, vy, step = values
        rounding = step * step / 12
        square_m2 = unit_m * unit_m
        speed_variance = 2.0**speed_code * square_m2
        sxx, syy = (xx * xx + rounding) * square_m2, (yx * yx + yy * yy + rounding) * square_m2
        # Reports leave out how speed and position vary together; in a settled filter it is about this much.
        gain = 0.6 * math.sqrt(speed_variance / max(sxx, syy))
        x_m, y_m = self._units.point_m(x / 16, y / 16)
        sxy = xx * yx * square_m2
        state = tuple.__new__(
            State, (x_m, y_m, vx * unit_m, vy * unit_m, sxx, sxy, syy, gain, speed_variance)
        )
        return self._field.weigh(state) if self._field else state

    def rows(self, period: int) -> list[Row]:
        waiting, self._waiting = self._waiting, []
        if len(waiting) > 1:
            # Known names go first, so that a newcomer cannot take a track whose own report has come.
            known = {name for track in self._tracks for name in track.names}
            waiting.sort(key=lambda report: (report.period, report.name not in known))
        for report in waiting:
            if report.period > period:
                self._waiting.append(report)
            else:
                self._take(report)
        live, kept = [], []
        for track in self._tracks:
            if track.periods and track.periods[0] < period - self._lag:
                del track.periods[0], track.history[0]
            age = period - track.period
            state = predict(track.state, age, self._noise)
            if age and (age > SILENT_PERIODS or state.spread_m2 - track.state.spread_m2 > self._lost_m2):
                track.ended = True
            if not track.ended:
                live.append((track, state))
            if track.history or age < REVIVAL_PERIODS:
                kept.append(track)
        self._tracks = kept
        rows = []
        for track, state in live if len(live) < 2 else _without_twins(live):
            track.periods.append(period)
            track.history.append(state)
            rows.append(self._row(track, state))
        rows.sort()
        return rows

    def smoothed(self, period: int) -> list[Row]:
        rows = [
            self._row(track, smooth(track.history, self._noise))
            for track in self._tracks
            if track.periods and track.periods[0] == period - self._lag
        ]
        rows.sort()
        return rows

    def _row(self, track: _Track, state: tuple[float, ...]) -> Row:
        x, y, vx, vy, sxx, sxy, syy = state[:7]
        period_s = self._period_s
        values = (track.target, x, y, vx / period_s, vy / period_s, sxx, sxy, syy, None, track.names[0] > 0)
        return Row(*values)

    def _take(self, report: _Report) -> None:
        state = report.state
        live = 0
        for other in self._tracks:
            if not other.ended:
                live += 1
                if state is None:
                    other.ended = other.names[0] == report.name and other.period < report.period
                elif other.period > report.period and report.name in other.names:
                    return
        if state is None:
            return
        track = self._match(report, state)
        if track is None:
            if live < self._max_targets:
                self._tracks.append(_Track(self._new_id(report.name), [report.name], state, report.period))
            else:
                self.overflows[too_many_targets(self._max_targets)] += 1
        elif self._improves(track, report, state):
            track.state, track.period, track.ended = state, report.period, False
            if track.names[0] != report.name:
                track.names = [report.name, *(name for name in track.names[:2] if name != report.name)]

    def _improves(self, track: _Track, report: _Report, state: State) -> bool:
        """A track's own leader is believed; a second leader, only where it knows better."""
        age = report.period - track.period
        if age > 0 and (track.ended or report.name == track.names[0]):
            return True
        return age >= 0 and state.spread_m2 < predict(track.state, age, self._noise).spread_m2

    def _match(self, report: _Report, state: State) -> _Track | None:
        if report.name > 0 or self._max_targets == 1:
            # An ended track goes on, so that a tag never has two.
            for track in self._tracks:
                if track.names[0] == report.name if report.name > 0 else track.names[0] <= 0:
                    return track
            return None
        best, least = None, 1.0
        for track in self._tracks:
            if track.names[0] <= 0:
                age = report.period - track.period if report.period > track.period else 0
                x, y, _, _, sxx, _, syy, _, _ = predict(track.state, age, self._noise)
                apart_m = math.hypot(x - state.x, y - state.y)
                is_named = report.name in track.names
                # Where tracks have no names, only the end of one says that the next may be of another target.
                is_newcomer = not is_named if report.name else track.ended
                if is_newcomer and not self._may_resume(track.state, state, apart_m):
                    continue
                if self._codec.name_bits:
                    variance_m2 = (sxx + syy + state.sxx + state.syy) * 0.5 + age * self._turn_m2
                    cost = apart_m * apart_m / variance_m2 / (SAME_NAME_GATE if is_named else NEW_NAME_GATE)
                    # Its leader may have dropped a wrong course, and found the target within its reach.
                    if is_named and age:
                        cost = min(cost, math.dist(track.state[:2], state[:2]) / (age * self._step_m))
                else:
                    cost = apart_m / self._apart_m
                if cost < 1.0 and cost - is_named < least:
                    best, least = track, cost - is_named
        return best

    def _may_resume(self, last: State, state: State, off_course_m: float) -> bool:
        sigma_m = math.sqrt((last.spread_m2 + state.spread_m2) / 2)
        return min(off_course_m, math.dist(last[:2], state[:2])) < self._detour_m + DETOUR_SIGMAS * sigma_m

    def _new_id(self, name: int) -> int:
        if name > 0:
            return name
        self._next_id += 1
        return self._next_id - 1
