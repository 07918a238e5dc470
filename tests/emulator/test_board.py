import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from swarmtrack_emulator.cipher import Cipher
from tests.emulator.probes import heard, probes

TICKS = 1 << 30


def test_timers_run_on_the_boards_own_clock_across_its_wrap():
    network = probes(range(30), wrap_within_s=50)
    before_ms = [board.now_ms() for board in network.boards]
    for board in network.boards:
        board.set_timer(23, 100_000)
    network.loop.run_until(200)
    for board, start_ms in zip(network.boards, before_ms, strict=True):
        assert board.node.timers == [(23, (start_ms + 100_000) % TICKS)]
        assert board.now_ms() < 200_000


def test_clocks_drift_within_the_limit_and_the_sinks_not_at_all():
    network = probes(range(100))
    before_ms = [board.now_ms() for board in network.boards]
    network.loop.run_until(10_000)
    drifts_ppm = [
        (b.now_ms() - ms) % TICKS / 10 - 1e6 for b, ms in zip(network.boards, before_ms, strict=True)
    ]
    assert drifts_ppm[0] == 0
    assert -40.1 < min(drifts_ppm) < -35 and 35 < max(drifts_ppm) < 40.1


def test_a_timer_keeps_only_its_latest_setting():
    network = probes([0])
    board = network.boards[0]
    for timer, delay_ms in (0, 5), (0, 30), (1, 10), (2, 20), (3, 0):
        board.set_timer(timer, delay_ms)
    board.cancel_timer(1)
    network.loop.run_until(1)
    assert [timer for timer, _ in board.node.timers] == [3, 2, 0]


def test_only_storage_outlives_a_power_cut_and_outages_may_overlap():
    network = probes([0, 5])
    board = network.boards[1]
    board.store("name", b"kept")
    board.set_timer(0, 5000)
    board.send(bytes(200), 15)
    board.send(b"queued", 15)
    network.loop.run_until(0.003)
    network.cut_power(board)
    network.cut_power(board)
    network.restore_power(board)
    network.loop.run_until(1)
    assert board.node is None
    network.restore_power(board)
    network.loop.run_until(10)
    assert (board.boots, board.load("name"), board.node.timers, heard(network)) == (2, b"kept", [], [[], []])


def test_the_queue_is_bounded_and_a_packet_has_a_legal_size():
    network = probes([0, 5])
    for _ in range(20):
        network.boards[0].send(b"x", 15)
    network.loop.run_until(1)
    assert (len(network.boards[1].node.heard), network.boards[0].dropped) == (16, 4)
    for packet in b"", bytes(251):
        with pytest.raises(ValueError, match="1 to 250"):
            network.boards[0].send(packet, 1)


def test_readings_come_at_their_times_and_an_idle_network_has_no_events():
    network = probes([0, 5, 10])
    network.push_readings(iter([(1.0, 1, 0, 10, 0), (1.0, 2, 0, 20, 0), (2.5, 1, 0, 30, 0)]))
    network.loop.run_until(3)
    assert [board.node.readings for board in network.boards] == [[], [(1.0, 10), (2.5, 30)], [(1.0, 20)]]
    assert not network.loop.heap


def test_the_shared_decryption_answers_only_the_same_question():
    cipher, nonce = Cipher(), bytes(13)
    sealed = cipher.seal(nonce, b"head", b"payload")
    assert sealed == AESCCM(cipher.key, 4).encrypt(nonce, b"payload", b"head")
    for question in (b"\1" * 13, b"head", sealed), (nonce, b"heap", sealed), (nonce, b"head", sealed[1:]):
        assert cipher.unseal(nonce, b"head", sealed) == b"payload"
        assert cipher.unseal(*question) is None
    assert Cipher().unseal(b"\0" * 13, b"", b"") is None
