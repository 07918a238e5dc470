"""What follows from the owner's secret, which no board holds: the keys that let boards check an update."""

import functools
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from swarmtrack_protocol.bits import pack
from swarmtrack_protocol.update.digests import DIGEST_BYTES, earlier_link
from swarmtrack_protocol.update.packets import DONE, MARK_FIELDS, STEP_BITS
from swarmtrack_protocol.update.parcel import COUNT_FIELDS

LAST_PHASE = (1 << MARK_FIELDS[1]) - 1
MAX_UPDATES = LAST_PHASE >> STEP_BITS

_chain_link = functools.lru_cache(8)(earlier_link)  # the chain is walked from its far end


@dataclass(frozen=True)
class Owner:
    secret: bytes = field(repr=False)
    losses: tuple[int, ...] = ()  # the id of each board that has been shut out

    def derive(self, purpose: str) -> bytes:
        return HKDF(SHA256(), DIGEST_BYTES, b"swarmtrack", purpose.encode()).derive(self.secret)

    @property
    def courier_key(self) -> bytes:
        """Every board has it. It keeps outsiders from update packets, and proves nothing of the owner."""
        return self.derive("courier")

    def board_key(self, board: int) -> bytes:
        return self.derive(f"board {board}, issue {self.losses.count(board)}")

    def links(self, number: int) -> list[bytes]:
        """Those that prove an update's steps, in order."""
        last = _chain_link(self.derive("chain"), LAST_PHASE - (number << STEP_BITS | DONE))
        return [earlier_link(last, DONE - step) for step in range(DONE + 1)]

    def key_files(self, boards: list[int], number: int) -> dict[int, bytes]:
        """Each board's `update.key`, with which it takes only updates after this one."""
        shared = pack(COUNT_FIELDS, (number << STEP_BITS,)) + self.links(number)[0] + self.courier_key
        return {board: shared + self.board_key(board) for board in boards}
