"""The sink: the network's root, which stamps the reports that reach it and writes them to the gateway."""

from binascii import unhexlify

from swarmtrack_protocol.kinds import ACK, BEACON, CHALLENGE, HEALTH
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import Beacon, encode_ack
from swarmtrack_protocol.native import const
from swarmtrack_protocol.serial import cbor, frames, framing
from swarmtrack_protocol.update.packets import VOUCHER_NONCE

from ..intmath import Random
from ..net.beacons import Beacons
from ..net.clock import Clock
from ..net.duplicates import Duplicates
from ..net.founder import Founder
from ..net.join import ANSWER, CURRENT, Join
from ..net.link import Link
from ..net.link_to_tags import LinkToTags
from ..net.neighbours import Neighbours
from ..net.updates import Updates
from ..net.wave_proofs import WaveProofs
from ..timers import BEACON_TIMER, HELLO_TIMER, RESEND_TIMER, SEEK_TIMER, TICK_TIMER, UPDATE_TIMER
from .backlog import Backlog, is_before, sequence_after
from .spool import Spool

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from ..board import Board
    from ..settings import Settings

_HELLO_MS = const(500)  # several times before a network is founded
_RESEND_BYTES_PER_MS = const(10)  # just under 115200 baud; the radio is served between the pieces


class _RootLinkToTags(LinkToTags):
    def __init__(self, *arguments: "Any") -> None:
        super().__init__(*arguments)
        self._proofs = WaveProofs(self.board)

    def on_wave(self) -> None:
        self.proof = self._proofs.release()


class Sink:
    sleep = None  # it never does

    def __init__(self, board: "Board", settings: "Settings", founder: "type[Founder]" = Founder) -> None:
        self.board = board
        self.settings = settings
        self.id = settings.node
        random = Random(board.entropy())
        clock = self.clock = Clock(board, settings.period_ms, settings.guard_ms)
        link_class = _RootLinkToTags if settings.tag_boards else Link
        link = self.link = link_class(board, settings, clock, self.on_message)
        link.unwanted_kinds = ~((1 << CHALLENGE) | (1 << BEACON) | (1 << HEALTH))
        neighbours = self.neighbours = Neighbours(settings, link)
        self.join = Join(board, settings, random, clock, link, neighbours)
        self.beacons = Beacons(board, settings, random, clock, link, neighbours, self.join)
        self.founder = founder(board, settings, clock, neighbours.route, self.join, self.beacons)
        self.updates = Updates(self, self.beacons, self._report_standing)
        self.updates.to_gateway = self._write_update
        self.duplicates = Duplicates()
        self.on_packet = link.on_packet
        self.backlog = Backlog()
        self.spool = Spool(board)
        self._unsent = None  # type: int | None  # the next frame to resend; new ones wait behind it
        self._splitter = framing.Splitter()
        # Drawn, not counted, so that a wiped or replaced sink is not taken for the old one.
        self._boot_id = board.entropy()
        self._sequence = 0
        self._ticked_period = -1

    def start(self) -> None:
        self.founder.start()
        self.spool.start()
        self._describe()
        self._say_hello()
        self.updates.start()

    def on_joined(self) -> None:
        self.board.cancel_timer(HELLO_TIMER)
        self._ticked_period = self.clock.period
        self._tick()

    def on_timer(self, timer: int) -> None:
        self.clock.update()
        if timer == TICK_TIMER:
            self._tick()
        elif timer == HELLO_TIMER:
            self._say_hello()
        elif timer == RESEND_TIMER:
            self._resend(False)
        elif timer == UPDATE_TIMER:
            self.updates.on_timer()
        elif timer == BEACON_TIMER:
            self.beacons.on_timer()
        elif timer == SEEK_TIMER and self.founder.on_timer():
            self.on_joined()

    def on_message(self, kind: int, to: int, packet: bytes, payload: bytes) -> None:
        if kind == BEACON:
            self._on_beacon(Beacon(packet, payload))
        elif kind == CHALLENGE:
            self.beacons.on_challenge(to, packet, payload)
        elif header.route_check(packet):
            self._on_report(kind, packet, payload)
        elif kind == HEALTH:  # unrouted, it is a tag's standing in an update
            self._report_standing(payload)

    def _on_beacon(self, beacon: Beacon) -> None:
        news = self.founder.hear(beacon)
        if news >= CURRENT:
            self.beacons.hear(beacon)
            self.neighbours.hear(beacon)
            self.neighbours.trim()
            self.updates.on_mark(beacon.mark)
        if news == ANSWER:
            self.on_joined()

    def _on_report(self, kind: int, packet: bytes, payload: bytes) -> None:
        if header.route_check(packet) != header.UNACKNOWLEDGED:
            self.beacons.on_report(packet)
            reach = self.link.reach(header.reach_code(packet))
            self.link.send(ACK, encode_ack(payload), reach, header.sender(packet))
        if self.duplicates.is_fresh(payload, self.clock.period):
            self.deliver(kind, payload)

    def deliver(self, kind: int, payload: bytes) -> None:
        self._write_numbered(frames.REPORT, kind, payload)

    def _report_standing(self, standing: bytes) -> None:
        self.deliver(HEALTH, standing)

    def _write_update(self, packet: bytes) -> None:
        self.board.write_serial(self._frame(frames.UPDATE, [packet]))

    def on_serial(self, data: bytes) -> None:
        for line in self._splitter.feed(data):
            for body in line[1:]:
                item = framing.unframe(body)
                if item:
                    try:
                        self._obey(cbor.decode(item))
                    except (IndexError, ValueError):
                        self.link.malformed += 1

    def _obey(self, fields: "list[Any]") -> None:
        version, command, site, first, second = fields
        if not isinstance(first, int) or isinstance(second, int) == (command == frames.UPDATE):
            raise ValueError("wrong type of field")
        if command == frames.UPDATE:
            self.updates.on_packet(second + self.board.seal(VOUCHER_NONCE, second, b""))
        elif command == frames.DESCRIBE:
            self._describe()
        if version != frames.VERSION or site != self.settings.site:
            return
        if command == frames.CLOCK and second < self.settings.period_ms:
            self.founder.propose_time(first, second)
            self.board.cancel_timer(HELLO_TIMER)
        elif command == frames.CONFIRM and first == self._boot_id:
            self.backlog.confirm(second)
            self.spool.confirm(second)
        elif command == frames.RESEND and first == self._boot_id:
            self._unsent = second
            self._resend(True)

    def _describe(self) -> None:
        self.board.write_serial(self._frame(frames.DESCRIPTION, [unhexlify(self.settings.description)]))

    def _say_hello(self) -> None:
        self.board.write_serial(self._frame(frames.HELLO, []))
        self.board.set_timer(HELLO_TIMER, _HELLO_MS)

    def _tick(self) -> None:
        clock = self.clock
        if clock.period != self._ticked_period:
            self._ticked_period = clock.period
            self._write_numbered(frames.TICK, self.settings.version, self.link.dropped & frames.MAX_COUNT)
        self.board.set_timer(TICK_TIMER, self.settings.period_ms - clock.phase_ms)
        self.spool.erase_one()

    def _frame(self, frame_type: int, fields: "list[Any]") -> bytes:
        head = [frames.VERSION, frame_type, self.settings.site, self._boot_id]
        return framing.frame(cbor.encode(head + fields))

    def _write_numbered(self, frame_type: int, first: int, second: "int | bytes") -> None:
        sequence = self._sequence
        self._sequence = 0 if sequence == frames.MAX_COUNT else sequence + 1
        frame = self._frame(frame_type, [sequence, self.clock.period, first, second])
        if self._unsent is None:
            self.board.write_serial(frame)
        backlog = self.backlog
        backlog.add(sequence, frame)
        if backlog.is_overfull():
            # What the flash does not take is lost, and the gateway counts it by the missing numbers.
            backlog.drop_oldest(self.spool.take(backlog.firsts[0], backlog.blocks) or 1)

    def _resend(self, is_answer: bool) -> None:
        """Write the next piece, and come back when the line has carried it."""
        wanted, self._unsent = self._unsent, None
        if wanted is None:
            return
        piece = self.spool.read(wanted) or self.backlog.read(wanted)
        if not piece:
            return
        first, data = piece
        if is_answer or is_before(wanted, first):
            self.board.write_serial(self._frame(frames.RESUME, [first]))
        self.board.write_serial(data)
        end = sequence_after(first, data)
        if end != self._sequence:
            self._unsent = end
            self.board.set_timer(RESEND_TIMER, len(data) // _RESEND_BYTES_PER_MS + 1)
