"""Hi-Link LD2450 radar: up to three anonymous targets, ten times a second.

A frame is AA FF 03 00, three targets and 55 CC, with no checksum. A target is four little-endian words:
x and y in millimetres, speed and resolution. Bit 15 of x and y is set where they are positive.
"""

from swarmtrack_protocol.native import const

from ..intmath import hypot
from .serial import SerialDriver, azimuth

_FRAME_BYTES = const(30)


def _millimetres(data: bytes, index: int) -> int:
    size = data[index] | (data[index + 1] & 127) << 8
    return size if data[index + 1] & 128 else -size


class Device(SerialDriver):
    def feed(self, data: bytes) -> None:
        """Only the newest frame counts: older ones, pushed with it, would pass for more targets."""
        data = self.pending + data
        head = b"\xaa\xff\x03\x00"
        newest = -1
        used = 0
        start = data.find(head)
        while 0 <= start <= len(data) - _FRAME_BYTES:
            end = start + _FRAME_BYTES
            following = data.find(head, start + 1)
            if data[end - 2 : end] == b"\x55\xcc" and not 0 <= following <= end - len(head):
                self.count_frame()
                newest = start
                used = end
            start = following
        self.pending = data[max(used, len(data) - _FRAME_BYTES + 1) :]
        if newest >= 0:
            for index in range(newest + 4, newest + 28, 8):
                right = _millimetres(data, index)
                ahead = _millimetres(data, index + 2)
                if ahead > 0:
                    self.push_polar(0, hypot(right, ahead), azimuth(right, ahead))
