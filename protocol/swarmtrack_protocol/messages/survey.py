"""The SURVEY report: the Bluetooth beacons that one node hears best.

It gives the node's id in two bytes. Then each beacon has its strength in decibels below a milliwatt, the
length of its name, and the name: an address, an iBeacon's UUID, major and minor, or a known phone's tag.
"""

from ..native import const

SURVEY = const(6)  # as a report's kind
MAX_BEACONS = const(10)  # as iBeacons, these fill a packet
ID_BYTES = const(2)  # of a node or a tag
ADDRESS_BYTES = const(6)
IBEACON_BYTES = const(20)


def encode_survey(node: int, dbm_of_name: "dict[bytes, int]") -> bytes:
    entries = [bytes((max(0, -dbm), len(name))) + name for name, dbm in sorted(dbm_of_name.items())]
    return node.to_bytes(ID_BYTES, "big") + b"".join(entries)


def decode_survey(payload: bytes) -> "tuple[int, dict[bytes, int]]":
    """The inverse. A malformed report raises IndexError or ValueError."""
    dbm_of_name = {}
    rest = payload[ID_BYTES:]
    while rest:
        loss_db, size, rest = rest[0], rest[1], rest[2:]
        if size not in (ID_BYTES, ADDRESS_BYTES, IBEACON_BYTES) or size > len(rest):
            raise ValueError("no such name")
        dbm_of_name[rest[:size]], rest = -loss_db, rest[size:]
    return int.from_bytes(payload[:ID_BYTES], "big"), dbm_of_name
