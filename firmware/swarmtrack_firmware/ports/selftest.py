"""Tries a freshly flashed board's files, cipher, storage, radio and sensor, and times it. Sends nothing."""

import gc
from time import ticks_diff, ticks_ms

from . import stopwatch
from .assembly import assemble

_LISTEN_MS = 2500


def run() -> "dict[str, int]":
    """Raises on a fault of the board; what a sensor or the air yields is only counted."""
    board = assemble()
    try:
        nonce = bytes(13)  # no node uses it, and nothing sealed here is sent
        sealed = board.seal(nonce, b"header", b"payload")
        if b"payload" in sealed or board.unseal(nonce, b"header", sealed) != b"payload":
            raise OSError("the cipher fails")
        board.store("test", sealed[-1:] + b"\0\1")
        if board.load("test") != sealed[-1:] + b"\0\1":
            raise OSError("the storage fails")
        driver = board.driver
        packets = 0
        start = ticks_ms()
        while ticks_diff(ticks_ms(), start) < _LISTEN_MS:
            packets += bool(board.radio.receive(20))
            if driver:
                driver.poll(ticks_diff(ticks_ms(), start))
        gc.collect()
        found = {
            "packets": packets,
            "frames": driver.frames if driver else 0,
            "expects_frames": bool(driver and driver.chatty),
            "battery": board.battery() if board.config["battery"] else -1,
            "free_bytes": gc.mem_free(),
        }
        found.update(stopwatch.measure(board))
        return found
    finally:
        board.close()
