"""DCTTP's messages: a node's range on its way to the head, and the head's bitmap of them all."""

from array import array

from ...bits import Reader, Writer
from ...native import const
from ...words import DIGITS, WORD_BITS, from_word, to_word
from .cloud import get_bitmap
from .cloud_encoder import new_buffer, put_bitmap
from .clusters import begin_report, get_optional, open_report, put_optional, report_head_bits

MAX_RANGES = const(63)


def encode_range(node: int, tag: int, distance: int, wants_hello: bool) -> bytes:
    writer = Writer()
    writer.put(node, 14)
    put_optional(writer, tag, 16)
    writer.put(to_word(distance, DIGITS), WORD_BITS)
    writer.put(int(wants_hello), 1)
    return writer.finish()


def decode_range(payload: bytes) -> "tuple[int, int, int, bool]":
    reader = Reader(payload)
    node = reader.get(14)
    tag = get_optional(reader, 16)
    return node, tag, abs(from_word(reader.get(WORD_BITS), DIGITS)), bool(reader.get(1))


def encode_ranges(
    period: int, tag: int, nodes: "list[int]", distances: "array[int]", moments: "array[int]", bound: int
) -> "tuple[bytes, int]":
    """The report, and how many bits its bitmap takes."""
    writer = begin_report(period, tag)
    writer.put(len(nodes), 6)
    for node in nodes:
        writer.put(node, 14)
    writer.put(to_word(moments[0], DIGITS), WORD_BITS)
    start = report_head_bits(tag) + 6 + 14 * len(nodes) + WORD_BITS
    out = bytearray(writer.finish()) + new_buffer(len(nodes))
    end = put_bitmap(out, start, distances, len(nodes), 1, moments, bound)
    return bytes(out[: end + 7 >> 3]), end - start


def decode_ranges(payload: bytes, near_period: int) -> "tuple[int, int, list[tuple[int, int]]]":
    """The period, the tag, and each node's id and range."""
    reader, period, tag = open_report(payload, near_period)
    nodes = [reader.get(14) for _ in range(reader.get(6))]
    mean = from_word(reader.get(WORD_BITS), DIGITS)
    differences = get_bitmap(reader, len(nodes))
    if not nodes or reader.left_bits > 7:
        raise ValueError("not a report of ranges")
    return period, tag, [(nodes[i], mean + differences[i]) for i in range(len(nodes))]
