"""Frames on the serial line: START, the escaped item and its CRC-32, a line feed.

START and ESCAPE never occur in UTF-8, and a frame holds no line end, so console text and frames cannot
be taken for each other and a damaged frame costs only itself. Nor does it hold Ctrl-C, which stops a
board, or Ctrl-F, which safe-boots a Pycom.
"""

from ..native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

START = b"\xc0"
MAX_LINE_BYTES = const(1024)

# In the order of escaping: ESCAPE itself goes first, and is restored last.
_ESCAPES = (
    (b"\xc1", b"\xc1\xe1"),
    (b"\xc0", b"\xc1\xe0"),
    (b"\x03", b"\xc1\x23"),
    (b"\x06", b"\xc1\x26"),
    (b"\n", b"\xc1\x2a"),
    (b"\r", b"\xc1\x2d"),
)

# The reflected polynomial 0xEDB88320 applied to each nibble, in halves that fit a small integer.
# fmt: off
_CRC_HIGH = (0x0000, 0x1DB7, 0x3B6E, 0x26D9, 0x76DC, 0x6B6B, 0x4DB2, 0x5005,
             0xEDB8, 0xF00F, 0xD6D6, 0xCB61, 0x9B64, 0x86D3, 0xA00A, 0xBDBD)
_CRC_LOW = (0x0000, 0x1064, 0x20C8, 0x30AC, 0x4190, 0x51F4, 0x6158, 0x713C,
            0x8320, 0x9344, 0xA3E8, 0xB38C, 0xC2B0, 0xD2D4, 0xE278, 0xF21C)
# fmt: on


def crc32(data: bytes) -> bytes:
    """zlib's CRC-32, most significant byte first. Pycom has none, and ESP32's makes a big integer."""
    high = low = 0xFFFF
    for byte in data:
        low ^= byte
        for _ in (0, 1):
            nibble = low & 15
            low = (low >> 4 | (high & 15) << 12) ^ _CRC_LOW[nibble]
            high = high >> 4 ^ _CRC_HIGH[nibble]
    high ^= 0xFFFF
    low ^= 0xFFFF
    return bytes((high >> 8, high & 0xFF, low >> 8, low & 0xFF))


def frame(item: bytes, checksum: "Callable[[bytes], bytes]" = crc32) -> bytes:
    body = item + checksum(item)
    for plain, escaped in _ESCAPES:
        body = body.replace(plain, escaped)
    return START + body + b"\n"


def unframe(body: bytes, checksum: "Callable[[bytes], bytes]" = crc32) -> "bytes | None":
    """The item in what stood between START and the line end, or None where it is damaged."""
    if b"\xc1" in body:
        for plain, escaped in reversed(_ESCAPES):
            body = body.replace(escaped, plain)
    item = body[:-4]
    return item if item and checksum(item) == body[-4:] else None


class Splitter:
    """Cuts a stream into lines, however it arrives, in bounded memory."""

    def __init__(self) -> None:
        self.rest = b""

    def feed(self, data: bytes) -> "list[list[bytes]]":
        """For each finished line: its console text, mostly empty, then the body of each frame begun in it."""
        lines = (self.rest + data).replace(b"\r", b"").split(b"\n")
        rest = lines.pop()
        if len(rest) > MAX_LINE_BYTES:
            start = rest.rfind(START)
            cut = start if start > len(rest) - MAX_LINE_BYTES else len(rest)
            lines.append(rest[:cut])
            rest = rest[cut:]
        self.rest = rest
        return [line.split(START) for line in lines]
