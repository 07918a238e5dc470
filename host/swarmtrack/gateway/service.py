"""The running gateway, apart from its port: it stores what arrives and tells its listeners.

The sink is told to forget a frame only once that frame is committed, so the process may die at any moment.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from swarmtrack_protocol import frames, kinds

from ..site import Layout, Site
from . import recovery
from .core import Final, Gateway, Update
from .recorder import Recorder
from .settings import InForce, Request
from .store import Store
from .stream import Counts, Notice
from .watch import Event, NodeState, Watch

# Commits are spaced to spare an SD card, and close enough for the sink's backlog to bridge them.
COMMIT_ROWS_S = 0.5
COMMIT_TICKS_S = 5.0
COMMIT_FRAMES = 100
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
    zones: dict[int, list[str]]  # of every present target, in order of entry


class Listener(Protocol):
    def tell(self, news: News) -> None:
        """Must not wait for anything."""


class Service:
    gateway: Gateway
    watch: Watch
    _frames_since_snapshot: int

    def __init__(
        self,
        site: Site,
        layout: Layout,
        folder: Path,
        with_overrides: Callable[[Sequence[str]], Site] | None = None,
    ) -> None:
        """`with_overrides` gives the site with settings changed over the air."""
        self.site = site
        self.layout = layout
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
        self.store = Store(folder)
        try:
            self.settings = InForce(**self.store.meta("settings", {"overrides": []}))
            self._recorder = Recorder(site, layout, folder / "recordings")
            self._recover()
            self.store.put_meta("map", site.map.model_dump(mode="json"))
            self.store.put_meta("period_s", site.period_s)
            self.store.commit()
        except BaseException:
            self.store.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            # After an error the state may be ahead of the store. The sink still has those frames.
            if error_type is None:
                self.commit()
            self._recorder.close()
        finally:
            self.store.close()

    def attach(self, listener: Listener) -> None:
        self._listeners.append(listener)
        listener.tell(self._news([], [], list(self.watch.nodes.values())))

    def feed(self, data: bytes, utc_s: float | None) -> bytes:
        """Take bytes from the sink, or none after a wait. Returns what to write to it."""
        gateway = self.gateway
        update = gateway.feed(data, utc_s)
        now_s = time.monotonic()
        if update.frames or update.hello:
            self.heard_s = now_s
        self._take(
            update, LISTENING if update.frames else "wrong sink" if gateway.stream.mismatch else self.sink
        )
        reply = update.reply + self._exchange_settings(update, now_s)
        if update.hello and utc_s is not None:
            reply += self.gateway.clock_frame(self.gateway.time_at(utc_s))
        if self._pending_frames >= COMMIT_FRAMES or now_s - self._committed_s >= self._commit_within_s:
            self.commit()
            reply += self.gateway.stream.confirmation()
        return reply

    def finish_capture(self) -> None:
        self._take(self.gateway.finish(), "end of capture")
        self.commit()

    def note(self, kind: str, text: str, sink: str | None = None) -> None:
        """Log something that happened outside the stream, and perhaps the sink's new state."""
        self._take(Update(notices=[Notice(kind, text)]), sink or self.sink)

    def commit(self) -> None:
        gateway = self.gateway
        progress = {
            "time_s": self._time_s(),
            "utc_s": gateway.period_utc_s,
            "counts": asdict(gateway.stream.counts),
        }
        self.store.put_meta("progress", progress)
        self._frames_since_snapshot += self._pending_frames
        if self._frames_since_snapshot >= recovery.SNAPSHOT_EVERY_FRAMES:
            recovery.save(self.store, gateway, self.watch)
            self._frames_since_snapshot = 0
        self._recorder.flush()
        self.store.commit()
        self._pending_frames = 0
        self._committed_s = time.monotonic()
        self._commit_within_s = math.inf
        while self.store.set_aside:
            name = self.store.set_aside.pop().name
            self.note("file kept", f"{name} keeps a file that was not as this gateway left it")

    def _recover(self) -> None:
        site = self.site
        if self.settings.overrides and self._with_overrides:
            site = self._with_overrides(self.settings.overrides)
        self.gateway, self.watch, self._frames_since_snapshot = recovery.recover(
            self.store, site, self.layout
        )

    def _time_s(self) -> float | None:
        return None if self.gateway.period is None else self.gateway.time_s

    def _take(self, update: Update, sink: str) -> None:
        if not (update.frames or update.notices or sink != self.sink):
            return
        self.sink = sink
        self._record_readings(update)
        events = self.watch.observe(update)
        if update.notices:
            events = self._logged(update.notices) + events
        rows_before = self.rows
        for final in update.track:
            self.rows += len(final.rows)
        if self._listeners:
            changed = {health.node for health in update.health} | {event.node for event in events}
            nodes = [self.watch.nodes[node] for node in changed if node in self.watch.nodes]
            news = self._news(update.track, events, nodes)
            for listener in self._listeners:
                listener.tell(news)
        self.store.add(update, events)
        self._pending_frames += len(update.frames)
        if self.rows > rows_before or events or update.health:
            self._commit_within_s = COMMIT_ROWS_S
        elif self._commit_within_s > COMMIT_TICKS_S:
            self._commit_within_s = COMMIT_TICKS_S

    def _news(self, track: list[Final], events: list[Event], nodes: list[NodeState]) -> News:
        zones = {number: list(target.zones) for number, target in self.watch.targets.items()}
        counts = replace(self.gateway.stream.counts, overflow=getattr(self.gateway.tracker, "overflow", 0))
        return News(self._time_s(), self.gateway.period_utc_s, self.sink, counts, track, events, nodes, zones)

    def _logged(self, notices: list[Notice]) -> list[Event]:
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
            events.append(Event(self._time_s(), time.time(), kind, text))
        return events

    def _record_readings(self, update: Update) -> None:
        for frame in update.frames:
            if frame.kind == kinds.READINGS and frame.type == frames.REPORT:
                time_s = self.gateway.time_of(frame.period)
                utc_s = None if self.gateway.stream.dated_s else frame.utc_s  # a capture's date is a guess
                self._recorder.wire = self.gateway.formats.known[frame.version, frame.site]
                try:
                    if scenario := self._recorder.on_report(frame.payload, frame.period, time_s, utc_s):
                        update.notices.append(
                            Notice("recording", f"raw readings are being saved for {scenario}")
                        )
                except (IndexError, ValueError):
                    continue

    def _exchange_settings(self, update: Update, now_s: float) -> bytes:
        request = self._request
        if request and update.settings and update.settings[1] == request.number:
            boot, _, accepted, version = update.settings
            overrides = request.overrides if accepted else self.settings.overrides
            text = (
                f"version {version}: {', '.join(overrides) or 'as flashed'}"
                if accepted
                else "refused by the sink"
            )
            self._change_settings(InForce(overrides, version, request.number, bool(accepted), boot), text)
            request.withdraw(self.folder)
            self._request = None
        elif self.settings.version and self._was_flashed(update):
            self._change_settings(
                InForce([]), "the sink was flashed anew, so the site file's own apply again"
            )
        if now_s - self._offered_s < OFFER_SETTINGS_S:
            return b""
        self._offered_s = now_s
        self._request = request = Request.waiting_in(self.folder)
        return self.gateway.set_frame(dict(enumerate(request.values)), request.number) if request else b""

    def _was_flashed(self, update: Update) -> bool:
        """Only flashing takes the version back to 0, and the boot after it shows that at once."""
        return any(
            f.type == frames.TICK and f.kind == 0 and f.boot != self.settings.boot for f in update.frames
        )

    def _change_settings(self, settings: InForce, text: str) -> None:
        """Trackers depend on the settings too, so the gateway starts again from its stored frames."""
        stream = self.gateway.stream
        self.settings = settings
        self.store.put_meta("settings", asdict(self.settings))
        self.note("settings", f"settings {text}")
        self.commit()
        self._recover()
        self.gateway.stream = stream
