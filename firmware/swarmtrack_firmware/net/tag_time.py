"""How a tag keeps the network's time with a key of its own, which opens no beacon to others.

It joins by the answer to its challenge, which is sealed under its key and holds the latest wave's proof. From
then on the first beacon of each wave corrects its clock, if the proof there hashes back to the one that it
has. Nobody can give that before the sink has. Where no proof fits, or none has come for long, it asks again.
"""

from swarmtrack_protocol.bits import signed
from swarmtrack_protocol.kinds import BEACON, EVERYONE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import PRIVATE_BYTES, PROOF_BYTES, WAVE_BITS, private_end
from swarmtrack_protocol.native import const

from .join import CURRENT, FOREIGN, IGNORED, JOINED, NEW_WAVE, SILENT, Join
from .link import Link
from .wave_proofs import earlier_proof

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import cast

    from swarmtrack_protocol.link.beacon import Beacon


class TagLink(Link):
    heard_proof = b""  # of the last beacon

    def unseal(self, stamp: bytes, packet: bytes, start: int, key: bytes = b"") -> "bytes | None":
        """Only beacons concern a tag. Of one to all it gives what is in clear, and vouches for nothing."""
        end = len(packet) - private_end(packet) - header.TAG_BYTES
        if header.kind(packet) != BEACON or end < start + PROOF_BYTES:
            return None
        is_for_all = header.addressee(packet) == EVERYONE
        private = bytes(PRIVATE_BYTES) if is_for_all else super().unseal(stamp, packet, end)
        self.heard_proof = packet[end - PROOF_BYTES : end]
        return private and private + packet[start : end - PROOF_BYTES]


class TagJoin(Join):
    if TYPE_CHECKING:
        link = cast(TagLink, None)
    proof = bytes(PROOF_BYTES)  # of its wave

    def hear(self, beacon: "Beacon") -> int:
        clock = self.clock
        if self.state == SILENT or (beacon.challenge and beacon.challenge != self.challenge):
            return IGNORED
        is_timely = (
            clock.known
            and beacon.epoch == clock.epoch
            and abs(beacon.beat - clock.beat) <= 1
            and beacon.phase_ms < 2 * clock.beat_ms
        )
        if not is_timely:
            if not beacon.challenge:
                return FOREIGN
            self.proof = self.link.heard_proof
            return super().hear(beacon)
        waves = signed(beacon.wave - self.wave, WAVE_BITS)
        is_proved = waves >= 0 and earlier_proof(self.link.heard_proof, waves) == self.proof
        if beacon.challenge or (is_proved and waves):
            self.state = JOINED  # it need ask nobody now
            self.challenge = b""
            self.wave = beacon.wave
            self.proof = self.link.heard_proof
            clock.correct(*self._time_of(beacon))
            return NEW_WAVE
        if clock.is_due(clock.span_s) or (waves >= 0 and not is_proved):
            self.note_informant(beacon)
        return CURRENT if is_proved else IGNORED
