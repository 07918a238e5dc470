"""Where a leader expects an anonymous target, as `frugal`'s questions tell it."""

from ..bits import Reader, Writer
from ..estimate import steps
from ..native import const

_PLACE_SHIFT = const(5)  # a place only tells targets apart, so it goes in steps of 32 position units
_VELOCITY_BITS = const(6)
_VELOCITY_STEPS = const(24)  # to the top speed
_MOST_VELOCITY = const(31)
_SIGMA_BITS = const(3)
_LEAST_SIGMA_WIDTH = const(6)  # a deviation under two steps of place would claim too much
_MOST_SIGMA_WIDTH = const(13)


class Place:
    """In position units and those a period."""

    def __init__(self, x: int, y: int, vx: int, vy: int, sigma_width: int) -> None:
        self.x = x
        self.y = y
        self.vx = vx
        self.vy = vy
        # How many bits the deviation of one coordinate has.
        self.sigma_width = max(_LEAST_SIGMA_WIDTH, min(sigma_width, _MOST_SIGMA_WIDTH))

    def put(self, writer: Writer, position_bits: int, max_speed: int) -> None:
        for position in (self.x, self.y):
            writer.put(steps(max(0, position), _PLACE_SHIFT), position_bits - _PLACE_SHIFT)
        for speed in (self.vx, self.vy):
            code = steps(2 * _VELOCITY_STEPS * speed // max_speed, 1)
            writer.put(max(-_MOST_VELOCITY, min(code, _MOST_VELOCITY)), _VELOCITY_BITS)
        writer.put(self.sigma_width - _LEAST_SIGMA_WIDTH, _SIGMA_BITS)


def get_place(reader: Reader, position_bits: int, max_speed: int) -> Place:
    x = reader.get(position_bits - _PLACE_SHIFT) << _PLACE_SHIFT
    y = reader.get(position_bits - _PLACE_SHIFT) << _PLACE_SHIFT
    vx = reader.get_signed(_VELOCITY_BITS) * max_speed // _VELOCITY_STEPS
    vy = reader.get_signed(_VELOCITY_BITS) * max_speed // _VELOCITY_STEPS
    return Place(x, y, vx, vy, reader.get(_SIGMA_BITS) + _LEAST_SIGMA_WIDTH)
