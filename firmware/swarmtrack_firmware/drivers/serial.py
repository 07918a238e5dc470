"""What the parts on a serial line have in common."""

from swarmtrack_protocol.native import const

from . import Driver

_MAX_LINE_BYTES = const(200)


class SerialDriver(Driver):
    pending = b""  # the start of a frame whose end is yet to come

    def poll(self, time_ms: int) -> None:
        waiting = self.bus.any()
        if waiting:
            self.feed(self.bus.read(waiting) or b"")

    def feed(self, data: bytes) -> None:
        """Take the next bytes, cut anywhere. Unless overridden, they are lines of text."""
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

    def push_polar(self, tag: int, distance: int, bearing: int) -> None:
        """The distance is in the part's own unit. A part that the site does not use has a factor of 0."""
        config = self.config
        shift = config["range_shift"]
        level = distance * config["range_factor"] + (1 << shift >> 1) >> shift
        self.push(tag, level, bearing * config["bearing_sign"] & 0xFFFF)
