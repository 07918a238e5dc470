"""Bit packing, most significant bit first. A field is at most 30 bits wide."""


class Writer:
    """After `reset` it reuses its buffer, so a writer that has grown once allocates nothing."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.reset()

    def reset(self) -> None:
        self.size = self.left_bits = 0  # bytes begun, and bits unused in the last

    def put(self, value: int, bits: int) -> None:
        """Append the low `bits` bits of `value`; a negative one goes in two's complement."""
        data = self.data
        size = self.size
        free = self.left_bits
        while bits:
            if not free:
                if size == len(data):
                    data.append(0)
                data[size] = 0
                size += 1
                free = 8
            taken = bits if bits < free else free
            bits -= taken
            free -= taken
            data[size - 1] |= (value >> bits & (1 << taken) - 1) << free
        self.size = size
        self.left_bits = free

    def finish(self) -> bytes:
        return bytes(self.data[: self.size])


class Reader:
    """Reading past the end raises IndexError, which a node counts as a malformed packet."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.left_bits = 8 * len(data)

    def get(self, bits: int) -> int:
        data = self.data
        position = 8 * len(data) - self.left_bits
        self.left_bits -= bits
        value = 0
        while bits:
            unread = 8 - (position & 7)
            if bits <= unread:
                return value << bits | data[position >> 3] >> unread - bits & (1 << bits) - 1
            value = value << unread | data[position >> 3] & (1 << unread) - 1
            bits -= unread
            position += unread
        return value

    def get_signed(self, bits: int) -> int:
        return signed(self.get(bits), bits)


def signed(value: int, bits: int) -> int:
    """The low `bits` bits of `value` as two's complement: also the short way round a counter or a circle."""
    half = 1 << bits - 1
    return (value & half - 1) - (value & half)


def width(value: int) -> int:
    """How many bits a value that is not negative needs."""
    bits = 0
    while value >> bits:
        bits += 1
    return bits


def pack(bits: "tuple[int, ...]", values: "tuple[int, ...]") -> bytes:
    writer = Writer()
    for index in range(len(bits)):
        writer.put(values[index], bits[index])
    return writer.finish()


def unpack(bits: "tuple[int, ...]", data: bytes) -> "list[int]":
    reader = Reader(data)
    return [reader.get(size) for size in bits]
