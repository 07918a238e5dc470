"""A node's link on a site with tag boards, which do not hold the network's key.

What comes from a tag or goes to one is sealed under that tag's key, and a tag may send only what concerns
itself. A beacon shows its time to all, and ends in the proof of its wave: see `tag_time`.
"""

from swarmtrack_protocol.kinds import BEACON, CHALLENGE, EVERYONE, HEALTH, READINGS, STANDING_BYTES
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import PRIVATE_BYTES, PROOF_BYTES, private_end
from swarmtrack_protocol.native import const

from .link import Link
from .tag_keys import TagKeys

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


class LinkToTags(Link):
    def __init__(self, *arguments: "Any") -> None:
        super().__init__(*arguments)
        self._keys = TagKeys(self.board.encrypt_block)
        self.proof = self._heard_proof = bytes(PROOF_BYTES)

    def on_wave(self) -> None:
        self.proof = self._heard_proof

    def transmit(self, kind: int, stamp: bytes, payload: bytes, reach: int, to: int, check: int) -> None:
        super().transmit(kind, stamp, payload + self.proof if kind == BEACON else payload, reach, to, check)

    def seal(self, stamp: bytes, clear: bytes, payload: bytes, key: bytes = b"") -> bytes:
        if header.kind(clear) != BEACON:
            return super().seal(stamp, clear, payload)
        end = private_end(clear)
        private = payload[:end]
        key = self._key_of(header.addressee(clear))
        if key:  # a tag learns nothing of places and routes
            private = private[:-PRIVATE_BYTES] + bytes(PRIVATE_BYTES)
        return super().seal(stamp, clear + payload[end:], private, key)

    def unseal(self, stamp: bytes, packet: bytes, start: int, key: bytes = b"") -> "bytes | None":
        kind = header.kind(packet)
        key = self._key_of(header.sender(packet))
        if key:
            return self._unseal_from_tag(stamp, packet, start, key)
        if kind != BEACON:
            return super().unseal(stamp, packet, start)
        end = max(start, len(packet) - private_end(packet) - header.TAG_BYTES)
        private = super().unseal(stamp, packet, end)
        if private is None:
            return None
        self._heard_proof = packet[end - PROOF_BYTES : end]
        return private + packet[start : end - PROOF_BYTES]

    def _unseal_from_tag(self, stamp: bytes, packet: bytes, start: int, key: bytes) -> "bytes | None":
        """A challenge, a call, or its own standing in an update, which starts with its id."""
        payload = super().unseal(stamp, packet, start, key)
        kind = header.kind(packet)
        if payload is None or kind == CHALLENGE:
            return payload
        is_own_standing = (
            kind == HEALTH
            and len(payload) == STANDING_BYTES
            and int.from_bytes(payload[:2], "big") == header.sender(packet)
        )
        is_allowed = header.addressee(packet) == EVERYONE and (kind == READINGS or is_own_standing)
        return payload if is_allowed else None

    def _key_of(self, board: int) -> bytes:
        """Empty unless it is a tag."""
        settings = self.settings
        return (
            self._keys.derive(board, settings.lost_tags.count(board)) if board in settings.tag_boards else b""
        )
