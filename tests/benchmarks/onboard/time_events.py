"""Replays each node's trace several times, and prints each event's pystones at best, and its bytes."""

import gc
import json
import sys
import time
from array import array

from cryptolib import aes
from replayer import create, read

from swarmtrack_firmware.ports.ccm import Ccm
from swarmtrack_firmware.ports.stopwatch import Yardstick

ROUNDS = 5
EVENTS_PER_COLLECTION = 25  # collections fall between events, and so does the yardstick
YARDSTICK_PYSTONES = 11.9  # timed in turn with pystone 1.2, on MicroPython 1.29


class Board:
    """Gives the recorded results at little cost, and runs the real cipher."""

    dropped = 0

    def __init__(self, key):
        cipher = Ccm(aes, key)
        self.seal, self.unseal = cipher.seal, cipher.unseal
        self.encrypt_block = cipher.cipher.encrypt
        self.time = 0
        self.results = {}

    def now_ms(self):
        return self.time

    def set_timer(self, first, second=None, third=None):
        pass

    set_timeout = cancel_timer = send = listen = note_heard = write_serial = store = set_timer

    def __getattr__(self, name):
        return lambda *_: self.results[name].pop(0)


def elapsed_us(work, arguments=()):
    start = time.time_ns()
    work(*arguments)
    return (time.time_ns() - start) / 1000


def allocated_bytes(work, arguments):
    gc.disable()
    before = gc.mem_alloc()
    work(*arguments)
    gc.enable()
    return gc.mem_alloc() - before


def replay(lines, yardsticks_us, measure):
    role, settings, key = json.loads(lines[0])
    board = Board(read(key))
    for number, line in enumerate(lines[1:]):
        if number % EVENTS_PER_COLLECTION == 0:
            gc.collect()
            yardsticks_us.append(elapsed_us(Yardstick().run))
        board.time, method, arguments, calls = json.loads(line)
        board.results = {}
        for name, _, result in calls:
            board.results.setdefault(name, []).append(read(result))
        board.dropped = board.results.get("dropped", [0])[0]
        if method == "create":
            node = create(role, settings, board)
            yield 0
        elif method == "restamp":  # the port's work, in no handler
            yield 0
        else:
            yield measure(getattr(node, method), [read(argument) for argument in arguments])


def main(path):
    with open(path) as trace:  # noqa: PTH123
        lines = trace.read().splitlines()  # by the line, MicroPython would read single bytes
    yardsticks_us = []
    rounds_us = [array("f", replay(lines, yardsticks_us, elapsed_us)) for _ in range(ROUNDS)]
    # The best of so many rounds lies about at this rank among single tries.
    pystone_us = sorted(yardsticks_us)[len(yardsticks_us) // (ROUNDS + 1)] / YARDSTICK_PYSTONES
    for size, *times_us in zip(replay(lines, [], allocated_bytes), *rounds_us):  # noqa: B905
        print(min(times_us) / pystone_us, size)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        main(path)
