"""The proofs of the sink's waves: the links of a hash chain (Lamport), of which only the sink knows the next.

A chain is drawn at boot, and whenever one has run out. Tags then ask a node for its current link.
"""

import struct
from hashlib import sha256

from swarmtrack_protocol.link.beacon import PROOF_BYTES
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board

# Only the last link of each stretch is kept. Drawing a chain of 1024 holds the sink up for about 0.1 s.
_STRETCHES = const(32)
_STRETCH_LINKS = const(32)


def earlier_proof(proof: bytes, waves: int) -> bytes:
    for _ in range(waves):
        proof = sha256(proof).digest()[:PROOF_BYTES]
    return proof


class WaveProofs:
    def __init__(self, board: "Board") -> None:
        self.board = board
        self._draw()

    def _draw(self) -> None:
        entropy = self.board.entropy
        self._ends = [earlier_proof(struct.pack(">III", entropy(), entropy(), entropy()), 1)]
        while len(self._ends) < _STRETCHES:
            self._ends.append(earlier_proof(self._ends[-1], _STRETCH_LINKS))
        self._left = _STRETCHES * _STRETCH_LINKS

    def release(self) -> bytes:
        if not self._left:
            self._draw()
        self._left -= 1
        stretch, links = divmod(self._left, _STRETCH_LINKS)
        return earlier_proof(self._ends[stretch], links)
