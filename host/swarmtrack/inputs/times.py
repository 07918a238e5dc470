"""A recording's `time` column, as seconds from its start."""

import math
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from ..limits import MAX_RECORDING_S
from .table import Table

Origin = datetime | int

_MAX_DAYS = MAX_RECORDING_S // 86_400
# A first or last time is remarked on if it is this far from the others, and this many times their span.
_STRAY_GAP_S = 3600
_STRAY_SPANS = 10
_LOG_MARGIN_S = 60  # receivers log a point at least this often, so the ends can be interpolated
_UNIX_TIMES_S = (946_684_800, 4_102_444_800)  # the years 2000 to 2099; other large times are a logger's own
_SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2099, as a spreadsheet counts days


def start_of(table: Table) -> tuple[Origin, NDArray[np.float64]]:
    """Time 0, and the times from it. For stamps and Unix times it is the whole second of the first row."""
    origin: Origin
    if stamps := table.stamps("time"):
        origin = min(stamps).replace(microsecond=0)
    else:
        first = table.numbers("time").min() if len(table) else 0
        origin = math.floor(first) if first > MAX_RECORDING_S else 0
    time_s = _seconds(table, origin)
    # An early stray becomes the start, and so puts all the good rows beyond the limit.
    beyond_s = time_s[time_s > MAX_RECORDING_S]
    if 2 * len(beyond_s) > len(time_s) and np.ptp(beyond_s) <= MAX_RECORDING_S:
        raise table.error(time_s.argmin(), f"time is more than {_MAX_DAYS} days before most of the others")
    first_day, last_day = _SPREADSHEET_DAYS
    if len(time_s) and first_day <= time_s.min() <= last_day and np.ptp(time_s) <= _MAX_DAYS:
        table.warn(0, "time is read as seconds; if it is a spreadsheet's date, save it as an ISO 8601 stamp")
    return origin, _checked(table, time_s)


def times_from(table: Table, origin: Origin) -> NDArray[np.float64]:
    return _checked(table, _seconds(table, origin))


def utc_of(origin: Origin) -> datetime | None:
    """The date of time 0, where a recording's times tell it."""
    if isinstance(origin, datetime):
        return origin.astimezone(UTC) if origin.tzinfo else None
    return datetime.fromtimestamp(origin, UTC) if _UNIX_TIMES_S[0] <= origin <= _UNIX_TIMES_S[1] else None


def meeting(table: Table, origin: Origin, duration_s: float) -> Table:
    """The rows of a receiver's log, which may span months, from just before a recording to just after."""
    if utc_of(origin) is None:
        raise table.error(
            0,
            "its times are UTC, but the readings' have no zone or count from 0; "
            "give the readings as Unix times, or as stamps such as 2026-03-01T10:00:00+01:00",
        )
    time_s = _seconds(table, origin)
    is_near = (time_s >= -_LOG_MARGIN_S) & (time_s <= duration_s + _LOG_MARGIN_S)
    if not is_near.any():
        row = abs(time_s - duration_s / 2).argmin()
        gap_s, side = max((-time_s[row], "before"), (time_s[row] - duration_s, "after"))
        raise table.error(
            row,
            f"even this point is {gap_s / 3600:,.2f} hours {side} the readings; "
            "is it the right track, and are both clocks and time zones right?",
        )
    return table.select(is_near)


def _seconds(table: Table, origin: Origin) -> NDArray[np.float64]:
    stamps = table.stamps("time")
    if not len(table):
        return np.empty(0)
    if stamps is None and isinstance(origin, int):
        return np.round(table.numbers("time") - origin, 6) if origin else table.numbers("time")
    if stamps and stamps[0].tzinfo and isinstance(origin, int) and origin:  # a Unix time
        return np.array([stamp.timestamp() - origin for stamp in stamps]).round(6)
    if stamps and isinstance(origin, datetime) and (stamps[0].tzinfo is None) == (origin.tzinfo is None):
        return np.array([(stamp - origin).total_seconds() for stamp in stamps])
    raise table.error(0, "give the times as the readings do: in seconds, or as stamps with or without a zone")


def _checked(table: Table, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
    for row in np.flatnonzero(abs(time_s) > MAX_RECORDING_S)[:1]:
        hint = "" if ":" in table.texts("time")[row] else "; is it in seconds?"
        raise table.error(row, f"time is more than the limit of {_MAX_DAYS} days from the start{hint}")
    if len(time_s) > 2:
        _remark_on_stray(table, time_s)
    return time_s


def _remark_on_stray(table: Table, time_s: NDArray[np.float64]) -> None:
    """Within the limit it may be true, such as an animal's one visit on another day, so it is kept."""
    for row, side in (time_s.argmin(), "before"), (time_s.argmax(), "after"):
        others_s = np.delete(time_s, row)
        gap_s = abs(others_s - time_s[row]).min()
        if gap_s > max(_STRAY_GAP_S, _STRAY_SPANS * np.ptp(others_s)):
            table.warn(row, f"time is {gap_s / 3600:,.1f} hours {side} all the others; is it a stray?")
