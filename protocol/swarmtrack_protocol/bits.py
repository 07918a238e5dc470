"""Bit packing, most significant bit first. A field is at most 30 bits wide."""


class Writer:
    """After `reset` it reuses its buffer, so a writer that has grown once allocates nothing."""

    def __init__(self) -> None:
        self._data = bytearray()
        self.reset()

    def reset(self) -> None:
        self._size = self._free_bits = 0

    def put(self, value: int, bits: int) -> None:
        """Append the low `bits` bits of `value`; a negative one goes in two's complement."""
        data = self._data
        size = self._size
        free = self._free_bits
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
        self._size = size
        self._free_bits = free

    def finish(self) -> bytes:
        return bytes(self._data[: self._size])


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
            taken = bits if bits < unread else unread
            value = value << taken | data[position >> 3] >> unread - taken & (1 << taken) - 1
            bits -= taken
            position += taken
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


def pack(widths: "tuple[int, ...]", values: "tuple[int, ...]") -> bytes:
    writer = Writer()
    for index in range(len(widths)):
        writer.put(values[index], widths[index])
    return writer.finish()


def unpack(widths: "tuple[int, ...]", data: bytes) -> "list[int]":
    reader = Reader(data)
    return [reader.get(bits) for bits in widths]
