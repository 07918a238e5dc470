"""Settings changed over the air: a record for each, of its index among the sorted names and its value.

The gateway's `set` frame holds bare records. Beacons, and the sink's flash, hold a version byte and then the
records; or nothing, which is version 0, while no setting has been changed.
"""

from ..bits import pack, unpack
from ..native import const

VALUE_BITS = const(30)
_INDEX_BITS = const(10)
_RECORD_BYTES = const(5)


def encode_records(values: "dict[int, int]") -> bytes:
    return b"".join([pack((_INDEX_BITS, VALUE_BITS), record) for record in sorted(values.items())])


def decode_records(records: bytes) -> "dict[int, int]":
    """Values by index. A record that is cut short raises IndexError."""
    values = {}
    for start in range(0, len(records), _RECORD_BYTES):
        index, value = unpack((_INDEX_BITS, VALUE_BITS), records[start : start + _RECORD_BYTES])
        values[index] = value
    return values


def encode_changes(version: int, values: "dict[int, int]") -> bytes:
    return bytes((version,)) + encode_records(values)


def decode_changes(changes: bytes) -> "tuple[int, dict[int, int]]":
    """The arguments of `encode_changes`."""
    return changes[0] if changes else 0, decode_records(changes[1:])
