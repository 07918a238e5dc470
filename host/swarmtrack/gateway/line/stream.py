"""From serial bytes to the sink's frames, each once and in order. No I/O.

Invariants: every frame of the current life (see boots.py) before `expected` has been released or counted as
lost; `held` has only frames after it; nothing in a format that is not known is ever released.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cbor2

from swarmtrack_protocol.kinds import HEALTH, STANDING_BYTES
from swarmtrack_protocol.serial import frames, framing
from swarmtrack_protocol.serial.frames import MAX_COUNT, REPORT, TICK, VERSION

from .boots import Boots
from .formats import FIRST_VERSION, Formats, WrongSinkError
from .items import Frame, checksum, decode, encode, text_after_cut

# A gap is given up after this long without an answer or, where no clock is given, after so many ticks.
PATIENCE_S = 5.0
PATIENCE_TICKS = 3
ASK_AGAIN_S = 1.0
MAX_HELD_FRAMES = 20_000
CONFIRM_EVERY_FRAMES = 16

_UNCHECKED = (
    "the sink's firmware is of release 0.1, which cannot describe itself: motion.max_speed_m_s, "
    "tracking.max_targets and the sensors' keys must be as they were when it was flashed"
)


class Notice(NamedTuple):
    """Something for the log, which is not part of the track."""

    kind: str
    text: str


@dataclass(slots=True)
class Received:
    frames: list[Frame] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    hello: bool = False  # the sink asks for the time
    settings: list[int] | None = None  # its answer to a change: boot, request, accepted, version
    packets: tuple[bytes, ...] = ()  # of an update
    standings: tuple[bytes, ...] = ()  # in an update
    awaited_site: int | None = None  # the one of `Stream.awaited_sites` that the sink now runs
    reply: bytes = b""  # to be written to the sink


@dataclass
class Counts:
    frames: int = 0
    malformed: int = 0  # sound frames whose report could not be read
    damaged: int = 0
    repeated: int = 0
    lost: int = 0
    foreign: int = 0
    dropped_by_sink: int = 0  # radio packets, since it booted
    overflow: int = 0  # reports, readings and targets turned away by a tracker's full table


class Stream:
    def __init__(self, formats: Formats) -> None:
        self.formats = formats
        self.version, self.site = VERSION, formats.own.fingerprint  # of the sink last read
        self.heard_version: int | None = None  # of the last frame, even if that could not be read
        self.awaited_sites: Collection[int] = ()  # fingerprints that an update may give the sink
        self.counts = Counts()
        self.mismatch: str | None = None  # why the sink now attached cannot be read
        self.boot: int | None = None
        self.life = 0
        self.expected = self.confirmed = 0
        self.boots = Boots()
        self.newest: Frame | None = None  # the last that the sink has written for the first time
        self._stored_item: Callable[[int], bytes | None] = lambda _: None
        self.reset_line()

    def reset_line(self) -> None:
        """Forget what belongs to one connection. The sink still has the held frames."""
        self.splitter = framing.Splitter()
        self.held: dict[int, Frame] = {}
        self.held_ticks = 0
        self.waiting_since_s: float | None = None
        self.asked_s: float | None = None
        self._sink_resends = False  # whether it has ever answered a request to
        self._refused_site: int | None = None  # a fingerprint whose description was of no use
        self._undescribed_since_s: float | None = None
        self._asked_to_describe_s = -math.inf

    def feed(self, data: bytes, out: Received, utc_s: float | None = None) -> None:
        for bodies in self.splitter.feed(data):
            if text := bodies.pop(0):
                _note_console(text, out)
            for body in bodies:
                self._read(body, out, utc_s)
        if self.held:
            self._wait_for_gap(out, utc_s)

    def finish(self, out: Received) -> None:
        """No more will come: release what waits behind gaps."""
        self.feed(b"\n", out)
        self._skip_gaps(out)

    def command(self, frame_type: int, *fields: int | bytes) -> bytes:
        return encode(self.version, frame_type, self.site, *fields)

    def greeting(self) -> bytes:
        """Has the sink speak, where its next tick may be far off."""
        site = self.formats.own.fingerprint
        return encode(FIRST_VERSION + 1, frames.DESCRIBE, site, 0, 0)

    def update_frame(self, packet: bytes) -> bytes:
        return encode(VERSION, frames.UPDATE, 0, 0, packet)

    def confirmation(self) -> bytes:
        """Lets the sink forget the frames released so far. Empty while they are few."""
        if self.boot is None or (self.expected - self.confirmed) & MAX_COUNT < CONFIRM_EVERY_FRAMES:
            return b""
        self.confirmed = self.expected
        return self.command(frames.CONFIRM, self.boot, self.expected)

    def resume(self, boots: Boots, counts: Counts, stored_item: Callable[[int], bytes | None]) -> None:
        """Go on from the frames in a store. `stored_item` gives the CBOR of one, by its id."""
        self.boots, self.counts, self._stored_item = boots, counts, stored_item
        if boots.last:
            self._enter(boots.last.boot, boots.last.life)

    def _read(self, body: bytes, out: Received, utc_s: float | None) -> None:
        item = framing.unframe(body, checksum)
        fields = decode(item) if item else None
        if item is None or fields is None:
            self.counts.damaged += 1
            _note_console(text_after_cut(body), out)
            return
        self.heard_version = fields[0]
        if not FIRST_VERSION <= fields[0] <= VERSION:
            self._refuse(f"speaks serial format {fields[0]}, and this gateway format {VERSION}", out)
        elif fields[1] == frames.UPDATE:
            out.packets += (fields[4],)
        elif fields[2] in self.awaited_sites:
            out.awaited_site = fields[2]  # the sink keeps its frames meanwhile
        elif fields[1] == frames.DESCRIPTION:
            self._learn(fields[2], fields[4], out)
        elif (fields[0], fields[2]) not in self.formats.known:
            self._meet_stranger(fields[0], fields[2], out, utc_s)
            if fields[1] == REPORT and is_standing(*fields[-2:]):  # an update needs no wire format
                out.standings += (fields[-1],)
        else:
            if fields[0] == FIRST_VERSION != self.version:
                out.notices.append(Notice("old sink", _UNCHECKED))
            self.version, self.site = fields[0], fields[2]
            self.mismatch = self._undescribed_since_s = None
            if fields[1] in (TICK, REPORT):
                self._place(fields, item, out, utc_s)
            elif fields[1] == frames.HELLO:
                out.hello = True
            elif fields[1] == frames.SETTINGS:
                out.settings = fields[3:]
            elif fields[3] == self.boot:
                self._sink_resends = True
                self._skip_gaps(out, until=fields[4])

    def _learn(self, site: int, description: bytes, out: Received) -> None:
        if (VERSION, site) in self.formats.known:
            return
        try:
            flashed = self.formats.learn(description)
        except WrongSinkError as error:
            self._refused_site = site
            self._refuse(str(error), out)
            return
        edits = ", ".join(self.formats.edits(flashed))
        text = f"changed since the sink was flashed: {edits}. Its reports are read as it was flashed"
        out.notices.append(Notice("site edited", text))

    def _meet_stranger(self, version: int, site: int, out: Received, utc_s: float | None) -> None:
        """Ask a sink with an unknown fingerprint to describe itself. It keeps its frames meanwhile."""
        if site == self._refused_site:
            self.counts.foreign += 1
            return
        if version != FIRST_VERSION and utc_s is not None:
            if abs(utc_s - self._asked_to_describe_s) > ASK_AGAIN_S:
                self._asked_to_describe_s = utc_s
                out.reply += encode(version, frames.DESCRIBE, site, 0, 0)
            if self._undescribed_since_s is None:
                self._undescribed_since_s = utc_s
            if abs(utc_s - self._undescribed_since_s) <= PATIENCE_S + self.formats.own.period_s:
                return
        self._refuse("was built for another site, or from this one before an edit", out)

    def _refuse(self, reason: str, out: Received) -> None:
        self.counts.foreign += 1
        text = f"the sink {reason}. Flash it again, or give the site file that it was built from"
        if text != self.mismatch:
            self.mismatch = text
            out.notices.append(Notice("wrong sink", text))

    def _place(self, fields: list[Any], item: bytes, out: Received, utc_s: float | None) -> None:
        _, frame_type, _, boot, sequence, _, _, _ = fields
        if boot != self.boot:
            self._skip_gaps(out)
            self.boots.forget_repeats()
            life = self.boots.latest_life(boot)
            if self.boot is not None and life is None:
                out.notices.append(Notice("sink restarted", "the sink has restarted"))
            self._enter(boot, life or self.boots.new_life())
        ahead = (sequence - self.expected) & MAX_COUNT
        if ahead > MAX_COUNT // 2 and self.counts.frames:
            self._meet_again(boot, sequence, item, out, utc_s)
            return
        if self.boots.repeats:
            self.boots.forget_repeats()
        frame = tuple.__new__(Frame, (*fields, item, self.life))
        if ahead or not self.held:
            self.newest = frame
        if ahead:
            self.held_ticks += frame_type == TICK
            self.held[sequence] = frame
        else:
            self._release(frame, out)
            self.held_ticks = 0
            self.waiting_since_s = None
            self.asked_s = utc_s if self.held else None

    def _meet_again(self, boot: int, sequence: int, item: bytes, out: Received, utc_s: float | None) -> None:
        """A frame with a number that has been passed is a repeat only if it is the stored one."""

        def stored_item(frame_id: int) -> bytes | None:
            index = frame_id - 1 - self.boots.frame_count + len(out.frames)
            return out.frames[index].item if index >= 0 else self._stored_item(frame_id)

        life = self.boots.life_of_repeat(self.life, boot, sequence, item, stored_item)
        self.counts.repeated += 1
        if life == self.life:
            return
        self._skip_gaps(out)
        self._enter(boot, life or self.boots.new_life())
        if life is None:
            text = "these frames have a stored boot id, but are not the stored ones; they begin a new stretch"
            out.notices.append(Notice("sink restarted", text))
            items = self.boots.repeats_until(sequence)
            self.counts.repeated -= len(items)
            self.expected = self.confirmed = Frame.stored(items[0]).sequence
            for each in items:
                self._place(cbor2.loads(each), each, out, utc_s)

    def _enter(self, boot: int, life: int) -> None:
        self.boot, self.life = boot, life
        self.expected = self.confirmed = self.boots.next_sequence(boot, life)

    def _release(self, first: Frame, out: Received) -> None:
        """Release a frame and the held ones that follow it without a gap."""
        frame: Frame | None = first
        count = 0
        while frame:
            out.frames.append(frame)
            count += 1
            self.expected = frame.sequence + 1 & MAX_COUNT
            frame = self.held.pop(self.expected, None)
        self.counts.frames += count
        self.boots.add(first.life, first.boot, first.sequence, count)

    def _wait_for_gap(self, out: Received, utc_s: float | None) -> None:
        assert self.boot is not None
        if utc_s is None:
            given_up, ask = self.held_ticks > PATIENCE_TICKS, True
        else:
            # A line that is silent may yet bring the rest, so only time in which the sink goes on counts.
            if self.waiting_since_s is None or not self.held_ticks:
                self.waiting_since_s = utc_s
            given_up = abs(utc_s - self.waiting_since_s) > PATIENCE_S
            ask = self.asked_s is None or abs(utc_s - self.asked_s) > ASK_AGAIN_S
        if len(self.held) > MAX_HELD_FRAMES:
            text = f"a gap is given up, since only {MAX_HELD_FRAMES:,} frames can wait behind one"
            out.notices.append(Notice("limit reached", text))
            given_up = True
        if given_up:
            # A sink that does resend cannot fill this gap, but may still fill the next.
            nearest = min(self.held, key=lambda sequence: (sequence - self.expected) & MAX_COUNT)
            self._skip_gaps(out, until=nearest if self._sink_resends else None)
        elif ask:
            self.asked_s = utc_s
            out.reply += self.command(frames.RESEND, self.boot, self.expected)

    def _skip_gaps(self, out: Received, until: int | None = None) -> None:
        """Give up the missing frames before `until`, or all of them."""
        start = self.expected

        def distance(sequence: int) -> int:
            return (sequence - start) & MAX_COUNT

        span = MAX_COUNT if until is None else distance(until)
        if not span or (until is not None and span > MAX_COUNT // 2 and self.counts.frames):
            return
        lost = 0
        for sequence in sorted({*self.held, start if until is None else until}, key=distance):
            if not distance(self.expected) <= distance(sequence) <= span:
                continue
            if self.counts.frames:  # what the sink wrote before this gateway first listened is not a loss
                lost += (sequence - self.expected) & MAX_COUNT
            self.expected = sequence
            if sequence in self.held:
                self._release(self.held.pop(sequence), out)
        self.held_ticks = 0
        self.waiting_since_s = None
        if lost:
            self.counts.lost += lost
            out.notices.append(Notice("frames lost", f"frames lost between sink and gateway: {lost}"))


def is_standing(kind: int, payload: bytes) -> bool:
    return kind == HEALTH and len(payload) == STANDING_BYTES


def _note_console(text: bytes, out: Received) -> None:
    line = "".join(c if c.isprintable() else " " for c in text.decode(errors="replace")).rstrip()
    if line:
        out.notices.append(Notice("console", line))
