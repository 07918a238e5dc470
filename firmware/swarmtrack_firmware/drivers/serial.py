"""What the parts on a serial line have in common."""

from . import Driver


def azimuth(x: int, y: int) -> int:
    """The bearing of a point x to the right and y ahead, both 16-bit, within 0.1 degrees."""
    across = abs(x)
    along = abs(y)
    slope = (min(across, along) << 14) // max(across, along, 1)
    # atan z = z (pi/4 + (1 - z) (0.2447 + 0.0663 z)) for z from 0 to 1
    angle = slope * (8192 + ((16384 - slope) * (2552 + (692 * slope >> 14)) >> 14)) + 8192 >> 14
    if across > along:
        angle = 16384 - angle
    if y < 0:
        angle = 32768 - angle
    return -angle if x > 0 else angle


class SerialDriver(Driver):
    pending = b""  # the start of a frame whose end is yet to come

    def poll(self, now_ms: int) -> None:
        waiting = self.bus.any()
        if waiting:
            self.feed(self.bus.read(waiting) or b"")

    def feed(self, data: bytes) -> None:
        """Take the next bytes, cut anywhere."""

    def push_polar(self, tag: int, distance: int, bearing: int) -> None:
        """The distance is in the part's own unit. A part that the site does not use has a factor of 0."""
        config = self.config
        shift = config["range_shift"]
        level = distance * config["range_factor"] + (1 << shift >> 1) >> shift
        self.push(tag, level, bearing * config["bearing_sign"] & 0xFFFF)
