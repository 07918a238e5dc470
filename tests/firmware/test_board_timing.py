"""The firmware on boards that take time, and on links that are not discs."""

from types import SimpleNamespace

import numpy as np
import pytest

from swarmtrack.run import Emulation, emulate
from swarmtrack.site import load_site
from swarmtrack_firmware.net.clock import Clock
from swarmtrack_firmware.schemes.frugal.trust import FULL_TRUST
from swarmtrack_protocol import kinds
from tests.firmware.sites import SMALL, small
from tests.firmware.starts import clock_errors_ms, start, starter_site, worst_clock_error_ms

ESPNOW = {"radio.profile": "espnow"}
BATTERY = ESPNOW | {"radio.battery_mode": True}
LORA = {"radio.profile": "lora", "radio.duty_cycle": 1, "period_s": 4}


def test_when_a_node_asks_does_not_follow_from_its_id():
    lone = {"nodes.count": 1, "nodes.field_m": [8, 8], "nodes.sink_m": [0, 0], "motion.max_speed_m_s": 1.5}
    site = small(duration_s=8, changes=lone | ESPNOW, start_m=[4, 4], velocity_m_s=[0, 0])
    phases_s = []
    for seed in range(8):
        air = emulate(site, seed).air
        phases_s.append(air.time_s[air.kind == kinds.ESTIMATE][[0, -1]] % 1)
    starting_s, leading_s = np.ptp(phases_s, axis=0)
    assert starting_s > 0.015 and leading_s > 0.03


def test_two_nodes_that_start_a_track_at_once_leave_one_leader(tmp_path):
    emulation = Emulation(starter_site(tmp_path, 8), 0)
    emulation.advance(0.1)
    nodes = [board.node for board in emulation.network.boards[1:3]]
    for node in nodes:
        node.scheme.sightings.table[0].backoff = 0
        node.clock.update()
        node.board.set_timer(node.scheme.initiator.timer, 10)
    emulation.advance(0.9)
    assert sorted(len(node.scheme.leader.tracks) for node in nodes) == [0, 1]


@pytest.mark.parametrize("seed", range(2))
def test_nodes_powered_19_minutes_after_the_sink_track_at_once(tmp_path, seed):
    result = start(tmp_path, [0, *[1140] * 5, 600], seed)
    assert result.tracking_after_s <= 20 and result.clock_error_ms <= 10


def test_a_clock_does_not_learn_its_first_error_as_skew():
    board = SimpleNamespace(now_ms=lambda: now_ms)
    now_ms = 0
    clock = Clock(board, 1000, 31)
    clock.set(0, 0)
    now_ms = 2000
    clock.correct(2, 10)
    now_ms = 902_000
    clock.update()
    assert (clock.period, clock.phase_ms) == (902, 10)


def test_a_node_that_joins_between_waves_stays_within_its_guard():
    late = {"faults.crashes": [{"node": node, "at_s": 0, "for_s": 250} for node in range(1, 9)]}
    changes = {"nodes.count": 12, "nodes.field_m": [25, 25], "nodes.sink_m": [12, 12], "faults.drift_ppm": 80}
    emulation = Emulation(small(duration_s=1200, changes=ESPNOW | changes | late, count=0), 0)
    assert worst_clock_error_ms(emulation, 1200) < emulation.settings[0]["guard_ms"]


@pytest.mark.parametrize(("radio", "most_ms"), [(ESPNOW | {"hardware.times.scale": 2}, 5), (LORA, 15)])
def test_delays_do_not_add_up_over_hops(tmp_path, radio, most_ms):
    (tmp_path / "line.csv").write_text(
        "node,x,y\n" + "".join(f"{node},{10 * node},0\n" for node in range(1, 21))
    )
    line = {"nodes": {"file": str(tmp_path / "line.csv"), "sink_m": [0, 0]}, "target": {"count": 0}}
    emulation = Emulation(load_site("walk", line | radio | {"faults.drift_ppm": 0}), 0)
    emulation.advance(0)
    errors_ms = clock_errors_ms(emulation)
    assert len(errors_ms) == 20 and max(map(abs, errors_ms)) <= most_ms


@pytest.mark.parametrize("scale", [0.5, 2])
def test_few_reports_are_sent_again_on_a_clean_channel(scale):
    summary = emulate(small(changes=ESPNOW | {"hardware.times.scale": scale}), 0).summary
    assert summary["coverage"] == 1 and summary["network"]["resent_share"] < 0.05


@pytest.mark.parametrize("wake_ms", [30, 100])
def test_battery_mode_leaves_time_for_the_radio_to_start(wake_ms):
    site = small(duration_s=50, changes=BATTERY | {"hardware.times.wake_ms": wake_ms}, start_m=[8, 8])
    summary = emulate(site, 2).summary
    assert summary["coverage"] >= 0.98 and summary["network"]["resent_share"] < 0.05


@pytest.mark.parametrize(("scenario", "scheme"), [("walk", "ctci"), ("csifp", "csifp")])
@pytest.mark.parametrize("radio", [ESPNOW, LORA], ids=["espnow", "lora"])
def test_the_papers_schemes_track_on_real_radios(scenario, scheme, radio):
    changes = SMALL[scenario] | radio | {"nodes.battery_j": 20000, "target": {"duration_s": 60}}
    assert emulate(load_site(scenario, changes, scheme), 0).summary["coverage"] > 0.9


def crowded_node():
    """One whose table is full."""
    emulation = Emulation(small(duration_s=6000, changes=ESPNOW | {"radio.range_m": 40}, count=0), 0)
    emulation.advance(0)
    return emulation, emulation.network.boards[1].node


def test_a_near_node_that_is_never_heard_again_gives_its_place_to_one_that_is():
    emulation, node = crowded_node()
    boards, gone, count = emulation.network.boards, node.neighbours[-6], len(node.neighbours)
    emulation.network.cut_power(boards[gone.id])
    emulation.advance(6000)
    assert gone not in node.neighbours and len(node.neighbours) == count


def test_a_parent_that_is_heard_but_cannot_hear_is_not_taken_back_for_a_beacon():
    emulation = Emulation(small(duration_s=300, count=0), 0)
    emulation.advance(0)
    boards = emulation.network.boards
    node = next(board.node for board in boards[1:] if board.node.routes.route.hops == 3)
    deaf = node.routes.route.parent
    emulation.network.medium.loses = lambda sender, receiver: (sender.id, receiver.id) == (node.id, deaf.id)
    while deaf.misses < 8:
        node.routes.on_miss(deaf)
    node.routes.route.cost *= 2  # so that any beacon makes it choose again
    boards[deaf.id].node.beacons.send_soon(deaf.distance)
    emulation.advance(5)
    assert deaf.misses < 8 and node.routes.route.parent is not deaf


def test_trust_in_a_node_returns_only_as_far_as_its_link_allows():
    _, node = crowded_node()
    reputations, (good, deaf) = node.scheme.reputations, node.neighbours[:2]
    for _ in range(8):
        deaf.note_missing()
    reputations.of(good).trust = reputations.of(deaf).trust = 1
    for _ in range(FULL_TRUST):
        reputations.recover()
    assert (reputations.of(good).trust, reputations.of(deaf).trust) == (FULL_TRUST, FULL_TRUST // 4)
