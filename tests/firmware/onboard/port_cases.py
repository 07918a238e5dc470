"""Cases for a built board on fake hardware, with a node that only takes notes. usage: port_cases.py CASE"""

import sys
import time

import world

from swarmtrack_firmware.ports.assembly import assemble

GARBAGE = b"does not open"


class Notes:
    def __init__(self):
        self.packets = []
        self.signals = []
        self.timers = []

    def start(self):
        pass

    def on_packet(self, packet):
        self.packets.append(packet)
        self.signals.append(board.signal())
        if packet != GARBAGE:
            board.unseal(bytes(13), b"", board.seal(bytes(13), b"", packet))

    def on_timer(self, timer):
        self.timers.append((timer, board.now_ms()))


def run(seconds):
    """Returns the longest step, in seconds."""
    end_us = world.now_us + int(1e6 * seconds)
    longest_us = 0
    while world.now_us < end_us:
        before_us = world.now_us
        board.step()
        longest_us = max(longest_us, world.now_us - before_us)
    return longest_us / 1e6


def is_heard(delay_us=1000):
    packet = b"at %d" % world.now_us
    world.arrivals.append((world.now_us + delay_us, world.now_us + delay_us + 1000, 7, -60, packet))
    run(1.5)
    return notes.packets[-1:] == [packet]


def is_sent():
    packet = b"at %d" % world.now_us
    board.send(packet, 0)
    run(1.5)
    return bool(world.sent) and world.sent[-1][2] == packet


def silent_receiver():
    assert is_heard()
    world.faults["deaf_at_ms"] = world.now_us // 1000
    assert not is_heard()
    assert run(61) < 1.1
    assert is_heard()


def arrive(delay_us, packet):
    world.arrivals.append((world.now_us + delay_us - 500, world.now_us + delay_us, 7, -60, packet))


def receiver_that_gives_garbage():
    restarts = []
    board.radio.restart = lambda: restarts.append(world.now_us)
    for packet, expected in ((b"authentic", 0), (GARBAGE, 1)):
        for _ in range(10):
            arrive(1000, packet)
            run(10)
        assert len(restarts) == expected


def waiting_packet_before_its_timer():
    board.set_timer(1, 0)
    arrive(1000, b"reply")
    time.sleep_ms(50)
    board.step()
    assert notes.packets == [b"reply"] and not notes.timers
    board.step()
    assert notes.timers and 49 <= board.heard_ago_ms() <= 50


def flood_that_starves_no_timer():
    board.set_timer(1, 0)
    while not notes.timers:
        arrive(1000, b"more")
        time.sleep_ms(2)
        board.step()
        assert len(notes.packets) <= 32
    assert len(notes.packets) == 32


def timeout_from_the_real_send():
    board.time = time.ticks_ms()
    board.send(b"question", 0)
    for timer in (1, 2, 3):
        board.set_timeout(timer, 40)
    board.cancel_timer(2)
    board.set_timer(3, 5000)
    time.sleep_ms(20)  # the rest of a long handler
    free_us = world.now_us
    while not notes.timers:
        board.step()
    assert 39000 <= world.now_us - max(free_us, world.sent[0][1]) <= 45000
    run(2)
    assert [timer for timer, _ in notes.timers] == [1]


def slow_wake():
    """A packet outlasts it and tells the time of its sending, and no timer is late for it."""
    world.faults["wake_ms"] = 300
    board.listen(False)
    run(1)
    board.time, event_us = time.ticks_ms(), world.now_us
    board.send(b"stale", 0, lambda late_ms: b"%d" % late_ms)
    run(2)
    [(start_us, _, packet)] = world.sent
    assert abs(1000 * int(packet) - (start_us - event_us)) < 2000
    board.time, event_us = time.ticks_ms(), world.now_us
    board.listen(True)
    board.set_timer(1, 320)
    while not notes.timers:
        board.step()
    assert world.now_us - event_us < 323000


def receiver_that_restarts_do_not_cure():
    run(2000)  # a board that never heard anyone is merely alone
    assert is_heard()
    world.faults["dead_at_ms"] = world.now_us // 1000
    since_us = world.now_us
    try:
        run(2000)
    except OSError:
        assert world.now_us - since_us > 1800e6
    else:
        raise AssertionError("it did not reset")


def packets_of_no_valid_size():
    for packet in (b"", bytes(251), bytes(300)):
        board.send(packet, 0)
    run(1)
    assert not world.sent and board.dropped == 3
    board.send(bytes(250), 0)
    run(2)
    assert world.sent[-1][2] == bytes(250) and is_sent()


def power_saving():
    for trial in range(12):
        assert is_heard(1000 + 27000 * trial)
        if trial % 3:
            board.listen(False)
            run(0.1)
            board.listen(True)
        else:
            world.faults["receive_errors"] = [[5]]
        run(0.1)


def leaking_driver():
    world.faults["leak_after"] = 5
    assert [is_sent() for _ in range(14)] == ([True] * 5 + [False]) * 2 + [True] * 2
    assert board.dropped == 2 and is_heard()


def errors():
    codes = (-12389, -12390, -12391, -12392, -12393, -12396, -12397)
    for error in [[code, "ESP_ERR"] for code in codes] + [[110], RuntimeError("BUSY timeout"), ValueError()]:
        world.faults["send_errors"] = [error]
        assert not is_sent() and is_sent() and is_heard()
        world.faults["receive_errors"] = [error]
        run(1)
        assert is_heard() and is_sent()


def send_that_never_ends():
    world.faults["send_hangs"] = 1
    is_sent()
    run(10)
    assert is_sent() and is_heard()


def peer_that_was_away():
    for _ in range(25):  # more than ESP-NOW has room for as peers
        assert is_sent()
    run(130)
    for sender in range(30):
        world.arrivals.append((world.now_us + 1000, world.now_us + 2000, sender, -60, b"back"))
        run(0.1)
    assert notes.packets == [b"back"] * 30 and is_sent()


def flood():
    """More packets than the radio can carry. Those that go are in order and fresh; the rest are counted."""
    offered_us = []
    for number in range(400):
        offered_us.append(world.now_us)
        board.send(number.to_bytes(2, "big") + bytes(30), 0)
        board.set_timer(1, 0 if number % 20 else 100)
        while not notes.timers:
            board.step()
        notes.timers.clear()
    run(2)
    numbers = [int.from_bytes(packet[:2], "big") for _, _, packet in world.sent]
    assert len(numbers) > 10 and numbers == sorted(numbers) and len(numbers) + board.dropped == 400
    for number, (start_us, _, _) in zip(numbers, world.sent):
        assert start_us - offered_us[number] <= 1000 * board.config["patience_ms"] + 2000
    assert is_sent()


def busy_channel():
    world.clear_at_us = free_us = world.now_us + 5000000
    for _ in range(20):
        board.send(b"waits", 0)
        run(0.2)
    run(10)
    assert all(start_us >= free_us for start_us, _, _ in world.sent) and is_sent()


def duty_cycle():
    """Prints each transmission of a node that saves up, and then sends all that it can."""
    time.sleep_ms(1000000)
    while world.now_us < 4700e6:
        board.radio.busy()
        board.radio.send(bytes((250, 12, 100, 33)[len(world.sent) & 3]))
        time.sleep_ms(200)
    print([[start_us, end_us] for start_us, end_us, _ in world.sent])


def hashing_left_to_others():
    import hashlib

    unfinished = hashlib.sha256(b"a sensor library's")
    for number in range(3):
        nonce = bytes([number] * 13)
        assert board.unseal(nonce, b"header", board.seal(nonce, b"header", b"payload")) == b"payload"
    assert len(unfinished.digest()) == 32


def burst_while_busy():
    for number in range(20):
        end_us = world.now_us + 1000 * number + 2
        world.arrivals.append((end_us - 1, end_us, number, -40 - number, bytes(30)))
    time.sleep_ms(50)
    run(1)
    assert notes.signals == [(216 - number) * 16 for number in range(20)]


def packets_after_one_that_was_skipped():
    for end_us, packet in ((1000, b"overwritten unread"), (2000, b"second")):
        world.arrivals.append((world.now_us + end_us - 500, world.now_us + end_us, 7, -60, packet))
    time.sleep_ms(50)
    run(1)
    assert notes.packets == [b"second"] and is_heard() and is_heard()


def power_and_crc():
    world.faults["receive_errors"] = [[5]]  # they outlast a restart
    assert is_sent() or is_sent()
    print(world.radio.power_dbm(), world.radio.sends_crc)


def listening_idles_the_processor():
    world.spun_us = 0
    run(20)
    assert world.spun_us < 0.02 * 20e6


def packets_are_noticed_by_the_next_tick():
    for delay_us in range(100000, 120000, 1700):
        end_us = world.now_us + delay_us
        world.arrivals.append((end_us - 1000, end_us, 7, -60, b"prompt"))
        while not notes.packets:
            board.step()
        assert notes.packets.pop() == b"prompt" and world.now_us - end_us <= world.TICK_US + 100


def timers():
    """They run across the wrap of the ticks."""
    world.now_us = 0
    board.start()
    start_ms = board.now_ms()
    for timer, delay_ms in ((3, 12000), (1, 5), (2, 500), (23, 9990), (2, 11000), (4, 1), (5, 0x3FFFFFFF)):
        board.set_timer(timer, delay_ms)
    board.cancel_timer(4)
    board.cancel_timer(6)
    run(13)
    assert [timer for timer, _ in notes.timers] == [1, 23, 2, 3]
    for (_, time_ms), delay_ms in zip(notes.timers, (5, 9990, 11000, 12000)):
        assert 0 <= time_ms < 1 << 30 and 0 <= (time_ms - start_ms - delay_ms) % (1 << 30) <= 2


def radio_off():
    board.listen(False)
    assert not is_heard() and not world.radio.is_on()
    assert is_sent() and not world.radio.is_on()
    run(130)
    assert not world.radio.is_on()
    assert bool(world.faults.get("slept_ms")) == ("reading_ms" in board.config)
    board.listen(True)
    run(0.1)
    assert is_heard()


def trimmed_sleep():
    """The processor sleeps whenever its radio lets it, and a trim makes up for its oscillator."""
    world.faults["sleep_drift_ppm"] = 10000
    board.steer_clock(0, -10382)
    for is_listening in (False, True):
        is_asleep = not is_listening or board.config["waking_pin"] is not None
        board.listen(is_listening)
        board.set_timer(1, 0)
        board.step()
        start_us, start_ms, slept_ms = world.now_us, board.now_ms(), board.slept_ms()
        board.set_timer(2, 50000)
        while notes.timers[-1][0] != 2:
            board.step()
        assert abs(world.now_us - start_us - 50_000_000) < 10_000
        assert 0 <= time.ticks_diff(board.now_ms(), start_ms) - 50000 <= 2
        assert (board.slept_ms() - slept_ms > 50000) == is_asleep
    assert is_heard()


def reboot():
    for name in [name for name in sys.modules if name.startswith("swarmtrack_")]:
        del sys.modules[name]
    return __import__("swarmtrack_firmware.ports.assembly", None, None, True).assemble()


def storage_battery_and_entropy():
    assert board.load("record") is None
    for record in (b"\0\1\xff", bytes(range(256)) * 3):
        board.store("record", record)
        assert reboot().load("record") == record
    for world.faults["pin_mv"], level in ((1000, 0), (1875, 32767), (2400, 65535)):
        assert board.battery() == level
    draws = [board.entropy() for _ in range(50)]
    assert len(set(draws)) == 50 and 1 << 29 < max(draws) < 1 << 30


def no_open_door():
    import pycom

    assert pycom.flags == {"wifi": False, "heartbeat": False, "server": False}


board = assemble()
board.node = notes = Notes()
board.start()
run(30)  # for a LoRa radio to earn some airtime
globals()[sys.argv[1]]()
