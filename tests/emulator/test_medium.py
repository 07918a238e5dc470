import itertools
import math
from random import Random

import pytest

from swarmtrack_emulator.links import LinkFaults, Links, Partition
from tests.emulator.probes import heard, probes, radio

LONG = bytes(200)  # on air for longer than any back-off


def test_a_packet_covers_its_reach_and_no_more_than_the_range():
    network = probes([0, 5, 10, 15, 15.1])
    network.boards[0].send(b"near", 7)
    network.boards[0].send(b"far", 100)
    network.loop.run_until(1)
    assert heard(network) == [[], [b"near", b"far"], [b"far"], [b"far"], []]


def test_hidden_senders_collide_only_where_both_reach():
    network = probes([-5, 0, 10, 20, 25])
    network.boards[1].send(LONG, 10)
    network.boards[3].send(LONG, 10)
    network.loop.run_until(1)
    assert heard(network) == [[LONG], [], [], [], [LONG]]


def test_a_sender_hears_nothing_while_it_sends():
    network = probes([0, 10, 12])
    network.boards[1].send(LONG, 3)  # too weak for the other sender to sense
    network.loop.run_until(0.002)
    network.boards[0].send(b"lost", 10)
    network.loop.run_until(1)
    assert heard(network) == [[], [], [LONG]]


def test_carrier_sense_fails_only_within_the_detection_delay():
    network, rounds, profile = probes([0, 5, 10]), 3000, radio()
    for second in range(rounds):
        network.boards[0].send(b"a" * 20, 15)
        network.boards[2].send(b"b" * 20, 15)
        network.loop.run_until(second + 1)
    collided = 1 - len(network.boards[1].node.heard) / (2 * rounds)
    assert collided == pytest.approx(1 - (1 - profile.detection_s / profile.backoff_s) ** 2, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_receptions_and_energy_match_a_plain_search_of_the_log(seed):
    random = Random(seed)
    places_m = [(random.uniform(0, 40), random.uniform(0, 40)) for _ in range(25)]
    network, log = probes(places_m, seed), []
    network.medium.observers.append(lambda *sent: log.append(sent))
    for number in range(300):
        packet = number.to_bytes(2) + bytes(random.randrange(60))
        board, reach_m = random.choice(network.boards), random.randint(1, 15)
        network.loop.call_at(random.random() * 0.15, lambda _, b=board, p=packet, r=reach_m: b.send(p, r))
    network.loop.run_until(2)

    def covers(sent, board):
        return math.dist(places_m[sent[1].id], places_m[board.id]) <= sent[3]

    def overlap(a, b):
        return a[0] < b[0] + len(b[2]) / 31_250 and b[0] < a[0] + len(a[2]) / 31_250

    collisions = 0
    for board in network.boards:
        near = [sent for sent in log if covers(sent, board)]
        others = [sent for sent in near if sent[1] is not board]
        clean = [a[2] for a in others if not any(overlap(a, b) for b in near if b is not a)]
        assert board.node.heard == clean
        collisions += len(others) - len(clean)
        amplifier_j = sum(8 * len(sent[2]) * 10e-12 * sent[3] ** 2 for sent in near if sent[1] is board)
        assert board.spent_j == pytest.approx(sum(8 * len(sent[2]) * 50e-9 for sent in near) + amplifier_j)
    assert collisions > 50
    for sent in log:
        assert sent[4] == sum(covers(sent, board) for board in network.boards[1:] if board is not sent[1])


def test_first_order_energy_changes_law_at_the_crossover():
    assert radio().send_j(1, 80) == pytest.approx(8 * (50e-9 + 64e-9))
    assert radio().send_j(1, 300) == pytest.approx(8 * 10.58e-6)


def test_a_radio_that_is_off_for_any_part_of_a_packet_misses_it_and_one_that_is_off_pays_nothing():
    network = probes([0, 1, 2, 3])
    network.boards[1].listen(False)
    network.boards[2].listen(False)
    network.boards[0].send(LONG, 15)
    network.loop.run_until(0.003)
    network.boards[2].listen(True)
    network.boards[3].listen(False)
    network.boards[3].listen(True)
    network.loop.run_until(1)
    assert heard(network) == [[], [], [], []]
    assert [board.spent_j > 0 for board in network.boards[1:]] == [False, False, True]


def test_a_battery_runs_out_for_good():
    network = probes([0, 5], battery_j=2.5 * 200 * 8 * 50e-9)
    probe, board = network.boards[1].node, network.boards[1]
    for _ in range(6):
        network.boards[0].send(LONG, 15)
    network.loop.run_until(1)
    network.cut_power(board)
    network.restore_power(board)
    network.loop.run_until(2)
    assert (len(probe.heard), board.node, board.battery()) == (3, None, 0)


def test_listening_empties_a_real_battery_and_sleep_spares_it():
    network = probes([0, 5, 10], profile=radio("espnow", light_sleep=True), battery_j=100)
    network.boards[2].listen(False)
    network.loop.run_until(1000)
    assert network.boards[1].empty_at_s == pytest.approx(100 / (0.110 * 3.3), abs=3)
    assert network.medium.spent_j(network.boards[2]) == pytest.approx(1000 * 0.0008 * 3.3, rel=0.15)


@pytest.mark.parametrize(
    ("factor", "size", "airtime_ms"),
    [(7, 20, 57), (7, 100, 174), (9, 20, 185), (9, 100, 554), (12, 100, 3940)],
)
def test_lora_airtime_is_semtechs(factor, size, airtime_ms):
    assert round(1000 * radio("lora", spreading_factor=factor).airtime_s(size)) == airtime_ms


def test_lora_keeps_its_duty_cycle_and_drops_what_it_cannot_pay_for():
    profile = radio("lora", duty_cycle=0.01)
    network = probes([0, 5], profile=profile, patience_s=0.3)
    for second in range(3600):
        network.boards[1].send(bytes(20), 1)
        network.loop.run_until(second + 1)
    sent = len(network.boards[0].node.heard)
    assert 0.008 < sent * profile.airtime_s(20) / 3600 <= 0.01
    assert sent + network.boards[1].dropped == 3600


def deliveries(faults, places_m=(0, 10), packets=2000, step_s=0.1):
    """For each of the first node's packets, whether the second heard it."""
    network = probes(places_m)
    Links(network.medium, faults, seed=0)
    for number in range(packets):
        network.boards[0].send(number.to_bytes(2), 15)
        network.loop.run_until((number + 1) * step_s)
    got = set(network.boards[1].node.heard)
    return [number.to_bytes(2) in got for number in range(packets)]


def test_loss_is_independent_and_bursts_last():
    for faults, gap_packets in (
        (LinkFaults(loss=0.3), 1 / 0.7),
        (LinkFaults(burst_share=0.3, burst_s=1), 10.7),
    ):
        got = deliveries(faults, packets=8000)
        gaps = sum(before and not after for before, after in itertools.pairwise(got))
        assert got.count(False) / len(got) == pytest.approx(0.3, abs=0.05)
        assert got.count(False) / gaps == pytest.approx(gap_packets, rel=0.2)


def test_a_wall_stands_for_its_time_between_its_sides():
    assert deliveries(LinkFaults(partitions=[Partition(1, 3, ((5, 0), (5, 1)))]), packets=4, step_s=1) == [
        1,
        0,
        0,
        1,
    ]
    assert all(deliveries(LinkFaults(partitions=[Partition(1, 3, ((11, 0), (11, 1)))]), packets=4, step_s=1))


def working_links(faults, places_m):
    network = probes(places_m)
    Links(network.medium, faults, seed=0)
    for board in network.boards:
        board.send(bytes([board.id]), 15)
        network.loop.run_until(board.id + 1)
    return {(packet[0], board.id) for board in network.boards for packet in board.node.heard}


def test_one_way_links_keep_one_direction():
    links = working_links(LinkFaults(one_way_share=0.25), [0.1 * number for number in range(40)])
    assert len({frozenset(link) for link in links}) == 780
    assert sum(link[::-1] not in links for link in links) == pytest.approx(195, rel=0.2)


def test_shadowing_cuts_long_links_both_ways_and_spares_short_ones():
    links = working_links(LinkFaults(shadowing_db=4), [0] * 20 + [15] * 20)
    assert all(link[::-1] in links for link in links)
    assert sum((a < 20) == (b < 20) for a, b in links) == 2 * 20 * 19
    assert sum(a < 20 <= b for a, b in links) == pytest.approx(200, rel=0.2)
