"""Packets as they were on air, in the classic pcap format that Wireshark and tcpdump read."""

import struct
from collections.abc import Iterable
from pathlib import Path

from swarmtrack_emulator.board import MAX_PACKET_BYTES

from .history import Packet

MAGIC = 0xA1B2C3D4  # times in microseconds
LINKTYPE_USER0 = 147
TIME_0_S = 946_684_800  # track time 0 shows as the start of the year 2000, since pcap has no negative time


def write_pcap(path: Path, packets: Iterable[Packet]) -> None:
    records = [struct.pack("<IHHiIII", MAGIC, 2, 4, 0, 0, MAX_PACKET_BYTES, LINKTYPE_USER0)]
    for packet in packets:
        seconds, microseconds = divmod(round(packet.time_s * 1e6), 1_000_000)
        size = len(packet.data)
        records.append(struct.pack("<IIII", TIME_0_S + seconds, microseconds, size, size) + packet.data)
    path.write_bytes(b"".join(records))
