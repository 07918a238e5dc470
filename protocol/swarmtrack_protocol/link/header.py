"""The link header, which travels in clear and is covered by the tag.

    byte 0     version 2, kind 4, low bits of the sender's period 2
    byte 1     addressed 1, sequence within that period 7
    bytes 2-3  reach code (bits 4-3) 2, sender 14
    bytes 4-5  reach code (bits 2-1) 2, addressee 14     } only if addressed
    byte 6     reach code (bit 0) 1, route check 7       }

A route check of 0 marks a one-hop message; any other, a report on its way to the sink. Challenges and beacons
go on with an 8-byte stamp in clear, since their hearers may not know the time. The sealed payload and a
4-byte tag follow. The nonce is the stamp (epoch and period, sent or not), header bytes 0-3, and a zero.
The tag also covers the site's whole fingerprint, which is not sent, so that a board flashed with another
scheme, width or scale is not misread.
"""

from ..kinds import EVERYONE
from ..native import const

VERSION = const(2)
TAG_BYTES = const(4)


def build(kind: int, period: int, sequence: int, sender: int, to: int, reach_code: int, check: int) -> bytes:
    first = VERSION << 6 | kind << 2 | period & 3
    if to == EVERYONE:
        return bytes((first, sequence, sender >> 8, sender & 255))
    sender |= reach_code >> 3 << 14
    to |= (reach_code & 6) << 13
    return bytes(
        (first, 128 | sequence, sender >> 8, sender & 255, to >> 8, to & 255, (reach_code & 1) << 7 | check)
    )


def size(packet: bytes) -> int:
    return 7 if packet[1] & 128 else 4


def kind(packet: bytes) -> int:
    return packet[0] >> 2 & 15


def sender(packet: bytes) -> int:
    return (packet[2] & 63) << 8 | packet[3]


def addressee(packet: bytes) -> int:
    return (packet[4] & 63) << 8 | packet[5] if packet[1] & 128 else EVERYONE


def reach_code(packet: bytes) -> int:
    return packet[2] >> 6 << 3 | packet[4] >> 6 << 1 | packet[6] >> 7


def route_check(packet: bytes) -> int:
    return packet[6] & 127 if packet[1] & 128 else 0
