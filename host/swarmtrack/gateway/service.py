"""The running gateway, apart from its port: it stores what arrives and tells its listeners.

The sink is told to forget a frame only once that frame is committed, so the process may die at any moment.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from swarmtrack_protocol import kinds
from swarmtrack_protocol.serial import frames

from ..site import Layout, Site
from ..site.names import tag_names
from .core import Final, Gateway, Update
from .events import Event
from .line.items import Frame
from .line.stream import Counts, Notice
from .presence.state import Whereabouts
from .rollout import Progress
from .settings import InForce, Request
from .storage import clouds, heat, recovery
from .storage.anchor import keep_map
from .storage.recorder import Recorder
from .storage.store import Store
from .updates import Updates
from .watch import NodeState, Watch

# Commits are spaced to spare an SD card, and close enough for the sink's backlog to bridge them.
COMMIT_ROWS_S = 0.5
COMMIT_TICKS_S = 5.0
COMMIT_FRAMES = 400
MAX_CONSOLE_LINES_A_MINUTE = 300
RECENT_EVENTS = 200
OFFER_SETTINGS_S = 0.5

LISTENING = "listening"


class News(NamedTuple):
    """What has changed. Listeners may keep it, and hand it to other threads."""

    time_s: float | None
    utc_s: float | None
    sink: str  # LISTENING, or what is wrong
    counts: Counts
    track: list[Final]
    events: list[Event]
    nodes: list[NodeState]
    targets: dict[int, Whereabouts]  # all that are known, changed or not
    redated_log: list[Event] | None  # the recent events before these, if their dates have changed
    update: Progress | None = None  # of the folder's latest

    @property
    def zones(self) -> dict[int, list[str]]:
        """Of every present target, in order of entry."""
        return {number: list(each.zones) for number, each in self.targets.items() if each.is_present}


class Listener(Protocol):
    """One with tables that can fill has `overflows`, as a tracker does."""

    def tell(self, news: News) -> None:
        """Must not wait for anything."""


class Service:
    gateway: Gateway
    watch: Watch

    def __init__(
        self,
        site: Site,
        layout: Layout,
        folder: Path,
        with_overrides: Callable[[Sequence[str]], Site] | None = None,
    ) -> None:
        """`with_overrides` gives the site with settings changed over the air.

        After an update `site` and `layout` may be others than those given: see `updates`.
        """
        self.folder = folder
        self.sink = "not connected"
        self.heard_s = -math.inf  # by the monotonic clock
        self.rows = 0
        self._with_overrides = with_overrides
        self._listeners: list[Listener] = []
        self._pending_frames = 0
        self._commit_within_s = math.inf
        self._committed_s = self._offered_s = self._console_minute_s = -math.inf
        self._console_lines = 0
        self._request: Request | None = None
        self._sink_format: int | None = None
        self.store = Store(folder, has_rooms=bool(site.rooms))
        try:
            self.updates = Updates(self.store, folder, site, layout)
            self.site, self.layout = site, layout = self.updates.site, self.updates.layout
            self.store.put_meta("sink_format", None)
            self.settings = InForce(**self.store.meta("settings", {"overrides": []}))
            self._recorder = Recorder(site, layout, folder / "recordings", self.store.file_mode)
            self._recover()
            keep_map(self.store, site, layout)
            self._heat = heat.Blocks(self.store, heat.Grid.of(layout))
            self.store.put_meta("period_s", site.period_s)
            self.store.put_meta("tag_names", tag_names(site))
            recovery.save(self.store, self.gateway, self.watch)
            self.store.commit()
        except BaseException:
            self.store.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._listeners.clear()  # they have been closed
        try:
            # After an error the state may be ahead of the store. The sink still has those frames.
            if error_type is None:
                self._correct_dates(self.gateway.dating.settle)
                self.commit()
            self._recorder.close()
        finally:
            self.updates.close()
            self.store.close()

    def attach(self, listener: Listener) -> None:
        self._listeners.append(listener)
        listener.tell(self._news([], [], self.watch.nodes))
        self._log_store_notices()

    def feed(self, data: bytes, utc_s: float | None, monotonic_s: float | None = None) -> bytes:
        """Take bytes from the sink, or none after a wait. Returns what to write to it."""
        gateway = self.gateway
        now_s = time.monotonic()
        if monotonic_s is not None:  # the line is live
            self.updates.look_for_order(gateway.stream, monotonic_s)
        update = gateway.feed(data, utc_s, monotonic_s)
        if monotonic_s is not None and utc_s is not None:
            self._exchange_updates(update, utc_s)
        if update.frames or update.hello:
            self.heard_s = now_s
        sink = LISTENING if update.frames else "wrong sink" if gateway.stream.mismatch else self.sink
        self._take(update, sink, utc_s)
        reply = update.reply + self._exchange_settings(update, now_s)
        if update.hello and utc_s is not None:
            reply += self.gateway.clock_frame(self.gateway.time_at(utc_s))
        if self._pending_frames >= COMMIT_FRAMES or now_s - self._committed_s >= self._commit_within_s:
            self.commit()
            reply += self.gateway.stream.confirmation()
        return reply

    def wait(self, utc_s: float, monotonic_s: float) -> None:
        """In place of `feed` while there is no port, since the wall clock may be set meanwhile."""
        self._correct_dates(partial(self.gateway.dating.read_clocks, utc_s, monotonic_s))
        if self._commit_within_s < math.inf:
            self.commit()

    def finish_capture(self) -> None:
        self._take(self.gateway.finish(), "end of capture")
        self._correct_dates(self.gateway.dating.close_file)
        self.commit()

    def note(self, kind: str, text: str, sink: str | None = None) -> None:
        """Log something that happened outside the stream, and perhaps the sink's new state."""
        self._take(Update(notices=[Notice(kind, text)]), sink or self.sink)

    def commit(self) -> None:
        self._log_store_notices()
        recovery.save(self.store, self.gateway, self.watch)
        self._heat.catch_up()
        self.updates.save()
        self._recorder.flush()
        self.store.commit()
        self._pending_frames = 0
        self._committed_s = time.monotonic()
        self._commit_within_s = math.inf
        self._log_store_notices()

    def _log_store_notices(self) -> None:
        if notices := self.store.notices.copy():
            self.store.notices.clear()
            self._take(Update(notices=notices), self.sink)

    def _correct_dates(self, correct: Callable[[Update], None]) -> None:
        update = Update()
        correct(update)
        self._take(update, self.sink)

    def _recover(self) -> None:
        site = self.site
        if self.settings.overrides and self._with_overrides and not self.updates.is_following:
            site = self._with_overrides(self.settings.overrides)
        self.gateway, self.watch = recovery.recover(self.store, site, self.layout)
        now = Final(self.gateway.time_s, [], self.gateway.period_utc_s)
        self.store.add(Update(), self.watch.presence.forget_removed(now))

    def _take(self, update: Update, sink: str, utc_s: float | None = None) -> None:
        if not (update.frames or update.notices or update.redatings or sink != self.sink):
            return
        self.sink = sink
        redated_log = self._redate(update) if update.redatings or update.step else None
        if update.stretches:
            self.store.add_stretches(update, self.site.period_s)
        for index, frame in enumerate(update.frames):
            if frame.kind == kinds.READINGS and frame.type == frames.REPORT:
                self._record_readings(frame, update.dates_s[index], update)
        for listener in self._listeners:
            if update.frames and (overflows := getattr(listener, "overflows", None)):
                self.gateway.count_overflows(overflows, update)
        events = self.watch.observe(update)
        if update.notices:
            events = self._logged(update.notices, time.time() if utc_s is None else utc_s) + events
        rows_before = self.rows
        for final in update.track:
            self.rows += len(final.rows)
        if self._listeners:
            changed = {health.node for health in update.health} | {
                event.node for event in events if event.node
            }
            nodes = self.watch.nodes if update.redatings else changed
            news = self._news(update.track, events, nodes, redated_log)
            for listener in self._listeners:
                listener.tell(news)
        self.store.add(update, events, self.watch.presence.take_room_rows())
        if self.rows > rows_before:
            clouds.add(self.store, update.track)
        self._pending_frames += len(update.frames)
        if self.rows > rows_before or events or update.health or update.redatings:
            self._commit_within_s = min(self._commit_within_s, COMMIT_ROWS_S)
        elif self._commit_within_s > COMMIT_TICKS_S:
            self._commit_within_s = COMMIT_TICKS_S

    def _redate(self, update: Update) -> list[Event]:
        """Gives the recent events as they are now dated."""
        for redating in update.redatings:
            self.store.redate(redating)
            self.watch.redate(redating)
        if update.step:
            self.store.redate_log(update.step)
            self._recorder.close()  # a recording's times are by one clock
        return self.store.latest_events(RECENT_EVENTS)

    def _news(
        self,
        track: list[Final],
        events: list[Event],
        nodes: Iterable[int],
        redated_log: list[Event] | None = None,
    ) -> News:
        gateway, watch = self.gateway, self.watch
        states = [watch.nodes[node] for node in nodes if node in watch.nodes]
        counts = Counts(**vars(gateway.stream.counts))
        now = (gateway.known_time_s, gateway.period_utc_s)
        return News(
            *now,
            self.sink,
            counts,
            track,
            events,
            states,
            watch.presence.whereabouts(),
            redated_log,
            self.updates.progress(),
        )

    def _logged(self, notices: list[Notice], utc_s: float) -> list[Event]:
        events = []
        for kind, text in notices:
            if kind == "console":
                if time.monotonic() - self._console_minute_s > 60:
                    self._console_minute_s, self._console_lines = time.monotonic(), 0
                self._console_lines += 1
                if self._console_lines > MAX_CONSOLE_LINES_A_MINUTE:
                    continue
                if self._console_lines == MAX_CONSOLE_LINES_A_MINUTE:
                    text = "too much text from the sink: the rest of this minute's is left out"
            events.append(Event(self.gateway.known_time_s, utc_s, kind, text))
        return events

    def _record_readings(self, frame: Frame, utc_s: float | None, update: Update) -> None:
        gateway = self.gateway
        if gateway.dating.file_time_s is not None:
            utc_s = None  # a capture's date is a guess
        self._recorder.wire = gateway.formats.known[frame.version, frame.site]
        try:
            scenario = self._recorder.on_report(
                frame.payload, frame.period, gateway.time_of(frame.period), utc_s
            )
        except (IndexError, ValueError):
            gateway.count_malformed(update)
            return
        if scenario:
            update.notices.append(Notice("recording", f"raw readings are being saved for {scenario}"))

    def _exchange_updates(self, update: Update, utc_s: float) -> None:
        stream = self.gateway.stream
        self.updates.exchange(update, stream, utc_s, self.watch.memory.silent)
        if self.updates.new_overrides is not None:
            self.settings, self.updates.new_overrides = InForce(self.updates.new_overrides), None
            self.store.put_meta("settings", asdict(self.settings))
        if stream.heard_version != self._sink_format:
            self._sink_format = stream.heard_version
            self.store.put_meta("sink_format", self._sink_format)
            self._commit_within_s = 0
        if any(notice.kind == "update" for notice in update.notices):
            self._commit_within_s = 0  # a step is stored before the sink hears of it
        elif update.packets or update.standings:
            self._commit_within_s = min(self._commit_within_s, COMMIT_ROWS_S)

    def _exchange_settings(self, update: Update, now_s: float) -> bytes:
        request = self._request
        if request and update.settings and update.settings[1] == request.number:
            self._change_settings(*self.settings.answered(request, update.settings))
            request.withdraw(self.folder)
            self._request = None
        elif self.settings.version and self.settings.is_undone_by_flashing(update.frames):
            self._change_settings(
                InForce([]), "the sink was flashed anew, so the site file's own apply again"
            )
        if now_s - self._offered_s < OFFER_SETTINGS_S:
            return b""
        self._offered_s = now_s
        self._request = request = Request.waiting_in(self.folder)
        return self.gateway.set_frame(dict(enumerate(request.values)), request.number) if request else b""

    def _change_settings(self, settings: InForce, text: str) -> None:
        """Trackers depend on the settings too, so the gateway starts again from its stored frames."""
        stream, dating = self.gateway.stream, self.gateway.dating
        self.settings = settings
        self.store.put_meta("settings", asdict(self.settings))
        self.note("settings", f"settings {text}")
        self.commit()
        self._recover()
        stream.formats = self.gateway.formats
        self.gateway.stream, self.gateway.dating = stream, dating
