"""The clock and the air that the fake modules share.

Alone, time passes at once and a script puts packets in `arrivals`. With FAKE_AIR naming two pipes, time is
granted by tests/firmware/air.py, which runs all boards in step. FAKE_FAULTS is a JSON object.
"""

# ruff: noqa: PLW0603

import gc
import json
import os
import struct

SYNC, SYNC_OR_PACKET, SEND, SEND_WHEN_CLEAR, RESTART = range(5)

TICK_US = 10000  # of an ESP32's scheduler
FIRST_HEAP_BYTES = 56 * 1024  # beyond this an ESP32's heap grows, into the memory that its radios need

now_us = horizon_us = clear_at_us = 0
spun_us = 0  # spent in busy waits
arrivals = []  # (start, end, sender, dBm, packet), in order
sent = []  # (start, end, packet), when alone
faults = json.loads(os.getenv("FAKE_FAULTS") or "{}")
ticks_ahead_us = 0 if "rtc" in faults else -10_000_000
radio = waking_pin = None
watchdog = None
pipes = os.getenv("FAKE_AIR")
if pipes:
    pipes = [open(int(number), mode) for number, mode in zip(pipes.split(), ("rb", "wb"))]  # noqa: SIM115


def _ask(action, at_us, airtime_us=0, packet=b""):
    global now_us, horizon_us, clear_at_us
    pipes[1].write(struct.pack("<BqqB", action, at_us, airtime_us, len(packet)) + packet)
    answer = pipes[0].read(25)
    if not answer:
        raise SystemExit
    now_us, horizon_us, clear_at_us, count = struct.unpack("<qqqB", answer)
    for _ in range(count):
        start, end, sender, dbm, size = struct.unpack("<qqHhB", pipes[0].read(21))
        arrivals.append((start, end, sender, dbm, pipes[0].read(size)))


def wait(microseconds, or_packet=False):
    global now_us
    until = now_us + microseconds
    if pipes and until >= horizon_us:
        _ask(SYNC_OR_PACKET if or_packet else SYNC, until)
    else:
        now_us = max(now_us, min(until, arrivals[0][1])) if or_packet and arrivals else until
    while arrivals and arrivals[0][1] <= now_us:
        arrival = arrivals.pop(0)
        if radio:
            radio.hear(*arrival)
    if watchdog:
        watchdog.check()


def restart(memory):
    """As from deep sleep. It never returns."""
    _ask(RESTART, now_us, 0, memory)


def has_heap_grown():
    gc.collect()
    return gc.mem_alloc() > FIRST_HEAP_BYTES * struct.calcsize("P") // 4


def channel_is_clear():
    if pipes:
        _ask(SYNC, now_us)
    return now_us >= clear_at_us


def transmit(packet, airtime_us, listen_first):
    """Returns when it will have ended."""
    global clear_at_us
    if pipes:
        _ask(SEND_WHEN_CLEAR if listen_first else SEND, now_us, airtime_us, bytes(packet))
        return clear_at_us
    start = max(now_us, clear_at_us) if listen_first else now_us
    sent.append((start, start + airtime_us, bytes(packet)))
    clear_at_us = max(clear_at_us, start + airtime_us)
    return start + airtime_us


def is_deaf(started_us):
    """A radio goes deaf at `deaf_at_ms` until it is restarted, and at `dead_at_ms` for good."""
    return started_us < 1000 * faults.get("deaf_at_ms", -1) <= now_us or is_dead()


def is_dead():
    return 0 <= 1000 * faults.get("dead_at_ms", -1) <= now_us


def raise_fault(name):
    """Each item of the list `faults[name]` is an error, or an OSError's arguments, to raise once."""
    if faults.get(name):
        error = faults[name].pop(0)
        raise OSError(*error) if isinstance(error, list) else error


def lora_airtime_us(size, factor):
    blocks = -((4 * factor - 8 * size - 44) // (4 * (factor - 2 if factor > 10 else factor)))
    return (2 << factor) * (81 + 20 * max(0, blocks))


class Nvs:
    """ESP-IDF's key-value store, in a file that outlives the process."""

    def __init__(self):
        try:
            with open("nvs.json") as file:
                self.values, self.writes = json.load(file)
        except OSError:
            self.values, self.writes = {}, 0

    def commit(self):
        self.writes += 1
        with open("nvs.json", "w") as file:
            json.dump([self.values, self.writes], file)


class Watchdog:
    def __init__(self, id=0, timeout=5000):  # noqa: A002
        global watchdog
        if timeout < 1000:
            raise ValueError("WDT timeout too short")
        self.timeout_us = 1000 * timeout
        self.fed_us = now_us
        watchdog = self

    def feed(self):
        watchdog.fed_us = now_us

    def check(self):
        if now_us - self.fed_us > self.timeout_us:
            reset("watchdog")


def reset(cause="reset"):
    print("\n[" + cause + "]")
    raise SystemExit(3)
