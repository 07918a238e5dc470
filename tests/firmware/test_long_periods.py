"""Periods of minutes, up to an hour."""

import pytest

from swarmtrack.errors import InputError
from swarmtrack.run import Emulation
from swarmtrack.site import load_site
from swarmtrack_protocol import kinds

SLOW_WALK = {
    "nodes": {"count": 9, "field_m": [300, 300], "sink_m": [150, 150]},
    "radio.range_m": 200,
    "sensor.reach_m": 200,
    "motion": {"noise_m2_s3": 1e-11, "max_speed_m_s": 0.01},
}


def slow_walk(period_s, scheme="frugal", changes=()):
    target = {"duration_s": 20 * period_s, "start_m": [100, 100], "velocity_m_s": [0.001, 0.001]}
    return load_site("walk", SLOW_WALK | {"period_s": period_s, "target": target} | dict(changes), scheme)


@pytest.mark.parametrize("scheme", ["frugal", "central"])
@pytest.mark.parametrize("period_s", [61.001, 3600])
def test_a_target_is_tracked_at_a_long_period(period_s, scheme):
    run = Emulation(slow_walk(period_s, scheme), 0).finish()
    assert set(range(5, 21)) <= set((run.track[:, 0] / period_s).round())
    assert run.summary["rmse_m"] < 5
    assert run.summary["network"]["delivery_ratio"] == 1


def test_a_network_forms_within_minutes_whatever_its_period():
    emulation = Emulation(slow_walk(3600), 0)
    emulation.advance(emulation.start_s + 300)
    assert all(board.node.routes.route.parent for board in emulation.network.nodes)


def test_a_node_that_joins_late_in_a_long_period_takes_the_right_time():
    emulation = Emulation(
        slow_walk(3600, changes={"faults.crashes": [{"node": 3, "at_s": 1, "for_s": 3000}]}), 0
    )
    emulation.advance(3500)
    clock = emulation.network.boards[3].node.clock
    clock.update()
    assert clock.known and clock.period == kinds.ORIGIN_PERIOD
    assert clock.phase_ms == pytest.approx(3_500_000, abs=50)


def test_the_latency_may_be_ten_periods_and_no_more():
    assert slow_walk(3600, changes={"tracking.latency_s": 36_000})
    with pytest.raises(InputError, match="tracking.latency_s"):
        slow_walk(1, changes={"tracking.latency_s": 601})
