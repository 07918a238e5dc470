"""The fixed-point format of the CTCI paper (section 4.1): a sign, the place of the point, and digits.

The digits of a number with point p span 2**(8 + p) position units, so small numbers keep more fraction bits.
At 512 units a metre, as on the paper's site, p is the count of integer bits plus one, as in its Table 1.
"""

from .native import micropython


@micropython.viper
def find_point(value: int) -> int:
    """The point that keeps the most digits of a value that is not negative."""
    point = 0
    while point < 7 and value >> 8 + point:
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
