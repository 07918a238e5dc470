"""The READINGS report: one node's raw readings, each with its own time.

A reading is (time_ms, tag, level, bearing). Its time counts from the start of the report's period and may
run into the next one. Times and levels take as many bits as the report's largest needs; tags and bearings
are left out where all are 0. A raw report is for a recording: its levels have not been corrected for the
node's height and bias, and no mask has been applied.
"""

from ..bits import Reader, Writer, signed, width
from ..native import const

MAX_READINGS = const(20)  # at their widest, these fill a packet
_PERIOD_BITS = const(12)
_MAX_TIME_BITS = const(23)  # two of the longest periods


def encode_readings(
    node: int, period: int, readings: "list[tuple[int, int, int, int]]", raw: int = 0
) -> bytes:
    """Pack from 1 to MAX_READINGS readings, with times within two hours."""
    times = tags = levels = bearings = 0
    for time_ms, tag, level, bearing in readings:
        times |= time_ms
        tags |= tag
        levels |= level
        bearings |= bearing
    time_bits = width(times)
    level_bits = width(levels)
    writer = Writer()
    writer.put(raw, 1)
    writer.put(node, 14)
    writer.put(period, _PERIOD_BITS)
    writer.put(time_bits, 5)
    writer.put(level_bits, 5)
    writer.put(1 if tags else 0, 1)
    writer.put(1 if bearings else 0, 1)
    left = len(readings)
    for time_ms, tag, level, bearing in readings:
        left -= 1
        writer.put(time_ms, time_bits)
        writer.put(tag, 16 if tags else 0)
        writer.put(level, level_bits)
        writer.put(bearing, 16 if bearings else 0)
        writer.put(1 if left else 0, 1)
    return writer.finish()


def is_raw(payload: bytes) -> bool:
    return payload[:1] >= b"\x80"


def decode_readings(payload: bytes, near_period: int) -> "tuple[int, int, list[tuple[int, int, int, int]]]":
    """The node, the report's period (the one nearest `near_period`) and the readings.

    A malformed report raises IndexError or ValueError.
    """
    reader = Reader(payload)
    reader.get(1)
    node = reader.get(14)
    period = near_period + signed(reader.get(_PERIOD_BITS) - near_period, _PERIOD_BITS)
    time_bits = reader.get(5)
    level_bits = reader.get(5)
    tag_bits = 16 * reader.get(1)
    bearing_bits = 16 * reader.get(1)
    if time_bits > _MAX_TIME_BITS or level_bits > 30:
        raise ValueError("field too wide")
    readings = []  # type: list[tuple[int, int, int, int]]
    while not readings or reader.get(1):
        readings.append(
            (reader.get(time_bits), reader.get(tag_bits), reader.get(level_bits), reader.get(bearing_bits))
        )
    if len(readings) > MAX_READINGS or reader.left_bits > 7:
        raise ValueError("report too long")
    return node, period, readings
