"""The gateway's logic, with no I/O: serial bytes in; rows, health, notices and reply bytes out.

The rows of a period are final when the first frame stamped `latency` periods later arrives, before that
frame is read. Track time never runs backwards, even where the network's does.

A stretch is a span with one tracker and an unbroken count of periods. All tracks end with their stretch.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from swarmtrack_protocol import kinds
from swarmtrack_protocol.link.changes import encode_records
from swarmtrack_protocol.link.health import decode_health
from swarmtrack_protocol.messages import readings
from swarmtrack_protocol.serial import frames

from ..schemes import find_scheme
from ..schemes.spec import NewTracker
from ..site import Layout, Site
from ..tracking.rows import Row, Tracker
from .line.dating import REJOIN_S, Dated, Dating, Movable
from .line.formats import FIRST_VERSION, Formats
from .line.items import Frame
from .line.stream import Notice, Stream, is_standing
from .tracker import Ids

# No track outlives a gap of this many periods.
MAX_GAP_PERIODS = 1000
# A longer pause is more likely a wrong clock, and track time leaves it out. At the shortest period it would
# take half of the network's count.
MAX_PAUSE_S = 300 * 86_400
_FULL_BATTERY = 255  # in a health report

LIMIT_REACHED = "limit reached"
UNREADABLE = "unreadable report"
PACKETS_DROPPED = "packets dropped"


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
    overflows: int = 0  # a bit for each table that has been full; not stored


class Trouble(NamedTuple):
    """Something that may happen at every frame, and is worth an event now and then."""

    time_s: float
    utc_s: float | None
    kind: str
    text: str
    node: int | None = None


@dataclass(slots=True)
class Update(Dated):
    track: list[Final] = field(default_factory=list)
    smoothed: list[Final] = field(default_factory=list)
    health: list[Health] = field(default_factory=list)
    outages_s: tuple[tuple[float, float], ...] = ()  # spans with no frame
    troubles: list[Trouble] = field(default_factory=list)
    stretches: tuple[tuple[int, float], ...] = ()  # first frame, by index, and its time


class Gateway:
    def __init__(
        self, site: Site, layout: Layout, new_tracker: NewTracker | None = None, learnt: object = None
    ) -> None:
        """It is handed a way to make its tracker, or else takes that of the site's scheme."""
        self._new_tracker = new_tracker or find_scheme(site).tracker
        self.site = site
        self.layout = layout
        self.period_ms = site.period_ms
        self.formats = Formats(site, layout)
        self.stream = Stream(self.formats)
        self.wire = self.formats.own  # of the frame last applied
        self.dating = Dating(site.period_s)
        self.ids = Ids(site)
        self._start_tracker(learnt)
        latency_s = site.tracking.latency_s or site.period_s
        self.latency_periods = max(1, math.ceil(latency_s / site.period_s - 1e-9))
        self.lag_periods = site.tracking.smoothing_periods
        self.period: int | None = None  # the newest that the sink has stamped
        self.final_period = 0
        self.origin_period = kinds.ORIGIN_PERIOD  # the network period at track time 0
        self._boot: int | None = None  # of the frame last applied
        self._heard: Frame | None = None  # the first frame of the newest period

    @property
    def period_utc_s(self) -> float | None:
        """When the newest period began."""
        return self.dating.newest_s

    @property
    def time_s(self) -> float:
        """Track time at the newest tick."""
        return -math.inf if self.period is None else self.time_of(self.period)

    @property
    def known_time_s(self) -> float | None:
        """As `time_s`, but None before the first tick."""
        return None if self.period is None else self.time_s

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
        return self.time_s + self._pause_s(self.period_utc_s, utc_s + self.dating.lead_s)

    def feed(self, data: bytes, utc_s: float | None = None, monotonic_s: float | None = None) -> Update:
        """Read bytes from the sink, cut anywhere. `utc_s` is when they arrived, where that is known.

        `monotonic_s` is the same moment by a clock that is never set.
        """
        update = Update()
        self.stream.feed(data, update, utc_s)
        if utc_s is not None:
            if monotonic_s is not None:
                self.dating.read_clocks(utc_s, monotonic_s, update)
            newest, heard = self.stream.newest, self._heard
            if newest and not (heard and heard.period == newest.period and heard.life == newest.life):
                self._heard = newest
                self.dating.hear(newest.life, newest.period, utc_s, update)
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
        """Has a sink of format 1 or 2 spread new values, each under its index among the sorted names.

        Empty while the sink was flashed from an earlier site file, since the values are in this one's units.
        """
        if self.stream.version != FIRST_VERSION and self.stream.site != self.formats.own.fingerprint:
            return b""
        return self.stream.command(frames.SET, request, encode_records(changes))

    def replay(self, stored: list[Frame], time_s: float) -> Update:
        """Read again the last frames of a stretch, if any, with which an earlier gateway reached `time_s`."""
        update = Update()
        periods = math.ceil(time_s / self.site.period_s - 1e-6)
        if not stored:
            self.period = self.origin_period + periods
            self.final_period = self.period - 1
            return update
        self.origin_period = max(frame.period for frame in stored) - periods
        for frame in stored:
            self.apply(frame, update)
        self._boot = stored[-1].boot
        return update

    def resume(self, life: int | None, utc_s: float | None, unsettled: Movable | None) -> None:
        """After `replay`: the life and the date of the last stored frame."""
        assert self.period is not None
        self.dating.life = None if self._boot is None else life
        self.dating.resume(self.period, utc_s, unsettled)

    def is_jump(self, before: int, period: int) -> bool:
        """Whether no track can go on from the one period to the other."""
        is_back = (before - period) * self.site.period_s > REJOIN_S
        return is_back or period > before + MAX_GAP_PERIODS + self.latency_periods

    def apply(self, frame: Frame, update: Update) -> None:
        """Act on the next frame in order. Stored frames given to it again give the same rows."""
        dating = self.dating
        if frame.life != dating.life or self.formats.known[frame.version, frame.site] is not self.wire:
            self._change_sink(frame, update)
        elif frame.period - 1 == self.period:
            self.period = frame.period
            dating.date(frame.period)
            self._finalise(frame.period - self.latency_periods, update)
        elif frame.period != self.period:
            assert self.period is not None
            self._advance(frame, self.is_jump(self.period, frame.period), update)
        update.dates_s.append(dating.newest_s)
        counts = self.stream.counts
        if frame.type == frames.TICK:
            if frame.payload > counts.dropped_by_sink:
                self._trouble(PACKETS_DROPPED, "the sink has had to drop radio packets", update, kinds.SINK)
            counts.dropped_by_sink = frame.payload
            return
        try:
            if is_standing(frame.kind, frame.payload):
                update.standings += (frame.payload,)
            elif frame.kind == kinds.HEALTH:
                node, parent, hops, battery, *rest = decode_health(frame.payload)
                update.health.append(
                    Health(self.time_s, dating.newest_s, node, parent, hops, battery / _FULL_BATTERY, *rest)
                )
            elif not (frame.kind == kinds.READINGS and readings.is_raw(frame.payload)):
                self.tracker.on_report(frame.kind, frame.payload, frame.period)
        except (IndexError, ValueError):
            self.count_malformed(update)

    def count_malformed(self, update: Update) -> None:
        self.stream.counts.malformed += 1
        text = "a report cannot be read. Were all boards flashed from this site file and its node list?"
        self._trouble(UNREADABLE, text, update)

    def count_overflows(self, overflows: Counter[str], update: Update) -> None:
        self.stream.counts.overflow += overflows.total()
        for limit in overflows:
            self._trouble(LIMIT_REACHED, limit, update)
        overflows.clear()

    def _trouble(self, kind: str, text: str, update: Update, node: int | None = None) -> None:
        update.troubles.append(Trouble(self.time_s, self.period_utc_s, kind, text, node))

    @property
    def learnt(self) -> object:
        """What the tracker has learnt of the site, which outlasts it: see `Tracker`."""
        return getattr(self.tracker, "learnt", None)

    def _start_tracker(self, learnt: object) -> None:
        self.tracker: Tracker = self._new_tracker(self.site, self.layout, self.wire)
        if learnt and (recall := getattr(self.tracker, "recall", None)):
            recall(learnt)
        self.ids.given.clear()

    def _change_sink(self, frame: Frame, update: Update) -> None:
        """The first frame, or the first since the sink restarted."""
        wire = self.formats.known[frame.version, frame.site]
        is_break = (
            self.period is None
            or wire is not self.wire
            or frame.boot == self._boot
            or self.is_jump(self.period, frame.period)
            or not self.dating.is_same_network(frame.life, frame.period)
        )
        self.wire, self._boot = wire, frame.boot
        self._advance(frame, is_break, update)
        self.dating.life = frame.life

    def _advance(self, frame: Frame, is_break: bool, update: Update) -> None:
        """Go to a period that is not simply the next."""
        before_s = self.time_s
        if is_break:
            self._begin_stretch(frame, update)
        elif self.period is not None and frame.period > self.period:
            self.period = frame.period
            self.dating.date(frame.period)
        else:
            return
        update.outages_s += ((before_s, self.time_s),)
        self._finalise(frame.period - self.latency_periods, update)

    def _begin_stretch(self, frame: Frame, update: Update) -> None:
        """End the tracks at their own time. If the count began again, track time goes on by the dates."""
        last_period, last_utc_s, period = self.period, self.period_utc_s, frame.period
        if last_period is not None:
            self._finalise(last_period, update)
        goes_on = last_period is not None and 0 < (period - last_period) * self.site.period_s <= MAX_PAUSE_S
        is_gap = goes_on and frame.life == self.dating.life
        (self.dating.begin_after_gap if is_gap else self.dating.begin)(frame.life, period, update)
        utc_s = self.dating.date(period)
        if last_period is not None and not goes_on:
            time_s = self.time_s + self._pause_s(last_utc_s, utc_s)
            self.origin_period = period - round(time_s / self.site.period_s)
            update.notices.append(Notice("new epoch", "the network's time began again; track time goes on"))
        self._start_tracker(self.learnt)
        self.period = period
        self.final_period = period - (self.latency_periods if last_period is None else 1)
        update.stretches += ((len(update.dates_s), self.time_s),)

    def _pause_s(self, from_utc_s: float | None, utc_s: float | None) -> float:
        """The track time between two dates: at least a period, and no more if they cannot be believed."""
        pause_s = 0.0 if from_utc_s is None or utc_s is None else utc_s - from_utc_s
        return pause_s if self.site.period_s < pause_s <= MAX_PAUSE_S else self.site.period_s

    def _finalise(self, last_period: int, update: Update) -> None:
        smoothed = getattr(self.tracker, "smoothed", None)
        for period in range(self.final_period + 1, last_period + 1):
            update.track.append(self._final(period, self.tracker.rows(period)))
            if smoothed:
                update.smoothed.append(self._final(period - self.lag_periods, smoothed(period)))
            self.final_period = period
        if overflows := getattr(self.tracker, "overflows", None):
            self.count_overflows(overflows, update)

    def _final(self, period: int, rows: list[Row]) -> Final:
        assert self.period is not None
        utc_s = self.dating.newest_s
        if utc_s is not None:
            utc_s -= (self.period - period) * self.period_ms / 1000
        if rows:
            rows = self.ids.name([row for row in rows if row.has_place or row.room is not None])
        return tuple.__new__(Final, (self.time_of(period), rows, utc_s))
