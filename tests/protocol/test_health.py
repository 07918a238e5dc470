"""The health report and its tail."""

import pytest

from swarmtrack_protocol.bits import pack
from swarmtrack_protocol.link import health

STATE = (16382, 7, 3, 200, 2, 31)


def test_a_report_with_nothing_amiss_keeps_its_eight_bytes():
    assert health.encode_health(*STATE, 255, 0) == pack((14, 14, 7, 8, 8, 5, 8), (*STATE, 255))


@pytest.mark.parametrize("dropped", [0, 255, 256, 70_000])
@pytest.mark.parametrize("overflows", [0, health.TRACKS_FULL | health.SIGHTINGS_FULL])
def test_drops_and_overflows_come_through_apart(dropped, overflows):
    values = [*STATE, dropped, overflows]
    assert health.decode_health(health.encode_health(*values)) == values


def test_the_dropped_count_stops_at_its_top():
    assert health.decode_health(health.encode_health(*STATE, 1 << 24, 0))[-2] == health.MAX_DROPPED
