"""Replays the trace named on the command line. Prints the count of events and the values too wide.

Further arguments, of the form module:Class.method, name methods to run with the heap locked.
"""

import gc
import json
import sys

import micropython
from replayer import play


def make_cipher(key):
    try:
        from cryptolib import aes
    except ImportError:
        return None
    from swarmtrack_firmware.ports.ccm import Ccm

    return Ccm(aes, key)


def wrap(name, around):
    module, member = name.split(":")
    class_name, method = member.split(".")
    owner = getattr(__import__(module, None, None, (class_name,)), class_name)
    inner = getattr(owner, method)
    setattr(owner, method, lambda *arguments: around(name, inner, arguments))


def lock_heap(name, method, arguments):
    locked[name] += 1
    micropython.heap_lock()
    try:
        return method(*arguments)
    finally:
        micropython.heap_unlock()


def grow_first(name, create, arguments):
    """A writer's buffer grows once, and is reused from then on."""
    create(*arguments)
    for _ in range(250):
        arguments[0].put(0, 8)
    arguments[0].reset()


locked = dict.fromkeys(sys.argv[2:], 0)


def run():
    for name in locked:
        wrap(name, lock_heap)
    if locked:
        wrap("swarmtrack_protocol.bits:Writer.__init__", grow_first)
    events = 0
    for _ in play(sys.argv[1], make_cipher):
        events += 1
        if not events & 255 and sys.platform == "webassembly":
            gc.collect()
            yield
    checker = sys.modules.get("small_integers")
    print(json.dumps({"events": events, "locked": locked, "too_wide": checker.too_wide if checker else {}}))


steps = run()
if sys.platform != "webassembly":
    list(steps)
