"""A track's life: its belief, and the judgement of whether its target is real and still there.

    TENTATIVE --borne out--> CONFIRMED --four more periods with a hit--> MATURE
        |                      |    ^------------starved in a crowd--------'|
        '-------------------> ENDED <---------------------------------------'
          not borne out, a duplicate of another leader's, starved, or lost

Invariants:
- The state changes only in `judge`, once for each period's inquiry, and a handover keeps it. ENDED is final.
- A TENTATIVE track is never reported or handed over, and no track returns to that state.
- `belief` is for the start of `period`. `inquiry` is None once that period's estimate has been made.

A *hit* is a reading within the filter's gate. A name is a tag if positive, and a drawn number if negative.
It is 0 where anonymous targets cannot be told apart.
"""

from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS, X, spread
from .noise import Noise

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from ...net.neighbours import Neighbour  # noqa: F401
    from ...roles.node import Node
    from .asking import Inquiry
    from .member import Frugal
    from .sightings import Sighting  # noqa: F401

ENDED = const(-1)
TENTATIVE = const(0)
CONFIRMED = const(1)  # and up, by one for each period with a hit
MATURE = const(5)

_THIRDS = const(3)
_MATURE_DUPLICATION = const(3)  # that a mature anonymous track outlives, as when two targets cross

# Whether an anonymous target exists is Wald's sequential test, on the log odds against false alarms.
_CONFIRMING_ODDS = const(8 * 369)  # nats, as a cost; at 5, hours of clutter confirm a ghost or two
_DISMISSING_ODDS = const(-3 * 369)
_VOTE = const(3 * 369)  # what one node's word is worth, however often repeated: three silent nodes outvote it
HEARING_MS = const(1000)  # a sensor may be slower than the period, so it is silent only after this long


class Track:
    # A leader has several, so what is seldom needed is stored only once it is.
    odds = 0  # that its target exists; once it is confirmed, of the periods coasted
    loudest = None  # type: Neighbour | None  # by the last readings, where they are of signal strength
    duplication = 0  # rises while its readings are another leader's too

    def __init__(self, name: int, period: int, belief: "array[int]") -> None:
        self.name = name
        self.period = period
        self.belief = belief
        self.noise = Noise()
        self.inquiry = None  # type: Inquiry | None
        self.state = TENTATIVE
        self.is_surprised = False  # whether the last readings were unlike the prediction
        self.coasted = 0  # periods running that did not bear it out
        self.deputy = None  # type: Neighbour | None  # takes the track up if the leader falls silent
        self.sighting = None  # type: Sighting | None  # the leader's own
        self.acked_periods = 0  # for which reports ask for acknowledgements, since answers went missing
        self.reported = (0, 0, 0, 0, 0, 0)  # what the gateway has: the period, x, y, vx, vy and spread

    def is_steady(self) -> bool:
        return self.state == MATURE and not self.is_surprised

    def is_refuted(self) -> bool:
        """By sensors that should have sensed its target. Twice running, that ends it."""
        return self.odds < -_CONFIRMING_ODDS

    def judge(self, inquiry: "Inquiry", gain: int, silence: int, scheme: "Frugal") -> None:
        """Move to the state that this period's evidence calls for.

        `gain` is the readings' log likelihood over that of false alarms; `silence` is the silent nodes' cost.
        """
        node = scheme.node
        settings = node.settings
        heard = len(inquiry.heard())
        hits = heard - inquiry.outliers
        is_borne_out = hits > 0
        if self.name <= 0 and hits:
            if not node.sensor.detection:  # or the gain would hold it already
                gain -= silence * min(settings.period_ms, HEARING_MS) // HEARING_MS
            if silence > _VOTE * (hits + inquiry.heard_lately):
                gain = min(gain, 0, -self.odds)
            is_borne_out = gain > 0
        self.coasted = 0 if is_borne_out else self.coasted + 1
        if not is_borne_out or (self.state == TENTATIVE and self.name <= 0):
            self.odds += gain

        if self._is_duplicate(inquiry, heard):
            self.state = ENDED
        elif self.state != TENTATIVE:
            shortfall = scheme.association.shortfall(inquiry, hits) if self.name < 0 else 0
            if shortfall:
                self.state -= shortfall
            elif hits and not self.duplication:
                self.state = min(self.state + 1, MATURE)
            if self.state < CONFIRMED or (self.coasted and self._is_lost(node)):
                self.state = ENDED
        elif is_borne_out and (self.name > 0 or self.odds >= _CONFIRMING_ODDS):
            self.state = CONFIRMED
        elif self.odds < _DISMISSING_ODDS or self.coasted * settings.period_ms >= HEARING_MS:
            self.state = ENDED
        if self.odds and is_borne_out and self.state != TENTATIVE:
            self.odds = 0

    def is_contested(self, inquiry: "Inquiry") -> bool:
        """Anonymous targets may share a few readings by chance, and two leaders must not both give way."""
        is_sure = self.name >= 0 and self.state == TENTATIVE
        return inquiry.taken > 0 and (is_sure or inquiry.taken > len(inquiry.heard()) // _THIRDS)

    def _is_duplicate(self, inquiry: "Inquiry", heard: int) -> bool:
        """A tag's second leader stands down at once."""
        if self.is_contested(inquiry):
            self.duplication += 2 if inquiry.taken > heard else 1
        elif self.duplication:
            self.duplication -= 1
        if self.name >= 0 or self.state == TENTATIVE:
            return self.duplication > 0
        return self.duplication > (_MATURE_DUPLICATION if self.state == MATURE else 1)

    def _is_lost(self, node: "Node") -> bool:
        patience = 1 if self.is_refuted() else node.settings.tuning["patience"]
        is_vague = spread(self.belief, X) >= node.sensor.reach << FINE_BITS
        return is_vague or self.coasted > patience
