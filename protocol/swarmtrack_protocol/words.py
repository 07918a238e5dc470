"""Numbers in `fixed_point` that each carry their own point, as in Table 1 of the CTCI paper."""

from .fixed_point import find_point, from_fixed, to_fixed
from .native import const, micropython

POINT_BITS = const(3)
DIGITS = const(8)
WORD_BITS = const(12)


@micropython.viper
def to_word(value: int, digits: int) -> int:
    point = int(find_point(value if value > 0 else 0 - value))
    code = int(to_fixed(value, point, digits))
    return (code >> digits << POINT_BITS | point) << digits | code & (1 << digits) - 1


def from_word(word: int, digits: int) -> int:
    code = word >> digits + POINT_BITS << digits | word & (1 << digits) - 1
    return from_fixed(code, word >> digits & 7, digits)
