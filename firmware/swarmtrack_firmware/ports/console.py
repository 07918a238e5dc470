"""The sink's serial line, shared with the REPL. A host that stops reading barely holds up the radio."""

import sys
from time import ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

from ..timers import CONSOLE_TIMER
from . import files

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MAX_WAITING_BYTES = const(2048)
_PIECE_BYTES = const(120)  # fits the UART's own buffer, and leaves it in 11 ms
_PIECE_MS = const(11)
_POLL_MS = const(20)  # the input buffer holds 22 ms at full speed
_STALL_MS = const(100)
_REST_MS = const(10000)


class Console:
    def __init__(self, read: "Callable[[], bytes | None]", write: "Callable[[bytes], int | None]") -> None:
        self.read = read
        self._write = write
        self._waiting = b""
        self._written_ms = ticks_ms()
        self._pause_ms = self.dropped = 0

    def attach(self, board: "Any") -> None:
        """Give a board what only the sink spends heap on: this line, and files."""

        def write_serial(data: bytes) -> None:
            self.write(data)
            board.set_timer(CONSOLE_TIMER, 0)

        board.console = self
        board.write_serial = write_serial
        files.attach(board)

    def serve(self, board: "Any") -> None:
        board.set_timer(CONSOLE_TIMER, self.drain())
        data = self.read()
        if data:
            board.node.on_serial(data)

    def write(self, data: bytes) -> None:
        if len(self._waiting) + len(data) <= _MAX_WAITING_BYTES:
            self._waiting += data
        else:
            self.dropped += 1

    def drain(self) -> int:
        """Write a piece if it is time to, and say how soon to be called again."""
        now = ticks_ms()
        if self._waiting and not 0 <= ticks_diff(now, self._written_ms) < self._pause_ms:
            piece = self._waiting[:_PIECE_BYTES]
            self._waiting = self._waiting[_PIECE_BYTES:]
            self._write(piece)
            self._written_ms = ticks_ms()
            self._pause_ms = _PIECE_MS * len(piece) // _PIECE_BYTES
            if ticks_diff(self._written_ms, now) > _STALL_MS:
                # USB waits for a host that is not reading. The gateway asks again for what it misses.
                self._waiting = b""
                self._pause_ms = _REST_MS
                self.dropped += 1
        return _PIECE_MS if self._waiting and self._pause_ms < _REST_MS else _POLL_MS


def on_stdio(board: "Any") -> None:
    import select

    poller = select.poll()
    poller.register(sys.stdin, select.POLLIN)

    def read() -> bytes:
        data = b""
        while len(data) < 256 and poller.poll(0):
            data += sys.stdin.buffer.read(1)
        return data

    Console(read, sys.stdout.buffer.write).attach(board)


def on_pycom_uart(board: "Any") -> None:
    """Pycom has no `sys.stdout.buffer`, and its text stream would add carriage returns."""
    import machine

    uart = machine.UART(0, 115200)
    Console(lambda: uart.read(uart.any()) if uart.any() else None, uart.write).attach(board)
