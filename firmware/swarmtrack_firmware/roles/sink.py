"""The sink: the root of the tree, which stamps what reaches it and writes it to the gateway."""

from binascii import unhexlify

from swarmtrack_protocol.bits import unpack
from swarmtrack_protocol.kinds import CHANGE_FIELDS
from swarmtrack_protocol.native import const
from swarmtrack_protocol.serial import cbor, frames, framing

from .backlog import Backlog, is_before, sequence_after
from .node import Node
from .spool import Spool

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from ..board import Board
    from ..settings import Settings

_TICK_TIMER = const(8)
_HELLO_TIMER = const(9)
_RESEND_TIMER = const(10)
_HELLO_MS = const(500)
_RESEND_BYTES_PER_MS = const(10)  # just under 115200 baud; the radio is served between the pieces


def _changes(records: bytes) -> "dict[int, int]":
    pairs = [unpack(CHANGE_FIELDS, records[at : at + 5]) for at in range(0, len(records), 5)]
    return {pair[0]: pair[1] for pair in pairs}


class Sink(Node):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        super().__init__(board, settings)
        self.backlog = Backlog()
        self.spool = Spool(board)
        self._unsent = None  # type: int | None  # the next frame to resend; new ones wait behind it
        self._splitter = framing.Splitter()
        # Drawn, not counted, so that a wiped or replaced sink is not taken for the old one.
        self._boot_id = board.entropy()
        self._sequence = 0
        self._ticked_period = -1

    def start(self) -> None:
        super().start()
        self.spool.start()
        self._describe()
        self._say_hello()

    def on_joined(self) -> None:
        self.board.cancel_timer(_HELLO_TIMER)
        self.clock.update()
        self._ticked_period = self.clock.period
        self._tick()

    def deliver(self, kind: int, payload: bytes) -> None:
        self._write_numbered(frames.REPORT, kind, payload)

    def on_timer(self, timer: int) -> None:
        if timer == _TICK_TIMER:
            self.clock.update()
            self._tick()
        elif timer == _HELLO_TIMER:
            self._say_hello()
        elif timer == _RESEND_TIMER:
            self._resend(False)
        else:
            super().on_timer(timer)

    def on_serial(self, data: bytes) -> None:
        for line in self._splitter.feed(data):
            for body in line[1:]:
                item = framing.unframe(body)
                if item:
                    try:
                        self._obey(cbor.decode(item))
                    except (IndexError, ValueError):
                        self.malformed += 1

    def _obey(self, fields: "list[Any]") -> None:
        version, command, site, first, second = fields
        if version != frames.VERSION or site != self.settings.site:
            return
        if not isinstance(first, int) or isinstance(second, int) == (command == frames.SET):
            raise ValueError("wrong type of field")
        if command == frames.CLOCK and second < self.settings.period_ms:
            self.tree.origin_hint(first, second)
            self.board.cancel_timer(_HELLO_TIMER)
        elif command == frames.CONFIRM and first == self._boot_id:
            self.backlog.confirm(second)
            self.spool.confirm(second)
        elif command == frames.RESEND and first == self._boot_id:
            self._unsent = second
            self._resend(True)
        elif command == frames.DESCRIBE:
            self._describe()
        elif command == frames.SET:
            accepted = self._spread(_changes(second))
            answer = [first, int(accepted), self.settings_version()]
            self.board.write_serial(self._frame(frames.SETTINGS, answer))

    def _spread(self, wanted: "dict[int, int]") -> bool:
        """Publish the values that differ from the flashed ones, or that did before."""
        flashed = sorted(self.settings.tuning.items())
        if max(wanted) >= len(flashed):
            return False
        before = _changes(self.tree.changes[1:])
        changes = {at: wanted[at] for at in wanted if wanted[at] != flashed[at][1] or at in before}
        self.clock.update()
        return bool(not changes or self.tree.publish(changes))

    def _describe(self) -> None:
        self.board.write_serial(self._frame(frames.DESCRIPTION, [unhexlify(self.settings.description)]))

    def _say_hello(self) -> None:
        self.board.write_serial(self._frame(frames.HELLO, []))
        self.board.set_timer(_HELLO_TIMER, _HELLO_MS)

    def _tick(self) -> None:
        clock = self.clock
        if clock.period != self._ticked_period:
            self._ticked_period = clock.period
            self._write_numbered(frames.TICK, self.settings_version(), self.link.dropped & frames.MAX_COUNT)
        self.board.set_timer(_TICK_TIMER, self.settings.period_ms - clock.phase_ms)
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
            self.board.set_timer(_RESEND_TIMER, len(data) // _RESEND_BYTES_PER_MS + 1)
