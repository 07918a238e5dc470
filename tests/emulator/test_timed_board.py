from collections import defaultdict

import pytest

from swarmtrack.radios.profile import RADIOS
from swarmtrack.radios.table import Radio, RadioHardware
from swarmtrack_emulator.meter import Meter
from swarmtrack_emulator.timed_board import MAX_PACKETS_IN_A_ROW, MAX_WAITING_INPUTS, Timing
from tests.emulator.probes import probes, radio

ESPNOW = radio("espnow")
LORA = radio("lora", duty_cycle=1)
PYCOM = RADIOS["lora"](Radio(range_m=15, profile="lora", duty_cycle=1), RadioHardware(board="pycom"))


def pair(profile=ESPNOW, patience_s=1, **event_s):
    """Two boards whose events take so long, and a log of the first one's: event, true time, clock in ms."""
    timing = Timing(Meter(defaultdict(float)), defaultdict(float, event_s), profile.receiver, 0.030)
    network = probes([0, 5], profile=profile, timing=timing, patience_s=patience_s)
    board, log = network.boards[0], []
    start_ms = board.now_ms()

    def note(event, *_):
        log.append((event, pytest.approx(network.loop.now_s, abs=1e-5), board.now_ms() - start_ms))

    board.node.on_packet = board.node.on_timer = board.node.on_reading = note
    return network, board, log


def arrive(board, time_s, *packets):
    for packet in packets:
        board.loop.call_at(time_s, board.on_packet, packet)


def next_tick_s(board):
    """Runs up to one of the board's 10 ms ticks."""
    board.loop.run_until(board.loop.now_s + -board.now_ms() % 10 / 1000)
    return board.loop.now_s


def test_timers_and_readings_wait_for_a_busy_board_and_timers_count_from_their_event():
    network, board, log = pair(timer=0.040, reading=0.005)
    board.set_timer(1, 10)
    board.set_timer(2, 30)
    network.push_readings(iter([(0.020, 0, 77, 0, 0)]))
    network.loop.run_until(1)
    assert log == [(1, 0.010, 10), (77, 0.050, 50), (2, 0.055, 55)]
    assert board.computing_s == pytest.approx(0.085)


def test_packets_leave_when_their_handler_ends():
    network, board, _ = pair(timer=0.040)
    sent_s = []
    network.medium.observers.append(lambda time_s, *_: sent_s.append(time_s))
    board.node.on_timer = lambda _: board.send(b"late", 15)
    board.set_timer(0, 10)
    network.loop.run_until(1)
    assert sent_s == [pytest.approx(0.050 + ESPNOW.backoff_s / 2, abs=ESPNOW.backoff_s / 2)]
    assert network.boards[1].node.heard == [b"late"]


@pytest.mark.parametrize(("profile", "wait_ms", "stamp_ms"), [(ESPNOW, 10, 2), (LORA, 5, 2), (PYCOM, 5, 5)])
def test_an_idle_board_notices_a_packet_at_its_tick(profile, wait_ms, stamp_ms):
    network, board, log = pair(profile)
    tick_s = next_tick_s(board)
    arrive(board, tick_s + 0.0025, b"x")
    network.loop.run_until(1)
    assert log == [(b"x", tick_s + wait_ms / 1000, round(1000 * tick_s) + stamp_ms)]


def test_a_packet_that_comes_just_before_a_timer_is_handled_before_it():
    network, board, log = pair()
    tick_s = next_tick_s(board)
    board.set_timer(0, 8)
    arrive(board, tick_s + 0.004, b"x")
    network.loop.run_until(1)
    assert [event for event, *_ in log] == [b"x", 0]


def test_waiting_packets_go_before_timers_and_time_never_runs_back():
    network, board, log = pair(timer=0.020, packet=0.002)
    for timer in range(3):
        board.set_timer(timer, 10)
    arrive(board, 0.0155, b"a", b"b")
    network.loop.run_until(1)
    assert log == [(0, 0.010, 10), (b"a", 0.030, 15), (b"b", 0.032, 15), (1, 0.034, 34), (2, 0.054, 54)]


def test_a_flood_of_packets_does_not_starve_a_timer():
    network, board, log = pair(packet=0.002)
    board.set_timer(7, 11)
    for step in range(200):
        arrive(board, step / 1000, b"x")
    network.loop.run_until(1)
    assert [event for event, *_ in log].index(7) == MAX_PACKETS_IN_A_ROW


def test_a_packet_that_waited_behind_a_later_event_tells_how_long_ago_it_came():
    network, board, _ = pair(timer=0.020)
    agos_ms = []
    board.node.on_packet = lambda _: agos_ms.append(board.heard_ago_ms())
    arrive(board, 0.0155, *[b"x"] * (MAX_PACKETS_IN_A_ROW + 1))
    board.set_timer(0, 10)
    board.set_timer(1, 10)
    network.loop.run_until(1)
    assert agos_ms == [0] * MAX_PACKETS_IN_A_ROW + [15]


def test_a_timeout_and_a_stamp_count_the_handler_and_the_waking_of_the_radio():
    network, board, log = pair(reading=0.040)
    board.listen(False)

    def send(*_):
        board.send(b"0", 15, lambda delay_ms: b"%d" % delay_ms)
        board.set_timeout(3, 5)

    board.node.on_reading = send
    network.push_readings(iter([(0.1, 0, 0, 0, 0)]))
    network.loop.run_until(1)
    assert network.boards[1].node.heard == [b"70"]
    ((timer, _, time_ms),) = log
    assert timer == 3 and 175 <= time_ms <= 177


@pytest.mark.parametrize(
    ("profile", "kept"), [(ESPNOW, range(1024 // (14 + 20))), (LORA, [39]), (PYCOM, range(7))]
)
def test_a_busy_boards_buffer_overflows_unknown_to_the_firmware(profile, kept):
    network, board, log = pair(profile, timer=0.1)
    board.set_timer(0, 0)
    arrive(board, 0.05, *(bytes([number] * 20) for number in range(40)))
    network.loop.run_until(1)
    assert [packet[0] for packet, *_ in log[1:]] == list(kept)
    assert (board.overflows, board.dropped) == (40 - len(kept), 0)


def test_readings_do_not_pile_up_without_end():
    network, board, log = pair(reading=0.001)
    network.push_readings(iter([(0.1, 0, 0, 0, 0)] * 300))
    network.loop.run_until(1)
    assert (len(log), board.overflows) == (MAX_WAITING_INPUTS, 300 - MAX_WAITING_INPUTS)


def test_a_waking_radio_is_deaf_and_holds_its_board():
    network, board, log = pair()
    board.listen(False)
    network.loop.run_until(0.1)
    board.listen(True)
    board.set_timer(0, 5)
    for time_s, packet in (0.120, b"missed"), (0.140, b"heard"):
        network.loop.run_until(time_s)
        network.boards[1].send(packet, 15)
    network.loop.run_until(1)
    assert log[0] == (0, 0.130, 130)
    assert [event for event, *_ in log] == [0, b"heard"]


def test_a_packet_waits_for_the_radio_to_wake_however_long_that_takes():
    network, board, _ = pair(patience_s=0.005)
    board.listen(False)
    network.loop.run_until(0.1)
    board.send(b"x", 15)
    network.loop.run_until(0.130)
    assert not network.medium.arriving
    network.loop.run_until(1)
    assert (network.boards[1].node.heard, board.dropped) == ([b"x"], 0)


def test_each_waking_counts_as_time_on_and_a_burst_of_packets_wakes_once():
    network, board, _ = pair()
    board.listen(False)
    before_s = board.radio_on_s()
    network.loop.run_until(0.1)
    for _ in range(3):
        board.send(bytes(20), 1)
    network.loop.run_until(1)
    board.listen(True)
    network.loop.run_until(1.53)
    assert board.radio_on_s() - before_s == pytest.approx(
        2 * 0.030 + 3 * (192 + 8 * 63) * 1e-6 + 0.5 + 0.001, abs=0.001
    )  # with back-offs


@pytest.mark.parametrize(("listens", "extra_a"), [(True, 0.044 - 0.025), (False, 0.044 - 0.0008)])
def test_computing_costs_what_it_draws_beyond_waiting(listens, extra_a):
    network, board, _ = pair(radio("espnow", light_sleep=True), timer=0.5)
    board.listen(listens)
    board.set_timer(0, 10)
    network.loop.run_until(1)
    assert board.spent_j == pytest.approx(0.5 * 3.3 * extra_a)


def test_a_power_cut_takes_all_that_was_waiting():
    network, board, log = pair(timer=0.9)
    board.node.on_timer = lambda _: board.send(b"unsent", 15)
    board.set_timer(0, 0)
    board.set_timer(1, 500)
    arrive(board, 0.05, b"unread")
    network.loop.run_until(0.1)
    network.cut_power(board)
    network.restore_power(board)
    network.loop.run_until(0.2)
    network.boards[1].send(b"new", 15)
    network.loop.run_until(2)
    assert (log, board.node.heard, board.node.timers, network.boards[1].node.heard) == ([], [b"new"], [], [])


@pytest.mark.parametrize("is_timed", [False, True])
def test_the_signal_is_that_of_the_packet_being_handled(is_timed):
    network = pair(packet=0.020)[0] if is_timed else probes([0, 5])
    board, signals = network.boards[0], []
    assert board.signal() == 0
    board.read_signal = len
    board.node.on_packet = lambda _: signals.append(board.signal())
    board.power_on(board.node)
    for size in 1, 2, 3:
        network.boards[1].send(bytes(size), 15)
    network.loop.run_until(1)
    assert signals == [1, 2, 3]
