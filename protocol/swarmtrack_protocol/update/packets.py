"""The packets that spread an update, on air and between gateway and sink.

They depend on no network time, wire format or network key. Each is a kind, a phase, its sender, a body, and
four bytes of HMAC under the courier key, which every board of a site has. A replay tells nothing new.
On air a voucher follows: four bytes of CCM under the sender's link key. It shows a node that the packet is
from a node of its own network, not from a tag or from a board that has been shut out.

A phase is an update's number and one of eight steps: OFFER, a go for each of up to five trials, KEEP and
DONE. An advert proves its phase by that link of the owner's hash chain.
"""

from ..bits import pack, unpack
from ..native import const
from .digests import Hmac

# Kinds. Their two high bits are in no link header.
SETTLED = const(0x40)  # an advert of a board that lacks nothing in its phase
LACKING = const(0x41)  # an advert of any other
REQUEST = const(0x42)
CHUNK = const(0x43)

STEP_BITS = const(3)
OFFER = const(0)
KEEP = const(6)
DONE = const(7)  # every board has kept it
STEP_MASK = const(7)

# A board's stage in an update.
FETCHING = const(0)
CARRYING = const(1)  # the parcel holds nothing for it
READY = const(2)
ON_TRIAL = const(3)
KEPT = const(4)
RETURNED = const(5)  # to the version before
UNFIT = const(6)  # the parcel is damaged or not the owner's, or does not fit the board's files or flash

CHUNK_BYTES = const(208)  # so that a serial frame of one fits a board's input buffer
PAGE_CHUNKS = const(8)  # a page is gathered in RAM, and written in one piece
PAGE_BYTES = const(CHUNK_BYTES * PAGE_CHUNKS)
NO_COUNTDOWN = const(0x3FFFFFFF)

MARK_FIELDS = (8, 16)  # kind, phase: how a packet starts, and how a beacon ends
ADVERT_FIELDS = (
    24,
    18,
    30,
)  # the parcel's size, the pages on offer, milliseconds to the switch; then the link
ADVERT_BYTES = const(9)
# The board that is asked, a page, a bit for each chunk that is wanted of it, whether the asker soon sleeps.
REQUEST_FIELDS = (16, 16, 8, 8)
CHUNK_FIELDS = (16, 8)  # a page, the chunk's place in it; then its bytes
CHUNK_HEAD_BYTES = const(3)
# Board, phase, stage; and the percent fetched, or a count that keeps a repeat from being dropped as one.
# It reaches the gateway as a HEALTH report, known by its length.
STANDING_FIELDS = (16, 16, 8, 8)

VOUCHER_NONCE = b"update news.\1"  # it hides nothing, so one serves; the link's end in a zero
VOUCHER_BYTES = const(4)

_HEAD_FIELDS = (8, 16, 16)
_HEAD_BYTES = const(5)
_TAG_BYTES = const(4)


def seal(courier: Hmac, kind: int, phase: int, sender: int, body: bytes) -> bytes:
    packet = pack(_HEAD_FIELDS, (kind, phase, sender)) + body
    return packet + courier.digest(packet)[:_TAG_BYTES]


def unseal(courier: Hmac, packet: bytes) -> "tuple[int, int, int, bytes]":
    """The arguments of `seal`. A packet that is cut short or not authentic raises IndexError."""
    if courier.digest(packet[:-_TAG_BYTES])[:_TAG_BYTES] != packet[-_TAG_BYTES:]:
        raise IndexError
    kind, phase, sender = unpack(_HEAD_FIELDS, packet[:-_TAG_BYTES])
    return kind, phase, sender, packet[_HEAD_BYTES:-_TAG_BYTES]


def page_count(size_bytes: int) -> int:
    return (size_bytes + PAGE_BYTES - 1) // PAGE_BYTES
