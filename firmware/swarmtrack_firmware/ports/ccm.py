"""AES-CCM (RFC 3610) with a 13-byte nonce and a 4-byte tag, on a chip's AES, a block at a time in place."""

from swarmtrack_protocol.native import const, micropython, ptr8

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_ECB = const(1)
_BLOCK_BYTES = const(16)
_TAG_BYTES = const(4)
_LENGTH_BYTES = const(2)  # before the header. It and the payload are shorter than 256 bytes

# The first block of the MAC and each of the key stream are made from flags, the nonce and a count.
_NONCE_END = const(14)
_COUNT = const(15)
_COUNTER_FLAGS = const(0x01)
_MAC_FLAGS = const(0x09)
_HAS_HEADER = const(0x40)


class Ccm:
    def __init__(self, aes: "Any", key: bytes) -> None:
        """`aes(key, mode)` makes a cipher with `encrypt(block, result)`, as `cryptolib.aes` does."""
        self.aes = aes
        self.encrypt_block = self._encrypt = aes(key, _ECB).encrypt
        self._block = bytearray(_BLOCK_BYTES)
        self._mac = bytearray(_BLOCK_BYTES)
        self._stream = bytearray(_BLOCK_BYTES)

    def seal(self, nonce: bytes, header: bytes, payload: bytes, key: bytes = b"") -> bytes:
        """Under another key, if one is given."""
        self._block[1:_NONCE_END] = nonce
        self._encrypt = self.aes(key, _ECB).encrypt if key else self.encrypt_block
        text = bytearray(payload + b"\0\0\0\0")
        self._run(header, len(header), text, len(payload), True)  # type: ignore[arg-type]
        return bytes(text)

    def unseal(self, nonce: bytes, header: bytes, sealed: bytes, key: bytes = b"") -> "bytes | None":
        self._block[1:_NONCE_END] = nonce
        self._encrypt = self.aes(key, _ECB).encrypt if key else self.encrypt_block
        text = bytearray(sealed)
        size = len(sealed) - _TAG_BYTES
        if size < 0 or self._run(header, len(header), text, size, False):  # type: ignore[arg-type]
            return None
        return bytes(text)[:size]

    @micropython.viper
    def _run(self, header: ptr8, header_size: int, text: ptr8, size: int, is_plain: bool) -> int:
        """XOR the key stream into `size` bytes of text, and their tag into the next. 0 if that cancels."""
        block = ptr8(self._block)
        mac = ptr8(self._mac)
        stream = ptr8(self._stream)
        encrypt = self._encrypt

        block[0] = _MAC_FLAGS | _HAS_HEADER if header_size else _MAC_FLAGS
        block[_COUNT] = size
        encrypt(self._block, self._mac)
        if header_size:
            mac[_LENGTH_BYTES - 1] ^= header_size
            for index in range(header_size):
                at = (_LENGTH_BYTES + index) & (_BLOCK_BYTES - 1)
                if not at:
                    encrypt(self._mac, self._mac)
                mac[at] ^= header[index]
            encrypt(self._mac, self._mac)

        block[0] = _COUNTER_FLAGS
        block[_COUNT] = start = 0
        while start < size:
            block[_COUNT] += 1
            encrypt(self._block, self._stream)
            for at in range(size - start if size - start < _BLOCK_BYTES else _BLOCK_BYTES):
                byte = text[start + at]
                text[start + at] = byte ^ stream[at]
                mac[at] ^= byte if is_plain else byte ^ stream[at]
            encrypt(self._mac, self._mac)
            start += _BLOCK_BYTES

        block[_COUNT] = difference = 0
        encrypt(self._block, self._stream)
        for at in range(_TAG_BYTES):
            text[size + at] ^= mac[at] ^ stream[at]
            difference |= text[size + at]
        return difference
