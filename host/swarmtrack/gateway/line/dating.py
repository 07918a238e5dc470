"""The date of each network period. No I/O.

The network's count of periods gives the time between any two. The wall clock says only when period 0 was:
each frame's arrival gives a `zero`, which is never early and may be late, so the least one counts.

Invariant: dates never run backwards. Where the wall clock would have them do so, the dates that it has given
are moved back as far as earlier ones allow, and for the rest they run `lead_s` ahead of it.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from .stream import Notice, Received

UNSET_BEFORE_S = 978_307_200  # 2001: a computer without a battery clock starts in 1970 or 2000
MIN_STEP_S = 0.1  # a change against the monotonic clock that is more than the time taken to read the two
MAX_DRIFT = 200e-6  # between two crystals
# Frames are on time once they come at the network's own pace. Those that have waited come faster.
PACE_JITTER_S = 0.05
PACE_SHARE = 0.015  # a board that runs on an RC oscillator may be 1% off
STEADY_S = 10.0  # of that pace, before frames that all seem late are believed
# A clock that is still behind the dates after this long will not be set, so the earlier dates were wrong.
LEAD_PATIENCE_S = 3600
LEAD_SLEW = 0.25  # by which dates then run slow, until they meet it
REJOIN_S = 2.0  # a sink that has restarted may be this far behind the time that it last wrote


class Redating(NamedTuple):
    """The dates given so far that are later than `after_s` were wrong by `shift_s`."""

    after_s: float
    shift_s: float


class ClockStep(NamedTuple):
    """What the wall clock would show had it not been set, and what it shows."""

    from_s: float
    to_s: float


@dataclass(slots=True)
class Dated(Received):
    """The corrections apply to what came before these frames."""

    dates_s: list[float | None] = field(default_factory=list)  # when each frame's period began
    redatings: tuple[Redating, ...] = ()
    step: ClockStep | None = None


@dataclass
class Movable:
    """The dates after `after_s`, which rest on the same evidence, and how far back they can go."""

    after_s: float = -math.inf
    room_s: float = math.inf


class Dating:
    def __init__(self, period_s: float) -> None:
        self.period_s = period_s
        self.life: int | None = None  # of the sink whose periods are being dated
        self.newest_s: float | None = None  # the last date given
        self.lead_s = 0.0
        self.is_resuming = False  # the last date is an earlier gateway's
        self.file_time_s: float | None = None  # where frames come from a capture
        self._tolerance_s = period_s / 2
        self._period = 0  # of the last date
        self._zero_s = 0.0  # the best evidence, by the wall clock
        self._zero_period = self._confirmed_period = 0  # when it came, and was last borne out
        self._is_inherited = False  # the evidence is an earlier gateway's, and this clock has not agreed yet
        self._is_settled = True
        self._early_zero_s = math.inf  # better evidence, to be acted on once frames keep pace
        self._pace = (0, math.inf, math.inf)  # since which period; the first and the least zero since
        self._heard: tuple[int | None, float] = (None, math.inf)  # the life last heard, and its zero
        self._file_zero_s: float | None = None
        self._stretch = self._session = Movable()
        self._wall_at_boot_s: float | None = None
        self._has_told_of_lead = False
        self._lead_period = 0  # when the lead last changed at once

    def resume(self, period: int, utc_s: float | None, movable: Movable | None) -> None:
        """Go on from an earlier gateway's last date, and from its `unsettled` dates."""
        self.is_resuming = True
        if utc_s is not None:
            self._anchor(period, utc_s, utc_s - period * self.period_s)
            self._stretch = self._session = movable or Movable(utc_s, 0)
            self._is_inherited, self._is_settled = True, movable is None

    def unsettled(self) -> Movable | None:
        """The dates that a later gateway may yet find to be wrong."""
        if self.newest_s is not None and self.newest_s < UNSET_BEFORE_S:
            return self._session
        return None if self._is_settled else self._stretch

    def read_clocks(self, utc_s: float, monotonic_s: float, out: Dated) -> None:
        """Where the wall clock has been set, all that it dated since the gateway started was wrong."""
        before_s, self._wall_at_boot_s = self._wall_at_boot_s, utc_s - monotonic_s
        step_s = 0.0 if before_s is None else self._wall_at_boot_s - before_s
        if abs(step_s) < MIN_STEP_S:
            return
        out.step = ClockStep(utc_s - step_s, utc_s)
        way = "forward" if step_s > 0 else "back"
        out.notices.append(Notice("clock", f"the computer's clock was set {way} by {abs(step_s):,.1f} s"))
        self._heard = (self._heard[0], self._heard[1] + step_s)
        self._early_zero_s, self._pace = math.inf, (0, math.inf, math.inf)
        if self.newest_s is not None and not self._is_inherited:
            self._move(self._session, self._zero_s + step_s, out)

    def hear(self, life: int, period: int, utc_s: float, out: Dated) -> None:
        """The first frame of the sink's newest period has arrived."""
        zero_s = utc_s - period * self.period_s
        is_awaited = life == self._heard[0] != self.life
        self._heard = (life, min(zero_s, self._heard[1]) if is_awaited else zero_s)
        if life != self.life or self.newest_s is None:
            return
        steady_s, least_s = self._keep_pace(period, zero_s)
        late_s = zero_s - self._zero_s
        doubt_s = self._tolerance_s + 2 * self._drift_s(self._confirmed_period, period)
        if late_s < -doubt_s:
            self._early_zero_s = min(zero_s, self._early_zero_s)
            if steady_s:
                self.settle(out)
        elif self.newest_s < UNSET_BEFORE_S <= utc_s:
            out.notices.append(Notice("clock", "the computer's clock was set while the gateway was stopped"))
            self._move(self._session, zero_s, out)
            self._stretch, self._is_settled = self._session, False
        elif late_s <= self._drift_s(self._zero_period, period):
            self._zero_s, self._zero_period = zero_s, period
        elif steady_s >= STEADY_S:
            if self._is_inherited and late_s > doubt_s:
                text = f"the computer's clock is {late_s:,.1f} s later than when the gateway last ran"
                out.notices.append(Notice("clock", text))
                self._move(self._stretch, least_s, out)
            self._zero_s, self._zero_period = least_s, period
        if abs(zero_s - self._zero_s) <= self._tolerance_s:
            self._is_inherited = False
            if steady_s:
                self._is_settled, self._confirmed_period = True, period
            if self.lead_s and utc_s >= UNSET_BEFORE_S:
                is_due = (period - self._lead_period) * self.period_s > LEAD_PATIENCE_S
                self.lead_s -= min(self.lead_s, LEAD_SLEW * self.period_s) if is_due else 0

    def settle(self, out: Dated) -> None:
        """Act on frames that came sooner than their dates: those before them had waited."""
        if self._early_zero_s < self._zero_s:
            self._move(self._stretch, self._early_zero_s, out)

    def is_same_network(self, life: int, period: int) -> bool:
        """Whether a sink that has restarted keeps the time that it had, as far as the wall clock can tell."""
        if self.is_resuming:
            return False
        if life != self._heard[0] or self.newest_s is None:
            return True
        doubt_s = self._tolerance_s + self._drift_s(self._confirmed_period, period)
        return -doubt_s <= self._heard[1] - self._zero_s <= doubt_s + self.period_s + REJOIN_S

    def begin(self, life: int, period: int, out: Dated) -> None:
        """Periods are counted anew from this one. With no evidence, it follows the last directly."""
        zero_s = self._heard[1] if life == self._heard[0] else self._file_zero_s
        self._file_zero_s = None
        last_s, since_zero_s = self.newest_s, period * self.period_s
        earliest_s = -math.inf if last_s is None else last_s + self.period_s
        if zero_s is None:
            if last_s is not None:
                self._anchor(period, earliest_s, earliest_s - self.lead_s - since_zero_s)
            return
        utc_s = max(zero_s + since_zero_s, earliest_s)
        self._anchor(period, utc_s, zero_s)
        self._stretch = Movable(-math.inf if last_s is None else last_s, utc_s - earliest_s)
        if last_s is None or (self.is_resuming and utc_s >= UNSET_BEFORE_S):
            self._session = self._stretch
        if last_s is not None and last_s < UNSET_BEFORE_S <= utc_s:
            out.notices.append(Notice("clock", "the times before this are by a clock that had not been set"))
        self._is_inherited = self._is_settled = False
        self._set_lead(utc_s - (zero_s + since_zero_s), out)

    def begin_after_gap(self, life: int, period: int, out: Dated) -> None:
        """The same count goes on, much later. That makes room to end a lead."""
        if (
            self.lead_s
            and life == self._heard[0]
            and self._heard[1] + period * self.period_s >= UNSET_BEFORE_S
        ):
            self.begin(life, period, out)

    def date(self, period: int) -> float | None:
        """Of a period no earlier than the last. Drift is spread over the periods up to the best evidence."""
        self.is_resuming = False
        if self.newest_s is None:
            return None
        periods = period - self._period
        counted_s = self.newest_s + periods * self.period_s
        error_s = self._zero_s + self.lead_s + period * self.period_s - counted_s
        if period < self._zero_period:
            error_s *= periods / (self._zero_period - self._period)
        least_s = -periods * self._tolerance_s
        self._period, self.newest_s = period, counted_s + max(error_s, least_s)
        return self.newest_s

    def open_file(self, file_time_s: float, last_period: int) -> None:
        """A capture holds no date, but its last frame was written when the file was last changed."""
        self.file_time_s = file_time_s
        self._file_zero_s = file_time_s - last_period * self.period_s

    def close_file(self, out: Dated) -> None:
        """Earlier epochs have pushed the last one late. A stored network's own count is believed."""
        if self.file_time_s is None or self.newest_s is None or self.is_resuming:
            return
        zero_s = self.file_time_s - self._period * self.period_s
        if zero_s < self._zero_s - MIN_STEP_S or (
            zero_s > self._zero_s + MIN_STEP_S and not self._is_inherited
        ):
            self._move(self._stretch, zero_s, out)
        self._is_settled = True

    def _anchor(self, period: int, utc_s: float, zero_s: float) -> None:
        self._period = self._zero_period = self._confirmed_period = period
        self.newest_s, self._zero_s = utc_s, zero_s
        self._early_zero_s, self._pace = math.inf, (0, math.inf, math.inf)

    def _drift_s(self, from_period: int, period: int) -> float:
        return MAX_DRIFT * abs(period - from_period) * self.period_s

    def _keep_pace(self, period: int, zero_s: float) -> tuple[float, float]:
        """For how long frames have come at the network's pace, and their least zero meanwhile."""
        since_period, first_s, least_s = self._pace
        elapsed_s = (period - since_period) * self.period_s
        jitter_s = min(PACE_JITTER_S, self._tolerance_s / 2)
        if elapsed_s <= 0 or abs(zero_s - first_s) > jitter_s + PACE_SHARE * min(elapsed_s, STEADY_S):
            elapsed_s, least_s = 0.0, zero_s
        least_s = min(least_s, zero_s)
        goes_on = 0 < elapsed_s < STEADY_S
        self._pace = (since_period, first_s, least_s) if goes_on else (period, zero_s, zero_s)
        return elapsed_s, least_s

    def _move(self, dates: Movable, zero_s: float, out: Dated) -> None:
        """Period 0 was at `zero_s` after all."""
        assert self.newest_s is not None
        wanted_s = zero_s - self._zero_s - self.lead_s
        is_unset = self.newest_s + wanted_s < UNSET_BEFORE_S <= self.newest_s
        shift_s = 0.0 if is_unset else max(wanted_s, -dates.room_s)
        if shift_s:
            out.redatings += (Redating(dates.after_s, shift_s),)
            self.newest_s += shift_s
            dates.room_s += shift_s
            if self._stretch.after_s > dates.after_s:
                self._stretch.after_s += shift_s
        self._zero_s, self._early_zero_s, self._is_inherited = zero_s, math.inf, False
        self._set_lead(shift_s - wanted_s, out)

    def _set_lead(self, lead_s: float, out: Dated) -> None:
        self.lead_s, self._lead_period = lead_s, self._period
        if lead_s > self.period_s and not self._has_told_of_lead:
            source = "the computer's clock" if self.file_time_s is None else "the capture's file time"
            text = f"{source} is {lead_s:,.1f} s behind the stored times, which go on in order"
            out.notices.append(Notice("clock", text))
        self._has_told_of_lead = lead_s > self.period_s
