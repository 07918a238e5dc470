"""What one line from the sink holds: a frame's CBOR item, or text."""

import zlib
from typing import Any, NamedTuple

import cbor2

from swarmtrack_protocol.serial import frames, framing
from swarmtrack_protocol.serial.frames import MAX_COUNT, REPORT, TICK, VERSION

from .formats import FIRST_VERSION

_FIELD_COUNTS = {
    frames.HELLO: 4,
    TICK: 8,
    REPORT: 8,
    frames.SETTINGS: 7,
    frames.RESUME: 5,
    frames.DESCRIPTION: 5,
    frames.UPDATE: 5,
}
_ENDS_IN_BYTES = (REPORT, frames.DESCRIPTION, frames.UPDATE)
_LEAST_FIELDS = min(_FIELD_COUNTS.values())
_PRINTABLE = bytes(range(32, 127))
_LEAST_TEXT_BYTES = 12  # a frame's own bytes are seldom printable for so long


class Frame(NamedTuple):
    """A tick or a report, field for field as in frames.cddl."""

    version: int
    type: int
    site: int
    boot: int
    sequence: int
    period: int
    kind: int  # of a tick: the settings version
    payload: Any  # bytes; of a tick: the count of dropped packets
    item: bytes  # the CBOR that all this was read from
    life: int = 0  # tells apart the boots that share an id

    @classmethod
    def stored(cls, item: bytes, life: int = 0) -> "Frame":
        return cls._make((*cbor2.loads(item), item, life))


def checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")


def encode(*fields: int | bytes) -> bytes:
    return framing.frame(cbor2.dumps(fields), checksum)


def decode(item: bytes) -> list[Any] | None:
    """The fields of a well-formed item, or at least the version of one in another format."""
    try:
        fields = cbor2.loads(item)
    except cbor2.CBORDecodeError:
        return None
    if type(fields) is not list or not fields or type(fields[0]) is not int:
        return None
    if not FIRST_VERSION <= fields[0] <= VERSION:
        return fields if 0 <= fields[0] <= MAX_COUNT else None
    size = len(fields)
    counts = fields[:-1] if size > _LEAST_FIELDS and fields[1] in _ENDS_IN_BYTES else fields
    bits = 0
    for count in counts:
        if type(count) is not int:
            return None
        bits |= count
    if not 0 <= bits <= MAX_COUNT or size < _LEAST_FIELDS or size != _FIELD_COUNTS.get(fields[1]):
        return None
    return fields if counts is fields or type(fields[-1]) is bytes else None


def text_after_cut(body: bytes) -> bytes:
    """A reset can cut a frame short, and the first line of boot text then follows it directly."""
    tail = body[len(body.rstrip(_PRINTABLE)) :]
    return tail if len(tail) >= _LEAST_TEXT_BYTES else b""
