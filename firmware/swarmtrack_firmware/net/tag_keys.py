"""Each tag's key, which a node derives from the network's for each packet, and so need not hold.

This is the counter mode of NIST SP 800-108 on AES-CMAC (RFC 4493). Its input is one block: the counter, a
label, a zero, the tag's id and issue, and the key's length in bits. So a key costs one block of AES.
"""

import struct

from swarmtrack_protocol.native import const, micropython, ptr8

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

_BLOCK_BYTES = const(16)
_KEY_BITS = const(128)
_TOP_BIT = const(7)
_POLYNOMIAL = const(0x87)  # of GF(2**128)


@micropython.viper
def _mask(block: ptr8, subkey: ptr8):  # type: ignore[no-untyped-def]  # noqa: ANN202
    for index in range(_BLOCK_BYTES):
        block[index] ^= subkey[index]


class TagKeys:
    def __init__(self, encrypt_block: "Callable[[bytes], bytes]") -> None:
        self._encrypt_block = encrypt_block
        seed = encrypt_block(bytes(_BLOCK_BYTES))
        self._subkey = bytearray(_BLOCK_BYTES)  # CMAC's first: the seed, doubled in that field
        carry = _POLYNOMIAL if seed[0] >> _TOP_BIT else 0
        for index in range(_BLOCK_BYTES - 1, -1, -1):
            self._subkey[index] = ((seed[index] << 1) & 0xFF) ^ carry
            carry = seed[index] >> _TOP_BIT

    def derive(self, tag: int, issue: int) -> bytes:
        """`issue` counts the boards with this id that were lost."""
        return self.cmac(b"\1tag link\0" + struct.pack(">HHH", tag, issue, _KEY_BITS))

    def cmac(self, block: bytes) -> bytes:
        masked = bytearray(block)
        _mask(masked, self._subkey)
        return bytes(self._encrypt_block(bytes(masked)))
