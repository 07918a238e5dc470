"""Reads compressed clouds (see `cloud_encoder`), and sums up a cloud's shape for the gateway.

A shape is the correlation of x and y, the share of the samples in each of the nine regions that the
compression bound cuts, and the contour of those in the four corner regions (CTCI, figures 10 and 11).
"""

from ...bits import Reader, Writer
from ...fixed_point import find_point, from_fixed, to_fixed
from ...native import const
from ...words import DIGITS, POINT_BITS, WORD_BITS, from_word

FULL_CORRELATION = const(128)
_CORNERS = (0, 2, 6, 8)
_DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))


def get_moments(reader: Reader, position_bits: int) -> "list[int]":
    moments = []
    for _ in range(2):
        moments.append(reader.get(position_bits))
        moments.append(abs(from_word(reader.get(WORD_BITS), DIGITS)))
    return moments


def get_bitmap(reader: Reader, values: int) -> "list[int]":
    """Each value's difference from its mean: 0 where it was within the bound."""
    point = reader.get(POINT_BITS)
    return [from_fixed(reader.get(DIGITS + 1), point, DIGITS) if reader.get(1) else 0 for _ in range(values)]


def region(point: "tuple[int, int]", bound_x: int, bound_y: int) -> int:
    """From 0 to 8, row by row from the least x and y, for a point given from the mean."""
    x, y = point
    return 4 + (x > bound_x) - (x < -bound_x) + 3 * ((y > bound_y) - (y < -bound_y))


def contour(points: "list[tuple[int, int]]") -> "list[tuple[int, int]]":
    """The corners of the convex hull that reach farthest in eight directions, counter-clockwise."""
    corners = []  # type: list[tuple[int, int]]
    for east, north in _DIRECTIONS:
        # Ties go to the later corner, so that no point in the middle of a side is taken.
        best = max([(east * x + north * y, east * y - north * x, x, y) for x, y in points])[2:]
        if best not in corners:
            corners.append(best)
    return corners


def encode_shape(points: "list[tuple[int, int]]", bound_x: int, bound_y: int, correlation: int) -> bytes:
    """Points are given from the mean. Unless three corner regions hold some, the contour takes in all."""
    counts = [0] * 9
    outer = []
    for point in points:
        index = region(point, bound_x, bound_y)
        counts[index] += 1
        if index in _CORNERS:
            outer.append(point)
    corners = contour(outer if len([index for index in _CORNERS if counts[index]]) > 2 else points)
    values = [value for corner in corners for value in corner] if len(corners) > 2 else []
    writer = Writer()
    writer.put(correlation, 8)
    most = max(counts)
    for count in counts:
        writer.put((15 * count + (most >> 1)) // most, 4)
    place = find_point(max([abs(value) for value in values + [0]]))
    writer.put(place, POINT_BITS)
    for value in values:
        writer.put(to_fixed(value, place, DIGITS), DIGITS + 1)
    return writer.finish()


def decode_shape(data: bytes) -> "tuple[int, list[int], list[tuple[int, int]]]":
    """The correlation, the nine regions' counts in proportion, and the contour."""
    reader = Reader(data)
    correlation = reader.get_signed(8)
    counts = [reader.get(4) for _ in range(9)]
    place = reader.get(POINT_BITS)
    corners = []
    while reader.left_bits > 7:
        x = from_fixed(reader.get(DIGITS + 1), place, DIGITS)
        corners.append((x, from_fixed(reader.get(DIGITS + 1), place, DIGITS)))
    if max(counts) != 15 or len(corners) > len(_DIRECTIONS):
        raise ValueError("not a cloud's shape")
    return correlation, counts, corners
