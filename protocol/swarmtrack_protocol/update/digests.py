"""Standard constructions on SHA-256, which is all that every board has.

A Pycom's hardware holds one unfinished hash, so each is finished before the next begins.
"""

from hashlib import sha256

from ..native import const

DIGEST_BYTES = const(16)  # hashes are cut to this: 128 bits withstand a search for a second preimage
_BLOCK_BYTES = const(64)
_INNER_PAD = const(0x36)
_OUTER_PAD = const(0x5C)


def xor(data: bytes, mask: bytes) -> bytes:
    result = bytearray(data)
    for index in range(len(result)):
        result[index] ^= mask[index]
    return bytes(result)


class Hmac:
    """HMAC-SHA-256 (RFC 2104), under a key of at most 64 bytes."""

    def __init__(self, key: bytes) -> None:
        key += bytes(_BLOCK_BYTES - len(key))
        self._inner = xor(key, bytes((_INNER_PAD,)) * _BLOCK_BYTES)
        self._outer = xor(key, bytes((_OUTER_PAD,)) * _BLOCK_BYTES)

    def digest(self, message: bytes) -> bytes:
        inner = sha256(self._inner + message).digest()
        return bytes(sha256(self._outer + inner).digest())


def expand(key: bytes, info: bytes, size: int) -> bytes:
    """HKDF-Expand (RFC 5869): up to 8160 bytes."""
    hmac = Hmac(key)
    stream = block = b""
    count = 0
    while len(stream) < size:
        count += 1
        block = hmac.digest(block + info + bytes((count,)))
        stream += block
    return stream[:size]


def synthetic_iv(key: bytes, context: bytes, plain: bytes) -> bytes:
    return Hmac(expand(key, b"tag", DIGEST_BYTES)).digest(sha256(context).digest() + plain)[:DIGEST_BYTES]


def unwrap(key: bytes, context: bytes, wrapped: bytes) -> bytes:
    """Opens SIV (Rogaway and Shrimpton): the text's HMAC, then the text under a key stream that this seeds.

    It needs no nonce. Raises ValueError unless the text was wrapped with this key and context.
    """
    tag, hidden = wrapped[:DIGEST_BYTES], wrapped[DIGEST_BYTES:]
    plain = xor(hidden, expand(key, b"stream" + tag, len(hidden)))
    if synthetic_iv(key, context, plain) != tag:
        raise ValueError("not authentic")
    return plain


def earlier_link(link: bytes, steps: int) -> bytes:
    """Of a hash chain (Lamport), in which only the maker can find a later link."""
    for _ in range(steps):
        link = sha256(link).digest()[:DIGEST_BYTES]
    return link
