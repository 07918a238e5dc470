"""The ESTIMATE report: one or more estimates, each with no more digits than its uncertainty warrants.

    name      1 bit: tagged; then the tag (16 bits) or an anonymous track's name (`name_bits`)
    period    its low 4 bits
    scale     4 bits: a step is 2**(scale + 2) 16ths of a position unit. ENDED ends track and estimate.
    x, y      in steps
    factor    the lower Cholesky factor of the position's covariance, in half steps: xx 4, yx 5, yy 4 bits
    speed     5 bits: the deviation of speed on each axis is 2**(speed / 2) 16ths of a unit a period
    vx, vy    in steps of about that deviation

A track's name is its tag or, if anonymous, a number that is not positive.
"""

from .bits import Reader, Writer, clamp, width
from .native import const, micropython

ENDED = const(15)

_TAG_BITS = const(16)
_PERIOD_BITS = const(4)
_SCALE_BITS = const(4)
_FINE_BITS = const(4)
_LEAST_SHIFT = const(2)
_MOST_SHIFT = const(16)
_SIGMA_DIGITS = const(3)  # a step is at most a quarter of the deviation, so rounding adds little to it
_FACTOR_BITS = const(4)
_MAX_FACTOR = const(15)
_SPEED_CODE_BITS = const(5)
_MAX_SPEED_CODE = const(31)


class EstimateCodec:
    def __init__(self, position_bits: int, max_speed: int, name_bits: int) -> None:
        self.position_bits = position_bits
        self.speed_bits = width(max_speed + (max_speed >> 2)) + _FINE_BITS + 1
        self.name_bits = name_bits

    def put_name(self, writer: Writer, name: int) -> None:
        writer.put(name > 0, 1)
        writer.put(abs(name), _TAG_BITS if name > 0 else self.name_bits)

    def get_name(self, reader: Reader) -> int:
        return reader.get(_TAG_BITS) if reader.get(1) else -reader.get(self.name_bits)

    def put_end(self, writer: Writer, name: int, period: int) -> None:
        self.put_name(writer, name)
        writer.put(period, _PERIOD_BITS)
        writer.put(ENDED, _SCALE_BITS)

    def put(
        self,
        writer: Writer,
        name: int,
        period: int,
        mean: "list[int]",
        xx: int,
        yx: int,
        yy: int,
        speed_sigma: int,
    ) -> None:
        """`mean` is x, y, vx and vy; it and the deviations are in 16ths of a position unit."""
        self.put_name(writer, name)
        if xx < 0:  # a column of the factor may have either sign
            xx, yx = -xx, -yx
        yy = abs(yy)
        shift = clamp(width(xx | abs(yx) | yy) - _SIGMA_DIGITS, _LEAST_SHIFT, _MOST_SHIFT)
        writer.put(period, _PERIOD_BITS)
        writer.put(shift - _LEAST_SHIFT, _SCALE_BITS)
        bits = max(1, self.position_bits + _FINE_BITS - shift)
        for axis in range(2):
            writer.put(clamp(steps(mean[axis], shift), 0, (1 << bits) - 1), bits)
        writer.put(clamp(steps(xx, shift - 1), 0, _MAX_FACTOR), _FACTOR_BITS)
        writer.put(clamp(steps(yx, shift - 1), -_MAX_FACTOR, _MAX_FACTOR), _FACTOR_BITS + 1)
        writer.put(clamp(steps(yy, shift - 1), 0, _MAX_FACTOR), _FACTOR_BITS)
        # Twice the binary logarithm, rounded: each width steps up once an octave, half an octave apart.
        half_octaves = width((speed_sigma * 5) >> 2) + width((speed_sigma * 7) >> 3) - 2
        speed = clamp(half_octaves, 0, _MAX_SPEED_CODE)
        writer.put(speed, _SPEED_CODE_BITS)
        shift = speed >> 1
        bits = max(2, self.speed_bits - shift)
        limit = (1 << (bits - 1)) - 1
        for axis in range(2):
            writer.put(clamp(steps(mean[axis + 2], shift), -limit, limit), bits)


@micropython.viper
def steps(value: int, bits: int) -> int:
    """The value in steps of 2**bits, rounded."""
    return (value + ((1 << bits) >> 1)) >> bits
