"""Prints what the sink's serial code makes of the largest values, and of numbers that wrap."""

from swarmtrack_firmware.roles.backlog import Backlog, sequence_after
from swarmtrack_protocol.serial import cbor, framing

LARGEST = 0x3FFFFFFF

backlog = Backlog()
splitter = framing.Splitter()
for step in range(600):
    sequence = LARGEST - 300 + step if step <= 300 else step - 301
    items = [sequence, LARGEST >> step % 30, bytes([(step + at) & 255 for at in range(step % 60)])]
    frame = framing.frame(cbor.encode(items))
    (line,) = splitter.feed(b"text" + frame[:5]) + splitter.feed(frame[5:])
    assert cbor.decode(framing.unframe(line[1])) == items
    backlog.add(sequence, frame)
backlog.confirm(LARGEST - 1)
first, block = backlog.read(40)
print(backlog.firsts, first, sequence_after(LARGEST, block), [list(block) for block in backlog.blocks[::8]])
