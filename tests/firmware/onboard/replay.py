"""Replays the trace named on the command line. Prints the count of events, and each value that was too wide."""

import json
import sys

from replayer import play


def make_cipher(key):
    try:
        from cryptolib import aes
    except ImportError:
        return None
    from swarmtrack_firmware.ports.ccm import Ccm

    return Ccm(aes, key)


def run():
    import gc

    events = 0
    for _ in play(sys.argv[1], make_cipher):
        events += 1
        if not events & 255 and sys.platform == "webassembly":
            gc.collect()
            yield
    checker = sys.modules.get("small_integers")
    print(json.dumps({"events": events, "too_wide": checker.too_wide if checker else {}}))


steps = run()
if sys.platform != "webassembly":
    list(steps)
