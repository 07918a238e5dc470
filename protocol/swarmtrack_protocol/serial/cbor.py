"""The part of CBOR (RFC 8949) that the sink needs: one flat array of counts and byte strings.

A count is an integer from 0 to 2**30 - 1.
"""

from ..native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_COUNT = const(0x00)
_BYTES = const(0x40)
_ARRAY = const(0x80)


def encode(items: "list[Any]") -> bytes:
    data = bytearray()
    _put_head(data, _ARRAY, len(items))
    for item in items:
        if isinstance(item, int):
            _put_head(data, _COUNT, item)
        else:
            _put_head(data, _BYTES, len(item))
            data.extend(item)
    return bytes(data)


def decode(data: bytes) -> "list[Any]":
    """Raises ValueError or IndexError on anything but one whole array of the kind that `encode` writes."""
    major, length, at = _get_head(data, 0)
    if major != _ARRAY:
        raise ValueError("not an array")
    items = []  # type: list[Any]
    for _ in range(length):
        major, value, at = _get_head(data, at)
        if major == _COUNT:
            items.append(value)
        elif major == _BYTES and value <= len(data):
            items.append(data[at : at + value])
            at += value
        else:
            raise ValueError("not a count or bytes")
    if at != len(data):
        raise ValueError("wrong length")
    return items


def _put_head(data: bytearray, major: int, value: int) -> None:
    if value < 24:
        data.append(major | value)
        return
    order = 0 if value < 0x100 else 1 if value < 0x10000 else 2
    data.append(major | 24 + order)
    for shift in range((8 << order) - 8, -8, -8):
        data.append(value >> shift & 0xFF)


def _get_head(data: bytes, at: int) -> "tuple[int, int, int]":
    major = data[at] & 0xE0
    value = data[at] & 0x1F
    at += 1
    if value < 24:
        return major, value, at
    if value > 26 or (value == 26 and data[at] > 0x3F):
        raise ValueError("past 30 bits")
    end = at + (1 << value - 24)
    value = 0
    for index in range(at, end):
        value = value << 8 | data[index]
    return major, value, end
