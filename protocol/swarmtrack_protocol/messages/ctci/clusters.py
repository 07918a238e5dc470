"""Messages of ctci, tcat and dcttp, which work in static clusters."""

from ...bits import Reader, Writer, signed
from ...kinds import FIRST_SCHEME_KIND
from ...native import const
from ...words import DIGITS, WORD_BITS, to_word
from .cloud import get_moments

HELLO = FIRST_SCHEME_KIND
GATEWAY = FIRST_SCHEME_KIND + 1
HELLO_FIELDS = (14, 2)  # cluster (0 for none yet), hops to its head
GATEWAY_FIELDS = (14, 14, 14)  # own cluster, the other cluster, the gateway named in that one

LEAD = FIRST_SCHEME_KIND + 2
HANDOFF = FIRST_SCHEME_KIND + 3
ACTIVE = FIRST_SCHEME_KIND + 4
ANSWER = FIRST_SCHEME_KIND + 5
FULL = FIRST_SCHEME_KIND + 6
FIX = FIRST_SCHEME_KIND + 7

# dcttp's kinds take the place of the sub-cluster's.
RANGE = FIRST_SCHEME_KIND + 2
RANGES = FIRST_SCHEME_KIND + 3

_PERIOD_BITS = const(12)


def put_optional(writer: Writer, value: int, bits: int) -> None:
    """A field that takes one bit while it is 0."""
    writer.put(1 if value else 0, 1)
    writer.put(value, bits if value else 0)


def get_optional(reader: Reader, bits: int) -> int:
    return reader.get(bits * reader.get(1))


def write_moments(writer: Writer, moments: "list[int]", position_bits: int) -> None:
    for index in (0, 2):
        writer.put(moments[index], position_bits)
        writer.put(to_word(moments[index + 1], DIGITS), WORD_BITS)


def begin_report(period: int, tag: int) -> Writer:
    writer = Writer()
    writer.put(period, _PERIOD_BITS)
    put_optional(writer, tag, 16)
    return writer


def report_head_bits(tag: int) -> int:
    return _PERIOD_BITS + (17 if tag else 1)


def open_report(payload: bytes, near_period: int) -> "tuple[Reader, int, int]":
    """A reader of the rest, the report's period (the one nearest `near_period`) and its tag."""
    reader = Reader(payload)
    period = near_period + signed(reader.get(_PERIOD_BITS) - near_period, _PERIOD_BITS)
    return reader, period, get_optional(reader, 16)


def encode_fix(period: int, tag: int, moments: "list[int]", shape: bytes, position_bits: int) -> bytes:
    writer = begin_report(period, tag)
    write_moments(writer, moments, position_bits)
    return writer.finish() + shape


def decode_fix(payload: bytes, near_period: int, position_bits: int) -> "tuple[int, int, list[int], bytes]":
    reader, period, tag = open_report(payload, near_period)
    moments = get_moments(reader, position_bits)
    return period, tag, moments, payload[len(payload) - (reader.left_bits >> 3) :]
