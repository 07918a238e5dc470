"""Knows phones and watches by their identity resolving keys: Bluetooth Core 5.4, Vol 6, Part B, 1.3.2.3.

A resolvable address is three random bytes and then their hash under the key, most significant byte first.
"""

from array import array

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_HALF = const(3)  # of an address
_BLOCK_BYTES = const(16)
_STRANGER_SLOTS = const(1024)  # several for each address in a crowded place, at two bytes each
_BYTE_BITS = const(8)


class Identities:
    def __init__(self, ciphers: "list[tuple[int, Any]]") -> None:
        """Each tag with AES under its key. A tag may have several."""
        self._ciphers = ciphers
        self._block = bytearray(_BLOCK_BYTES)
        self._hashed = bytearray(_BLOCK_BYTES)
        # An address that no key resolves leaves two of its bytes in the pair of slots that two others pick.
        self._strangers = array("H", bytearray(2 * _STRANGER_SLOTS))

    def tag_of(self, address: bytes) -> int:
        """0 for a stranger's."""
        slot = 2 * (address[1] << _BYTE_BITS | address[2]) % _STRANGER_SLOTS
        mark = (address[-2] << _BYTE_BITS | address[-1]) or 1
        if mark in (self._strangers[slot], self._strangers[slot + 1]):
            return 0
        self._block[-_HALF:] = address[:_HALF]
        for tag, cipher in self._ciphers:
            cipher.encrypt(self._block, self._hashed)
            if self._hashed[-_HALF:] == address[_HALF:]:
                return tag
        self._strangers[slot + 1] = self._strangers[slot]
        self._strangers[slot] = mark
        return 0
