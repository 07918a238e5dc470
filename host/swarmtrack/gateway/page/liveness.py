"""Whether what the gateway knows is of the present. The page and `/health` both go by this."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ..service import LISTENING, News, Service

# A sink writes a tick in every period. A slow disk may hold the gateway up for a moment.
QUIET_PERIODS = 3
QUIET_S = 4.0

SILENT = "sink silent"
CATCHING_UP = "catching up"
READING_CAPTURE = "reading a capture"


class Status(NamedTuple):
    sink: str  # LISTENING only while the track is live
    age_s: float | None  # of the newest period, if there has been one

    @property
    def is_live(self) -> bool:
        return self.sink == LISTENING


class Liveness:
    """Is told in the tracking thread, and may be asked in any, also while that one is stuck."""

    def __init__(self, service: Service, clock_s: Callable[[], float]) -> None:
        self._service = service
        self._clock_s = clock_s
        self._quiet_s = max(QUIET_S, QUIET_PERIODS * service.site.period_s)
        stored_utc_s = service.gateway.period_utc_s
        stored_for_s = 0.0 if stored_utc_s is None else max(0.0, time.time() - stored_utc_s)
        # The sink's state, its newest period, and when that was by the clock. They change together.
        self._newest = service.sink, service.gateway.known_time_s, clock_s() - stored_for_s

    def tell(self, news: News) -> None:
        _, before_s, heard_s = self._newest
        backlog_s = self._backlog_s()
        if news.time_s != before_s:
            heard_s = self._clock_s() - backlog_s
        sink = news.sink
        if sink == LISTENING and self._service.gateway.dating.file_time_s is not None:
            sink = READING_CAPTURE
        elif sink == LISTENING and backlog_s > self._quiet_s:
            sink = CATCHING_UP
        self._newest = sink, news.time_s, heard_s

    def status(self) -> Status:
        sink, time_s, heard_s = self._newest
        age_s = self._clock_s() - heard_s
        if sink == LISTENING and age_s > self._quiet_s:
            sink = SILENT
        return Status(sink, None if time_s is None else round(age_s, 3))

    def _backlog_s(self) -> float:
        """How far the track is behind the sink, which first sends what it has held back."""
        gateway = self._service.gateway
        if gateway.stream.newest is None or gateway.period is None:
            return 0.0
        return max(0, gateway.stream.newest.period - gateway.period) * self._service.site.period_s
