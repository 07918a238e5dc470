"""Replays each node's trace several times, and prints each event's pystones at best, and its bytes.

usage: time_events.py COPIES TRACE...
The clock's step is half a pystone. To resolve a short handler, copies of the node take each event in turn.
"""

import gc
import json
import sys
import time
from array import array

from cryptolib import aes
from micropython import mem_total
from replayer import create, read

from swarmtrack_firmware.ports.ccm import Ccm
from swarmtrack_firmware.ports.stopwatch import Yardstick

ROUNDS = 5
EVENTS_PER_COLLECTION = 25  # collections fall between events, and so does the yardstick
YARDSTICK_PYSTONES = 11.9  # timed in turn with pystone 1.2, on MicroPython 1.29


class Board:
    """Gives the recorded results at little cost, and runs the real cipher."""

    def __init__(self, key):
        cipher = Ccm(aes, key)
        self.seal, self.unseal = cipher.seal, cipher.unseal
        self.encrypt_block = cipher.encrypt_block

    def expect(self, now_ms, calls):
        self.time = now_ms
        self.results = {}
        for name, _, result in calls:
            self.results.setdefault(name, []).append(read(result))
        self.dropped = self.results.get("dropped", [0])[0]

    def now_ms(self):
        return self.time

    def set_timer(self, first, second=None, third=None):
        pass

    set_timeout = cancel_timer = send = listen = note_heard = write_serial = store = set_timer

    def __getattr__(self, name):
        return lambda *_: self.results[name].pop(0)


def elapsed_us(handlers, arguments=()):
    start = time.ticks_us()
    for handler in handlers:
        handler(*arguments)
    return time.ticks_diff(time.ticks_us(), start) / len(handlers)


def allocated_bytes(handlers, arguments):
    before = mem_total()
    handlers[0](*arguments)
    return mem_total() - before


def replay(lines, copies, measure, yardsticks_us):
    role, settings, key = json.loads(lines[0])
    boards = [Board(read(key)) for _ in range(copies)]
    for number, line in enumerate(lines[1:]):
        if number % (EVENTS_PER_COLLECTION // copies) == 0:
            gc.collect()
            yardsticks_us.append(elapsed_us([Yardstick().run]))
        now_ms, method, arguments, calls = json.loads(line)
        for board in boards:
            board.expect(now_ms, calls)
        if method == "create":
            nodes = [create(role, settings, board) for board in boards]
            yield 0
        elif method == "restamp":  # the port's work, in no handler
            yield 0
        else:
            yield measure([getattr(node, method) for node in nodes], [read(each) for each in arguments])


def main(path, copies):
    with open(path) as trace:  # noqa: PTH123
        lines = trace.read().splitlines()  # by the line, MicroPython would read single bytes
    yardsticks_us = []
    rounds_us = [array("f", replay(lines, copies, elapsed_us, yardsticks_us)) for _ in range(ROUNDS)]
    # The best of so many rounds lies about at this rank among single tries.
    pystone_us = sorted(yardsticks_us)[len(yardsticks_us) // (ROUNDS + 1)] / YARDSTICK_PYSTONES
    for size, *times_us in zip(replay(lines, 1, allocated_bytes, []), *rounds_us):  # noqa: B905
        print(min(times_us) / pystone_us, size)


if __name__ == "__main__":
    for path in sys.argv[2:]:
        main(path, int(sys.argv[1]))
