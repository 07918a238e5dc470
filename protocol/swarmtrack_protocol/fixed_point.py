"""The fixed-point format of the CTCI paper (section 4.1): a sign, the place of the point, and digits.

The digits of a number with point p span 2**(8 + p) position units, so small numbers keep more fraction bits.
At 512 units a metre, as on the paper's site, p is the count of integer bits plus one, as in its Table 1.
"""

from .native import const, micropython

POINT_BITS = const(3)
DIGITS = const(8)
WORD_BITS = const(12)


@micropython.viper
def find_point(magnitude: int) -> int:
    """The point that keeps the most digits of this magnitude."""
    point = 0
    while point < 7 and magnitude >> 8 + point:
        point += 1
    return point


@micropython.viper
def to_fixed(value: int, point: int, digits: int) -> int:
    """The sign, then the magnitude rounded to at most 14 digits. One that is too large saturates."""
    sign = 0
    if value < 0:
        sign = 1 << digits
        value = 0 - value
    if value >> 8 + point:
        return sign | (1 << digits) - 1
    value = (value << digits) + (128 << point) >> 8 + point
    return sign | value - (value >> digits)


def from_fixed(code: int, point: int, digits: int) -> int:
    magnitude = (code & (1 << digits) - 1) << 8 + point >> digits
    return -magnitude if code >> digits else magnitude


@micropython.viper
def to_word(value: int, digits: int) -> int:
    """A number that carries its own point, as in Table 1."""
    point = int(find_point(value if value > 0 else 0 - value))
    code = int(to_fixed(value, point, digits))
    return (code >> digits << POINT_BITS | point) << digits | code & (1 << digits) - 1


def from_word(word: int, digits: int) -> int:
    code = word >> digits + POINT_BITS << digits | word & (1 << digits) - 1
    return from_fixed(code, word >> digits & 7, digits)
