"""Bit packing, most significant bit first. A field is at most 30 bits wide."""

from .native import micropython


class Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.reset()

    def reset(self) -> None:
        self.data[:] = b""  # the whole bytes
        self.last = 0  # the byte that is begun, which has so many bits unused
        self.left_bits = 8

    @micropython.viper
    def put(self, value: int, bits: int):  # type: ignore[no-untyped-def]  # noqa: ANN201
        """Append the low `bits` bits of `value`; a negative one goes in two's complement."""
        last = int(self.last)
        free = int(self.left_bits)
        while bits >= free:
            bits -= free
            self.data.append(last | value >> bits & (1 << free) - 1)
            last = 0
            free = 8
        free -= bits
        self.last = last | (value & (1 << bits) - 1) << free
        self.left_bits = free

    def finish(self) -> bytes:
        return bytes(self.data) + bytes((self.last,)) if self.left_bits < 8 else bytes(self.data)


class Reader:
    """Reading past the end raises IndexError, which a node counts as a malformed packet."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.left_bits = self.size_bits = 8 * len(data)

    @micropython.viper
    def get(self, bits: int) -> int:
        data = self.data
        left = int(self.left_bits)
        self.left_bits = left - bits
        position = int(self.size_bits) - left
        value = 0
        while bits:
            unread = 8 - (position & 7)
            byte = int(data[position >> 3]) & (1 << unread) - 1
            if bits <= unread:
                return value << bits | byte >> unread - bits
            value = value << unread | byte
            bits -= unread
            position += unread
        return value

    def get_signed(self, bits: int) -> int:
        return signed(self.get(bits), bits)


def signed(value: int, bits: int) -> int:
    """The low `bits` bits of `value` as two's complement: also the short way round a counter or a circle."""
    half = 1 << bits - 1
    return (value & half - 1) - (value & half)


@micropython.viper
def width(value: int) -> int:
    """How many bits a value that is not negative needs."""
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@micropython.viper
def clamp(value: int, least: int, most: int) -> int:
    """On a board, `min` and `max` together take several times as long."""
    return least if value < least else most if value > most else value


def pack(bits: "tuple[int, ...]", values: "tuple[int, ...]") -> bytes:
    writer = Writer()
    for index in range(len(bits)):
        writer.put(values[index], bits[index])
    return writer.finish()


def unpack(bits: "tuple[int, ...]", data: bytes) -> "list[int]":
    reader = Reader(data)
    return [reader.get(size) for size in bits]
