"""The `set` frame of sinks of serial formats 1 and 2: for each setting, its index by name, and its value."""

from ..bits import pack
from ..native import const

VALUE_BITS = const(30)
_INDEX_BITS = const(10)


def encode_records(values: "dict[int, int]") -> bytes:
    return b"".join([pack((_INDEX_BITS, VALUE_BITS), record) for record in sorted(values.items())])
