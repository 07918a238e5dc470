"""Compresses samples by bitmap (CTCI, section 3.4), into a buffer and without allocating.

    moments    for x, then y: the mean in `position_bits`, and the deviation as a fixed-point word
    bitmap     the point that all differences share; then for each x, and each y, a 0 if it is within the
               bound of the mean, or a 1 and its difference from the mean

`moments` arrays hold the mean and the deviation of each axis in turn. Positions in the buffer count bits.
"""

from ...fixed_point import find_point, to_fixed
from ...native import const, micropython, ptr8, ptr32
from ...words import DIGITS, POINT_BITS, WORD_BITS, to_word

MAX_SAMPLES = const(90)  # with every difference kept, these fill a packet


def new_buffer(values: int) -> bytearray:
    """Room for moments and the bitmap of this many values, at their largest."""
    return bytearray(11 + (10 * values >> 3))


@micropython.viper
def _put(out: ptr8, position: int, value: int, bits: int) -> int:
    """Write at most 24 bits, clearing the rest of the last byte."""
    end = position + bits
    index = position >> 3
    left = end - (index << 3) - 8
    byte = out[index] & 65280 >> (position & 7)
    while left > 0:
        out[index] = byte | value >> left & 255
        byte = 0
        index += 1
        left -= 8
    out[index] = byte | (value & 255) << 0 - left & 255
    return end


@micropython.viper
def put_moments(out: ptr8, moments: ptr32, position_bits: int) -> int:
    """Write from the buffer's start, and return where they end."""
    position = 0
    for axis in range(2):
        position = int(_put(out, position, moments[2 * axis], position_bits))
        position = int(_put(out, position, to_word(moments[2 * axis + 1], DIGITS), WORD_BITS))
    return position


@micropython.viper
def put_bitmap(
    out: ptr8, position: int, values: ptr32, count: int, axes: int, moments: ptr32, bound: int
) -> int:
    """Write runs of `count` values, one for each axis, and return where they end.

    `bound` is in 256ths of a deviation, and at most 4096.
    """
    largest = 0
    for axis in range(axes):
        for i in range(axis * count, axis * count + count):
            difference = values[i] - moments[2 * axis]
            largest |= difference if difference > 0 else 0 - difference
    point = int(find_point(largest))
    position = int(_put(out, position, point, POINT_BITS))
    digits = int(DIGITS)
    zeros = 0
    for axis in range(axes):
        limit = moments[2 * axis + 1] * bound >> 8
        for i in range(axis * count, axis * count + count):
            difference = values[i] - moments[2 * axis]
            if difference > limit or difference < 0 - limit:
                code = 2 << digits | int(to_fixed(difference, point, digits))
                position = int(_put(out, position, code, zeros + digits + 2))
                zeros = 0
            elif zeros < 13:
                zeros += 1
            else:
                position = int(_put(out, position, 0, 14))
                zeros = 0
    return int(_put(out, position, 0, zeros)) if zeros else position
