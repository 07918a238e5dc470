"""Passing a track, with its best few hypotheses, to the node nearest to where its target is heading."""

from swarmtrack_protocol.bits import clamp
from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.messages.frugal import ACCEPT, HANDOVER, Handover, accept
from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS, VX, VY, X, Y, spread
from ...intmath import hypot
from .track import TENTATIVE, Track

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...net.neighbours import Neighbour
    from .leader import Leader

_LOW_BATTERY = const(6553)  # a tenth: under it a node gives its tracks away, and takes none
_MOST_OFFERS = const(3)  # to one heir in a period
_LOOK_AHEAD_PERIODS = const(2)
_HYSTERESIS_PARTS = const(7)  # an heir is nearer by a seventh of `nearby`, lest the track go to and fro
_VAGUE_PARTS = const(4)  # of the reach
_HEIR_TRUST = const(8)  # half of full trust
_MAX_AHEAD = const(24576)  # 16ths of a unit, about a quarter of the reach: no course holds for longer


class Handovers:
    def __init__(self, leader: "Leader") -> None:
        self.leader = leader
        self.scheme = leader.scheme
        self.node = leader.node
        self.reset()

    def reset(self) -> None:
        self._offer = None  # type: tuple[Track, Neighbour] | None  # the track, and its heir
        self.tries = 0

    def step(self, has_reported: bool) -> bool:
        """Offer one track to its heir, once no report is in the way. False if there is none to offer."""
        if not self._offer and not self.tries:
            for track in self.leader.tracks:
                heir = None if track.state == TENTATIVE else self._choose_heir(track)
                if heir and not (
                    self._offer and self._offer[1].distance > heir.distance
                ):  # the farthest first
                    self._offer = (track, heir)
        if not self._offer or has_reported:
            return self._offer is not None
        track, heir = self._offer
        if self.tries:
            heir.note_missing()
        self.tries += 1
        if self.tries > _MOST_OFFERS or track.period != self.node.clock.period:
            self.scheme.reputations.of(heir).trust = 1
            self._offer = None
            return False
        self._send(track, heir)
        return True

    def _choose_heir(self, track: Track) -> "Neighbour | None":
        node = self.node
        settings = node.settings
        belief = track.belief
        size = spread(belief, X) >> FINE_BITS
        x = (belief[X] + clamp(_LOOK_AHEAD_PERIODS * belief[VX], -_MAX_AHEAD, _MAX_AHEAD)) >> FINE_BITS
        y = (belief[Y] + clamp(_LOOK_AHEAD_PERIODS * belief[VY], -_MAX_AHEAD, _MAX_AHEAD)) >> FINE_BITS
        # A leader that is left behind hears only nodes on one side of its target, and its belief lags too.
        if track.loudest and _VAGUE_PARTS * size > node.sensor.reach:
            x = track.loudest.x
            y = track.loudest.y
        margin = settings.nearby // _HYSTERESIS_PARTS
        margin += clamp(size, 0, margin)
        own = hypot(x - settings.x, y - settings.y)
        least = own - margin
        if node.board.battery() < _LOW_BATTERY:
            least = node.sensor.reach
        least = node.remoteness(least, None)
        heir = None
        for neighbour in node.neighbours:
            if neighbour.distance > own + least:  # then neither it nor any later one can be nearer
                break
            distance = node.remoteness(hypot(x - neighbour.x, y - neighbour.y), neighbour)
            is_nearer = distance < least and neighbour.id != SINK
            if is_nearer and self.scheme.reputations.of(neighbour).trust >= _HEIR_TRUST:
                heir = neighbour
                least = distance
        return heir

    def _send(self, track: Track, heir: "Neighbour") -> None:
        handover = Handover()
        handover.heir = heir.id
        handover.name = track.name
        handover.period = track.period
        handover.coasted = track.coasted
        handover.acked_periods = track.acked_periods
        handover.state = track.state
        handover.variance = track.noise.variance
        handover.autocovariance = track.noise.autocovariance
        handover.belief = self.leader.filter.handed(track.belief)
        payload = self.scheme.codec.put_handover(handover)
        # The deputy must hear that it is relieved.
        self.node.link.send(HANDOVER, payload, max(heir.distance, (track.deputy or heir).distance))

    def on_accept(self, sender: int) -> None:
        if self._offer:
            track, heir = self._offer
            if heir.id == sender:
                self.leader.tracks.remove(track)
                # Until the heir names a deputy of its own, this node is the one.
                self.scheme.sightings.appoint(track.name, track.sighting)
                self.reset()

    def on_handover(self, sender: int, payload: bytes) -> None:
        node = self.node
        handover = self.scheme.codec.get_handover(payload, node.clock.period)
        self.scheme.sightings.appoint(handover.name, None)
        if handover.heir != node.id or node.board.battery() < _LOW_BATTERY:
            return
        track = Track(handover.name, handover.period, handover.belief)
        track.coasted = handover.coasted
        track.acked_periods = handover.acked_periods
        track.state = handover.state
        track.noise.variance = handover.variance
        track.noise.autocovariance = handover.autocovariance
        track.deputy = node.neighbour(sender)
        if self.leader.add(track):
            node.link.send(
                ACCEPT, accept(sender), track.deputy.distance if track.deputy else node.settings.nearby
            )
            if not self.leader.asker.pending:
                self.leader.step()
