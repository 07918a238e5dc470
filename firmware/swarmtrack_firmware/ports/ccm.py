"""AES-CCM (RFC 3610) with a 13-byte nonce and a 4-byte tag, on a chip's AES in ECB and CBC mode."""

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_ECB = const(1)
_CBC = const(2)
_TAG_BYTES = const(4)


class Ccm:
    def __init__(self, aes: "Any", key: bytes) -> None:
        """`aes(key, mode, iv)` makes a cipher, as `cryptolib.aes` and Pycom's `crypto.AES` both do."""
        self.aes = aes
        self.key = key
        self.cipher = aes(key, _ECB)  # for the key stream

    def seal(self, nonce: bytes, header: bytes, payload: bytes, key: bytes = b"") -> bytes:
        """Under another key, if one is given."""
        if key:
            return Ccm(self.aes, key).seal(nonce, header, payload)
        return self.encrypt(nonce, payload + self.tag(nonce, header, payload))

    def unseal(self, nonce: bytes, header: bytes, data: bytes, key: bytes = b"") -> "bytes | None":
        if key:
            return Ccm(self.aes, key).unseal(nonce, header, data)
        if len(data) < _TAG_BYTES:
            return None
        plain = self.encrypt(nonce, data)
        payload = plain[:-_TAG_BYTES]
        return payload if plain[-_TAG_BYTES:] == self.tag(nonce, header, payload) else None

    def tag(self, nonce: bytes, header: bytes, payload: bytes) -> bytes:
        blocks = (b"\x49" if header else b"\x09") + nonce + len(payload).to_bytes(2, "big")
        if header:
            blocks += len(header).to_bytes(2, "big") + header + bytes(-2 - len(header) & 15)
        blocks += payload + bytes(-len(payload) & 15)
        return bytes(self.aes(self.key, _CBC, bytes(16)).encrypt(blocks)[-16:-12])

    def encrypt(self, nonce: bytes, data: bytes) -> bytes:
        """Counter mode: block 0 of the key stream covers the tag, which comes last in `data`."""
        size = len(data) - _TAG_BYTES
        blocks = size + 31 >> 4
        counters = bytearray((b"\x01" + nonce + b"\0\0") * blocks)
        for block in range(blocks):
            counters[16 * block + 15] = block
        stream = self.cipher.encrypt(counters)
        result = bytearray(stream[16 : 16 + size] + stream[:_TAG_BYTES])
        for index in range(len(data)):
            result[index] ^= data[index]
        return bytes(result)
