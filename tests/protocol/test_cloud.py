from array import array

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.kinds import MAX_PAYLOAD_BYTES
from swarmtrack_protocol.messages.ctci import cloud, ranges
from swarmtrack_protocol.messages.ctci.cloud_encoder import MAX_SAMPLES, new_buffer, put_bitmap, put_moments


def moments_of(runs):
    return array("i", [round(figure) for run in runs for figure in (run.mean(), run.std())])


def compress(samples, bound, position_bits=24):
    """The message, and its length in bits. The buffer starts dirty, as a reused one is."""
    moments = moments_of(samples)
    out = bytearray(b"\xff" * len(new_buffer(samples.size)))
    start = put_moments(out, moments, position_bits)
    end = put_bitmap(out, start, array("i", samples.ravel().tolist()), samples.shape[1], 2, moments, bound)
    return bytes(out[: end + 7 >> 3]), end


@pytest.mark.parametrize("bound", [0, 205, 512, 4096])
def test_samples_within_the_bound_become_the_mean_and_the_rest_come_back(bound):
    random = np.random.default_rng(bound)
    for _ in range(60):
        count, spread = random.integers(1, MAX_SAMPLES + 1), 2 ** random.uniform(-2, 12)
        samples = (random.integers(1 << 15, 1 << 23, (2, 1)) + random.normal(0, spread, (2, count))).astype(
            int
        )
        mean, sigma = np.reshape(moments_of(samples), (2, 2, 1)).transpose(1, 0, 2)
        kept = abs(samples - mean) > sigma * bound / 256
        message, bits = compress(samples, bound)
        assert bits == 2 * (24 + 12) + 3 + 2 * count + 9 * kept.sum()

        reader = Reader(message)
        assert cloud.get_moments(reader, 24) == pytest.approx(list(moments_of(samples)), rel=1 / 256)
        differences = np.reshape(cloud.get_bitmap(reader, 2 * count), (2, count))
        assert not differences[~kept].any()
        assert (abs(differences - (samples - mean))[kept] <= abs(samples - mean).max() / 255).all()
        assert reader.get(reader.left_bits) == 0


def test_the_papers_bound_drops_58_percent_of_a_gaussian():
    samples = np.random.default_rng(0).normal(40_000, 500, (2, 5000)).astype(int)
    _, bits = compress(samples, 205)
    assert 1 - (bits - samples.size) / 9 / samples.size == pytest.approx(0.576, abs=0.015)


def test_the_largest_cloud_fits_a_packet():
    message, _ = compress(np.tile([0, 30_000], (2, MAX_SAMPLES // 2)), 0)
    assert len(message) <= MAX_PAYLOAD_BYTES


def test_regions_run_row_by_row_and_the_bound_belongs_to_the_middle():
    assert [cloud.region((x, y), 2, 3) for y in (-4, 3, 4) for x in (-3, -2, 3)] == list(range(9))


def test_a_contour_is_the_hull_or_part_of_it_in_order():
    random = np.random.default_rng(0)
    for _ in range(50):
        points = [tuple(point) for point in random.integers(-9, 10, (25, 2)).tolist()]
        hull = [points[index] for index in ConvexHull(points).vertices]
        corners = cloud.contour(points)
        first = hull.index(corners[0])
        assert corners == [point for point in hull[first:] + hull[:first] if point in corners]
        assert ConvexHull(corners).volume > 0.8 * ConvexHull(points).volume


def test_a_shape_comes_back():
    points = [(100, 80), (-90, 70), (-60, -50), (50, -99), (55, 55), (0, 120)] + [(0, 0)] * 15
    correlation, counts, corners = cloud.decode_shape(cloud.encode_shape(points, 40, 40, -77))
    assert (correlation, counts, corners) == (-77, [1, 0, 1, 0, 15, 0, 1, 1, 2], points[:4])


def test_a_contour_surrounds_the_mean_where_the_corner_samples_would_not():
    points = [(99, 50), (90, 90), (50, 99), (-99, 0), (0, -99)]
    assert sorted(cloud.decode_shape(cloud.encode_shape(points, 40, 40, 0))[2]) == sorted(points)


def test_samples_in_a_line_make_no_contour():
    assert cloud.decode_shape(cloud.encode_shape([(50, 50), (-50, -50), (0, 0)], 40, 40, 0))[2] == []


@pytest.mark.parametrize("tag", [0, 513])
def test_ranges_near_their_mean_are_read_as_the_mean(tag):
    distances = np.array([1024, 4000, 4096, 4192, 7168])
    payload, _ = ranges.encode_ranges(
        70_000, tag, [5, 9999, 7, 8, 1], array("i", distances.tolist()), moments_of([distances]), 205
    )
    expected = [(5, 1024), (9999, 4096), (7, 4096), (8, 4096), (1, 7168)]
    assert ranges.decode_ranges(payload, 70_003) == (70_000, tag, expected)


def test_the_most_ranges_fit_a_packet():
    distances = np.arange(ranges.MAX_RANGES) ** 2
    nodes, values = list(range(len(distances))), array("i", distances.tolist())
    assert len(ranges.encode_ranges(0, 1, nodes, values, moments_of([distances]), 0)[0]) <= MAX_PAYLOAD_BYTES
