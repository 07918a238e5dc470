"""A built sink on fake hardware and a real file system, whose gateway is away and then asks for everything.

usage: outage.py FILE_SYSTEM SECTORS REPORTS. Prints what the line carried and what the flash bore, as JSON.
"""

import json
import os
import sys

import world

from swarmtrack_firmware.ports.assembly import assemble

SECTOR_BYTES = 4096


class Flash:
    """A block device that counts each sector's erasures, and fails when told to."""

    def __init__(self, count):
        self.sectors = [bytearray(SECTOR_BYTES) for _ in range(count)]
        self.erasures = [0] * count
        self.status = 0

    def readblocks(self, sector, buffer, offset=0):
        buffer[:] = memoryview(self.sectors[sector])[offset : offset + len(buffer)]
        return self.status

    def writeblocks(self, sector, buffer, offset=None):
        if offset is None:
            self.erasures[sector] += 1
        self.sectors[sector][offset or 0 : (offset or 0) + len(buffer)] = buffer
        return self.status

    def ioctl(self, request, sector):
        if request == 6:
            self.erasures[sector] += 1
        return {4: len(self.sectors), 5: SECTOR_BYTES}.get(request, 0)


def run(duration_ms):
    end_us = world.now_us + 1000 * duration_ms
    while world.now_us < end_us:
        board.step()


def report(count):
    for _ in range(count):
        sink.deliver(3, b"\n\xc0 a report")


def hear(data):
    """Keeps the gateway's count: frames in order, and those that the sink has said will not come."""
    for line in splitter.feed(data):
        fields = cbor.decode(framing.unframe(line[1]))
        if fields[1] == frames.RESUME:
            heard["lost"] += max(0, fields[4] - heard["frames"] - heard["lost"])
        elif fields[1] in (frames.TICK, frames.REPORT) and fields[4] == heard["frames"] + heard["lost"]:
            heard["frames"] += 1
    heard["bytes"] += len(data)


def command(frame_type, sequence):
    fields = [frames.VERSION, frame_type, sink.settings.site, sink._boot_id, sequence]
    sink.on_serial(framing.frame(cbor.encode(fields)))


board = assemble()
# Loaded anew for the gateway's end, since a booted sink keeps only its own part of them.
from swarmtrack_protocol.serial import cbor, frames, framing  # noqa: E402

sink, console, splitter = board.node, board.console, framing.Splitter()
console.read = lambda: None
console._write = lambda data: None
flash = Flash(int(sys.argv[2]))
if sys.argv[1] != "host":
    file_system = getattr(os, sys.argv[1])
    file_system.mkfs(flash)
    os.mount(file_system(flash), "/flash")
    os.chdir("/flash")
assert board.append_file(7, [b"of an earlier boot\n"])
board.start()
while not sink.clock.known:
    run(1000)
assert board.list_files() == []

flash.erasures = [0] * len(flash.erasures)
report(int(sys.argv[3]))
result = {"erasures": sum(flash.erasures), "most": max(flash.erasures), "free": board.free_bytes()}
result["files"] = len(board.list_files())
run(1000)

heard = {"frames": 0, "lost": 0, "bytes": 0}
console._write, console.dropped = hear, 0
packets = []
sink.on_packet = packets.append
began_us = world.now_us
command(frames.RESEND, 0)
steps = 0
while sink._unsent is not None:
    world.arrivals.append((world.now_us + 1000, world.now_us + 2000, 7, -60, b"packet"))
    report(2)
    run(200)
    command(frames.CONFIRM, heard["frames"] + heard["lost"])
    steps += 1
result["bytes_per_s"] = heard["bytes"] * 1000000 // (world.now_us - began_us)
run(300)
result.update(heard)
result.update({"written": sink._sequence, "dropped": console.dropped, "unheard": steps - len(packets)})

console._write = lambda data: None
if sys.argv[1] != "host":
    flash.status = -5
    report(700)
    command(frames.RESEND, 0)
    run(5000)
    assert sink._unsent is None
print(json.dumps(result))
