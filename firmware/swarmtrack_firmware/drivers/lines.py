"""Serial parts that send lines of text."""

from swarmtrack_protocol.native import const

from .serial import SerialDriver

_MAX_LINE_BYTES = const(200)


class LineDriver(SerialDriver):
    def feed(self, data: bytes) -> None:
        lines = (self.pending + data).split(b"\n")
        self.pending = lines.pop()[-_MAX_LINE_BYTES:]
        for line in lines:
            try:
                tag, distance, bearing = self.parse(line.decode())
            except (ValueError, IndexError):
                continue
            self.count_frame()
            if tag is not None:
                self.push_polar(tag, distance, bearing)

    def parse(self, line: str) -> "tuple[int | None, int, int]":
        """The tag (None for a stranger), distance and bearing; ValueError for any other line."""
        raise ValueError
