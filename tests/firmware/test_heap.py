"""A whole node's heap on the 31-bit build. `make bench` measures every scheme, and 100,000 periods."""

import functools

import pytest

from tests.firmware.heap import DENSE_SITE, SMALL_SITE, growth, measure, with_driver
from tests.firmware.replay import busiest, record
from tests.firmware.sites import starter_room

KIB = 1024
LIMIT = 96 * KIB


@functools.cache
def heap(scheme):
    site = with_driver("walk", DENSE_SITE | {"target": {"duration_s": 20}}, scheme)
    [trace] = busiest(record(site), 1)
    return measure(site, trace, samples=60)


@pytest.mark.parametrize("scheme", ["frugal", "ctci"])
def test_a_node_fits_in_96_kib(scheme, capsys):
    with capsys.disabled():
        print(f"\nheap of a {scheme} node: {heap(scheme).peak / KIB:.1f} KiB")
    assert 20 * KIB < heap(scheme).peak <= LIMIT


def test_a_node_among_32_tags_fits_in_96_kib(tmp_path):
    site = starter_room(tmp_path, "beacon", duration_s=8)
    [trace] = busiest(record(site), 1)
    assert heap("frugal").peak < measure(site, trace, samples=60).peak <= LIMIT


def test_a_nodes_heap_stays_flat():
    site = with_driver("walk", SMALL_SITE | {"target": {"duration_s": 400}}, "frugal")
    [trace] = busiest(record(site), 1)
    assert growth(measure(site, trace)) < 400  # a byte a period
