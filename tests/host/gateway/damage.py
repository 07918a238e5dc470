"""Damaging serial frames, for the quick test and the long run."""

import random
from collections import Counter

import cbor2

from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.line.items import checksum
from swarmtrack_protocol.serial import frames, framing
from tests.host.gateway.rig import Bench, Recorded

ODD_VALUES = [-1, 2**30, 2**70, 1.5, "text", None, True, [], {}, b"", cbor2.CBORTag(2, b"\xff" * 9)]


def damaged(frame: bytes, chance: random.Random) -> bytes:
    """As a line does it: the checksum is left as it was."""
    data = bytearray(frame)
    at = chance.randrange(len(data))
    match chance.randrange(7):
        case 0:
            data[at] ^= 1 << chance.randrange(8)
        case 1:
            del data[at:]
        case 2:
            del data[at : at + chance.randint(1, 8)]
        case 3:
            data[at:at] = chance.randbytes(chance.randint(1, 8))
        case 4:
            data[at : at + 6] = chance.randbytes(6)
        case 5:
            data[at:at] = chance.choice([b"\xc0", b"\xc1", b"\n", b"ets Jun  8 2016\r\n"])
        case _:
            data[at:] = chance.randbytes(chance.choice([5, 50, 1500]))
    return bytes(data)


def misshapen(frame: bytes, chance: random.Random) -> bytes:
    """With a sound checksum round an item that breaks frames.cddl."""
    item = framing.unframe(frame[1:-1], checksum)
    fields = cbor2.loads(item)
    match chance.randrange(4):
        case 0:
            fields[chance.randrange(len(fields) - 1)] = chance.choice(ODD_VALUES)
            item = cbor2.dumps(fields)
        case 1:
            item = cbor2.dumps(fields[: chance.randrange(4)])
        case 2:
            item = item[: chance.randrange(1, len(item))]
        case _:
            item = chance.choice(
                [b"\x81" * 500, b"\x9b" + b"\x7f" * 8, chance.randbytes(chance.randint(1, 40))]
            )
    return framing.frame(item, checksum)


def fuzz(recorded: Recorded, count: int, seed: int) -> Counter:
    """Put damaged frames before each sound one, both ways. The track must be that of the sound ones alone."""
    chance = random.Random(seed)
    bench = Bench(recorded, seed)
    clean, noisy = (Gateway(recorded.site, recorded.layout) for _ in range(2))
    totals = Counter()

    def noise(frame):
        return b"".join((misshapen if chance.random() < 0.2 else damaged)(frame, chance) for _ in range(10))

    while totals["to the gateway"] < count:
        for frame in bench.take(1).splitlines(keepends=True):
            expected, got = clean.feed(frame), noisy.feed(noise(frame) + frame)
            assert got.frames == expected.frames
            assert got.track == expected.track
            totals["to the gateway"] += 10
            totals["rows"] += sum(len(final.rows) for final in got.track)
        command = clean.stream.command(frames.DESCRIBE, 0, 0)
        bench.sink.on_serial(noise(command))
        bench.take()
        bench.sink.on_serial(command)
        assert cbor2.loads(framing.unframe(bench.take().splitlines()[-1][1:]))[1] == frames.DESCRIPTION
        totals["to the sink"] += 10
    return totals
