"""The messages of the CSIFP paper's Table 3, at its sizes.

Each opens with the paper's 8-bit header, which here holds the low bits of the period, then its 8-bit type and
the sender's 16-bit id. The type needs 4 bits, so the other 4 carry a note whose meaning is given by kind.
"""

from ..bits import Reader, pack, signed
from ..native import const

HEAD_INFO = const(7)  # note: the strength of the claim, 0 being the strongest
HANDOVER = const(8)  # note: 1 on the last fragment; the filter's state follows the fields
DATA = const(9)
DATA_DEGRADE = const(10)  # note: how many periods ago the DATA that still holds was sent
TARGET = const(11)
TARGET_DEGRADE = const(12)  # note: likewise, of the TARGET

MAX_NOTE = const(15)
HANDOVER_BYTES = const(6)  # before the filter's state
HEAD_PLACE_BITS = const(16)
TARGET_PLACE_BITS = const(20)
SPEED_STEPS = const(100)  # to the top speed
SPREAD_STEP = const(32)  # of `log2`, so an eighth of an octave

_OPENING = (8, 4, 4, 16)
_FIELDS = (
    (HEAD_PLACE_BITS, HEAD_PLACE_BITS),  # x, y
    (16,),  # the next head's id
    (16, 16, 16, 16, 16),  # low bits of x and y, the distance measured, its deviation, battery
    (16,),  # battery
    (TARGET_PLACE_BITS, TARGET_PLACE_BITS, 8, 8, 8),  # x, y, vx, vy, the logarithm of the position's spread
    (),
)


def encode(kind: int, period: int, note: int, sender: int, values: "tuple[int, ...]") -> bytes:
    return pack(_OPENING + _FIELDS[kind - HEAD_INFO], (period, kind, note, sender) + values)


def decode(kind: int, payload: bytes, near_period: int) -> "tuple[int, int, int, list[int]]":
    """The period nearest `near_period`, the note, the sender and the fields. IndexError if malformed."""
    reader = Reader(payload)
    period = unwrap(reader.get(8), 8, near_period)
    if kind < HEAD_INFO or reader.get(4) != kind:
        raise IndexError("not a message of this kind")
    return period, reader.get(4), reader.get(16), [reader.get(bits) for bits in _FIELDS[kind - HEAD_INFO]]


def unwrap(low: int, bits: int, near: int) -> int:
    """The number nearest `near` that has these low bits."""
    return near + signed(low - near, bits)


def place_shift(position_bits: int, field_bits: int) -> int:
    """How many low bits of a coordinate are dropped to fit a field."""
    return max(0, position_bits - field_bits)
