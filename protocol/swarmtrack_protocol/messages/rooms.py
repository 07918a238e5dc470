"""The messages by which nodes measure the walls between them.

A PROBE is empty, and goes to all who can hear it. A HEARD report gives its node's id, then for each neighbour
the id and the mean strength of its probes, in whole decibels below a milliwatt.
"""

from ..bits import Reader, Writer
from ..kinds import FIRST_SCHEME_KIND
from ..native import const

PROBE = FIRST_SCHEME_KIND
HEARD = FIRST_SCHEME_KIND + 1

MAX_HEARD = const(16)  # neighbours in one report
_ID_BITS = const(14)
_LEVEL_BITS = const(8)
_FAINTEST_DBM = const(-255)


def encode_heard(node: int, heard: "list[tuple[int, int]]") -> bytes:
    """`heard` has up to MAX_HEARD pairs of an id and a level in dBm."""
    writer = Writer()
    writer.put(node, _ID_BITS)
    for neighbour, dbm in heard:
        writer.put(neighbour, _ID_BITS)
        writer.put(-min(0, max(dbm, _FAINTEST_DBM)), _LEVEL_BITS)
    return writer.finish()


def decode_heard(payload: bytes) -> "tuple[int, list[tuple[int, int]]]":
    """The inverse. A malformed report raises IndexError or ValueError."""
    reader = Reader(payload)
    node = reader.get(_ID_BITS)
    count = reader.left_bits // (_ID_BITS + _LEVEL_BITS)
    if count > MAX_HEARD:
        raise ValueError("report too long")
    return node, [(reader.get(_ID_BITS), -reader.get(_LEVEL_BITS)) for _ in range(count)]
