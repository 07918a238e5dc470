"""On the 31-bit build: a built node's live heap as it replays a trace, or that of its modules one by one.

usage: heap.py FOLDER TRACE EVENTS SAMPLES [roomy|short], or heap.py FOLDER - MODULE...
This file uses few names, since names share the pools that the firmware's are counted in.
"""

import gc
import os
import sys

import replayer


class Hardware:
    """Stands in for every module and object of the chip."""

    def __getattr__(self, name):
        return self

    def __call__(self, *arguments, **options):
        if "rxbuf" in options:  # the drivers take their buffers from the same heap
            buffers.append(bytearray(options["rxbuf"]))
        return self


def make_node(role, settings, board):
    """As a board boots, but the node gets the replay's board."""
    import main

    main.versions()
    main.__doc__ = None  # which only this build keeps

    from swarmtrack_firmware.ports import assembly

    part = assembly.part
    assembly.part = lambda name, port, *rest: part(name, board if name == role else port, *rest)
    buffers.append(bytearray(1470))  # `irecv` keeps one of these
    port = assembly.assemble()
    buffers.append(port)
    return port.node


def run():
    gc.collect()
    yield
    before = gc.mem_alloc()
    if sys.argv[2] == "-":
        for module in sys.argv[3:]:
            __import__(module)
            gc.collect()
            yield
            print(gc.mem_alloc() - before)
        return
    events = int(sys.argv[3])
    every = max(1, events // int(sys.argv[4]))
    for number, _ in enumerate(replayer.play(sys.argv[2], None, make_node)):
        if number % every == 1 % every or number == events - 1:
            gc.collect()
            yield
            print(gc.mem_alloc() - before)
    gc.collect()
    yield
    print(gc.mem_alloc() - before)  # as the last, but without the replay's file and frames
    if sys.argv[5:]:
        buffers.append(__import__("loaded_agent").load_agent(buffers[-1], sys.argv[5] == "short"))
        del sys.modules["loaded_agent"]
        gc.collect()
        yield
        print(gc.mem_alloc() - before)
    print(" ".join([name for name in sys.modules if name.startswith("swarmtrack") or name == "main"]))


buffers = []
__import__("time")  # which is built into a board, but is Python here
for name in ("machine", "network", "espnow", "esp32", "cryptolib", "bluetooth", "os", "select", "lora"):
    sys.modules[name] = Hardware()
os.chdir(sys.argv[1])
sys.path.insert(0, "")
steps = run()
