"""The gateway's logic, with no I/O: serial bytes in; rows, health, notices and reply bytes out.

The rows of a period are final when the first frame stamped `latency` periods later arrives, before that
frame is read. Track time never runs backwards, even where the network's does.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmtrack_protocol import bits, frames, kinds, readings

from ..schemes import find_scheme
from ..site import Layout, Site
from .formats import FIRST_VERSION, Formats
from .stream import Frame, Notice, Received, Stream
from .tracker import Row, Tracker

# A sink that has restarted may be this far behind the time that it last wrote, in the same network.
STEP_BACK_S = 2.0
# No track outlives a gap of this many periods.
MAX_GAP_PERIODS = 1000


class Final(NamedTuple):
    """The rows of one period; there may be none."""

    time_s: float
    rows: list[Row]
    utc_s: float | None = None


class Health(NamedTuple):
    time_s: float
    utc_s: float | None
    node: int
    parent: int
    hops: int
    battery: float  # share of a full charge
    settings: int  # version
    boots: int  # low bits of the count
    dropped: int


@dataclass(slots=True)
class Update(Received):
    track: list[Final] = field(default_factory=list)
    smoothed: list[Final] = field(default_factory=list)
    health: list[Health] = field(default_factory=list)
    outages_s: list[tuple[float, float]] = field(default_factory=list)  # spans with no frame


class Gateway:
    def __init__(self, site: Site, layout: Layout) -> None:
        self.site = site
        self.layout = layout
        self.period_ms = site.period_ms
        self.formats = Formats(site, layout)
        self.stream = Stream(self.formats)
        self.wire = self.formats.own  # of the frame last applied
        self.tracker = self._new_tracker()
        latency_s = site.tracking.latency_s or site.period_s
        self.latency_periods = max(1, math.ceil(latency_s / site.period_s - 1e-9))
        self.lag_periods = site.tracking.smoothing_periods
        self.period: int | None = None  # the newest that the sink has stamped
        self.period_utc_s: float | None = None
        self.final_period = 0
        self.origin_period = kinds.ORIGIN_PERIOD  # the network period at track time 0

    @property
    def time_s(self) -> float:
        """Track time at the newest tick."""
        return -math.inf if self.period is None else self.time_of(self.period)

    @property
    def final_s(self) -> float:
        """Track time up to which the rows are final."""
        return -math.inf if self.period is None else self.time_of(self.final_period)

    def time_of(self, period: int) -> float:
        return (period - self.origin_period) * self.period_ms / 1000

    def time_at(self, utc_s: float) -> float:
        """Track time by the wall clock, and later than any seen. A site's very first is 0."""
        if self.period is None:
            return 0.0
        elapsed_s = 0.0 if self.period_utc_s is None else utc_s - self.period_utc_s
        return self.time_s + max(elapsed_s, self.site.period_s)

    def feed(self, data: bytes, utc_s: float | None = None) -> Update:
        """Read bytes from the sink, cut anywhere. `utc_s` is when they arrived, where that is known."""
        update = Update()
        self.stream.feed(data, update, utc_s)
        for frame in update.frames:
            self.apply(frame, update)
        return update

    def finish(self) -> Update:
        """The end of a capture: read what still waits for a frame that will never come."""
        update = Update()
        self.stream.finish(update)
        for frame in update.frames:
            self.apply(frame, update)
        return update

    def clock_frame(self, time_s: float) -> bytes:
        """The answer to `Update.hello`: the track time now."""
        period, phase_ms = divmod(round(time_s * 1000), self.site.period_ms)
        return self.stream.command(frames.CLOCK, (period + self.origin_period) & frames.MAX_COUNT, phase_ms)

    def set_frame(self, changes: dict[int, int], request: int = 0) -> bytes:
        """Has the sink spread new values, each under its index among the sorted names of the tuning.

        Empty while the sink was flashed from an earlier site file, since the values are in this one's units.
        """
        if self.stream.version != FIRST_VERSION and self.stream.site != self.formats.own.fingerprint:
            return b""
        records = b"".join(bits.pack(kinds.CHANGE_FIELDS, change) for change in changes.items())
        return self.stream.command(frames.SET, request, records)

    def carry_on(self, time_s: float, utc_s: float | None) -> None:
        """Take the newest period, if any, to be this track time, which an earlier gateway reached."""
        periods = math.ceil(time_s / self.site.period_s - 1e-6)
        if self.period is None:
            self.period = self.final_period = kinds.ORIGIN_PERIOD + periods
        self.origin_period = self.period - periods
        self.period_utc_s = utc_s

    def apply(self, frame: Frame, update: Update) -> None:
        """Act on the next frame in order. Stored frames given to it again give the same rows."""
        if frame.period != self.period:
            self._advance(frame, update)
        if (wire := self.formats.known[frame.version, frame.site]) is not self.wire:
            self.wire = wire
            self.tracker = self._new_tracker()
        if frame.type == frames.TICK:
            self.stream.counts.dropped_by_sink = frame.payload
            return
        try:
            if frame.kind == kinds.HEALTH:
                node, parent, hops, battery, *rest = bits.unpack(kinds.HEALTH_FIELDS, frame.payload)
                update.health.append(
                    Health(self.time_s, frame.utc_s, node, parent, hops, battery / 255, *rest)
                )
            elif not (frame.kind == kinds.READINGS and readings.is_raw(frame.payload)):
                self.tracker.on_report(frame.kind, frame.payload, frame.period)
        except (IndexError, ValueError):
            self.stream.counts.malformed += 1

    def _new_tracker(self) -> Tracker:
        return find_scheme(self.site).tracker(self.site, self.layout, self.wire)

    def _advance(self, frame: Frame, update: Update) -> None:
        period = frame.period
        if period - 1 == self.period:
            self.period, self.period_utc_s = period, frame.utc_s
            self._finalise(period - self.latency_periods, update)
            return
        before_s = self.time_s
        if self.period is None:
            self.final_period = period - self.latency_periods
        elif period < self.period:
            if (self.period - period) * self.site.period_s <= STEP_BACK_S:
                return
            self._start_over(frame, self.period, update)
        elif period > self.period + MAX_GAP_PERIODS + self.latency_periods:
            self._start_over(frame, self.period, update)
        self.period, self.period_utc_s = period, frame.utc_s
        update.outages_s.append((before_s, self.time_s))
        self._finalise(period - self.latency_periods, update)

    def _start_over(self, frame: Frame, last_period: int, update: Update) -> None:
        """The network's time has jumped: end the tracks, and carry track time on by the wall clock."""
        self._finalise(last_period, update)
        if frame.period < last_period:
            time_s = self.time_at(frame.utc_s or -math.inf)
            periods = max(round(time_s / self.site.period_s), last_period - self.origin_period + 1)
            self.origin_period = frame.period - periods
            update.notices.append(Notice("new epoch", "the network's time began again; track time goes on"))
        self.tracker = self._new_tracker()
        self.final_period = frame.period - 1

    def _finalise(self, last_period: int, update: Update) -> None:
        smoothed = getattr(self.tracker, "smoothed", None)
        for period in range(self.final_period + 1, last_period + 1):
            update.track.append(self._final(period, self.tracker.rows(period)))
            if smoothed:
                update.smoothed.append(self._final(period - self.lag_periods, smoothed(period)))
            self.final_period = period

    def _final(self, period: int, rows: list[Row]) -> Final:
        assert self.period is not None
        utc_s = self.period_utc_s and self.period_utc_s - (self.period - period) * self.period_ms / 1000
        rows = [row for row in rows if math.isfinite(sum(row[1:8]))]
        return tuple.__new__(Final, (self.time_of(period), rows, utc_s))
