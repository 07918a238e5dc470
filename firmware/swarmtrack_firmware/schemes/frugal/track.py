"""A track's life: its belief, and the judgement of whether its target is real and still there.

    TENTATIVE --borne out--> CONFIRMED --four more periods with a hit--> MATURE
        |                      |    ^------------starved in a crowd--------'|
        '-------------------> ENDED <---------------------------------------'
          not borne out, a duplicate of another leader's, starved, or lost

Invariants:
- The state changes only in `judge`, once for each period's inquiry, or when a handover sets the score.
- Until a track has ENDED, which is final, its score fixes its state: see `set_score`.
- A TENTATIVE track is never reported or handed over, and no track returns to that state.
- `belief` is for the start of `period`. `inquiry` is None once that period's estimate has been made.

A *hit* is a reading within the filter's gate. A name is a tag if positive, and a drawn number if negative.
It is 0 where anonymous targets cannot be told apart.
"""

from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS, Gaussian
from ...intmath import hypot
from .noise import Noise

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...net.neighbours import Neighbour
    from ...settings import Settings
    from .asking import Inquiry
    from .sightings import Sighting  # noqa: F401

ENDED = const(0)
TENTATIVE = const(1)
CONFIRMED = const(2)
MATURE = const(3)

_CONFIRMED_SCORE = const(6)  # three witnesses
_MATURE_SCORE = const(10)  # then a point for each period with a hit
_WITNESS_SCORE = const(2)  # for a hit and against a silence; a period with neither loses as much
_MAX_MISFIT_PERIODS = const(3)
_MAX_HANDICAP = const(3)  # of a leader whose target is over two thirds of its reach away
_THIRDS = const(3)
_MATURE_DUPLICATION = const(3)  # that a mature anonymous track outlives, as when two targets cross

# In a crowd, a track must hit at the sensors' detection rate less this many 256ths.
_CROWD_ALLOWANCE = const(105)
_CERTAIN = const(256)
_SHORTFALL_PER_POINT = const(128)  # 256ths of a hit that cost a point of score
_SHORTFALL_ROUNDING = const(100)  # mostly upwards


class Track:
    def __init__(self, name: int, period: int) -> None:
        self.name = name
        self.period = period
        self.belief = Gaussian()
        self.noise = Noise()
        self.inquiry = None  # type: Inquiry | None
        self.set_score(0)
        self.misfit_periods = 0  # running, in which the readings disagreed with the belief
        self.coasted = 0  # periods running without a hit
        self.duplication = 0  # rises while its readings are another leader's too
        self.cusum = 0  # the filter's evidence for another place; 0 while none is sought
        self.deputy = None  # type: Neighbour | None  # takes the track up if the leader falls silent
        self.sighting = None  # type: Sighting | None  # the leader's own
        self.acked_periods = 0  # for which reports ask for acknowledgements, since answers went missing
        self.reported = (0, 0, 0, 0)  # type: tuple[int, ...]  # the mean that the gateway has
        self.reported_period = 0

    def set_score(self, score: int) -> None:
        self.score = min(score, _MATURE_SCORE)
        self.state = (
            MATURE if score >= _MATURE_SCORE else CONFIRMED if score >= _CONFIRMED_SCORE else TENTATIVE
        )

    def is_steady(self) -> bool:
        return self.state == MATURE and not self.misfit_periods

    def judge(self, inquiry: "Inquiry", me: "Neighbour", settings: "Settings") -> None:
        """Move to the state that this period's evidence calls for."""
        self._count(inquiry, me)
        if self._is_duplicate(inquiry):
            self.state = ENDED
        elif self.state == TENTATIVE:
            self.set_score(min(_CONFIRMED_SCORE, self.score + self._confirmation(inquiry)))
            if self.score <= 0:
                self.state = ENDED
        else:
            detection = settings.sensors[me.sensor]["detection"]
            self.set_score(self.score + self._upkeep(inquiry, detection))
            if self.state == TENTATIVE or self._is_lost(inquiry, detection, me, settings):
                self.state = ENDED

    def _count(self, inquiry: "Inquiry", me: "Neighbour") -> None:
        x, y, _, _ = self.belief.mean
        spread = self.belief.spread()
        for reading in inquiry.readings:
            inquiry.hits += reading.is_hit
            inquiry.own_hits += reading.is_hit and reading.sender is me
            if reading.distance >= 0:
                inquiry.heard += 1
            elif (hypot(reading.x - x, reading.y - y) + spread) >> FINE_BITS < reading.sensor.reach:
                inquiry.silent += 1
        many_outliers = _THIRDS * inquiry.hits < 2 * inquiry.heard
        mostly_silent = inquiry.heard and inquiry.silent > inquiry.heard + 1
        misfits = many_outliers or mostly_silent
        self.misfit_periods = min(self.misfit_periods + 1, _MAX_MISFIT_PERIODS) if misfits else 0
        self.coasted = 0 if inquiry.hits else self.coasted + 1

    def _is_duplicate(self, inquiry: "Inquiry") -> bool:
        """A tag's second leader stands down at once. Anonymous targets may share readings by chance."""
        by_chance = inquiry.heard // _THIRDS if self.name < 0 else 0
        if inquiry.taken > by_chance:
            self.duplication += 2 if inquiry.taken > inquiry.heard else 1
        elif self.duplication:
            self.duplication -= 1
        if self.name >= 0 or self.state == TENTATIVE:
            return self.duplication > 0
        return self.duplication > (_MATURE_DUPLICATION if self.state == MATURE else 1)

    def _confirmation(self, inquiry: "Inquiry") -> int:
        """What a tentative track's score gains."""
        witnesses = inquiry.hits - inquiry.own_hits - inquiry.silent
        # One sensor alone is believed only of a tag, or where no other could have seen the target.
        if self.name > 0 or not inquiry.rounds:
            witnesses += inquiry.hits
        if self.misfit_periods or not witnesses:
            return -_WITNESS_SCORE
        # A place that leaves a reading unexplained may be the wrong one, so it takes a second period.
        most = _CONFIRMED_SCORE - _WITNESS_SCORE if inquiry.hits < inquiry.heard else _CONFIRMED_SCORE
        return min(_WITNESS_SCORE * witnesses, most)

    def _upkeep(self, inquiry: "Inquiry", detection: int) -> int:
        """What a confirmed or mature track's score gains."""
        if self.name < 0 and detection and (inquiry.crowded or inquiry.taken):
            # A track too many in a crowd lives on what the others leave, so many nodes have nothing for it.
            chances = inquiry.heard + inquiry.silent + inquiry.taken
            shortfall = chances * (detection - _CROWD_ALLOWANCE) - inquiry.hits * _CERTAIN
            penalty = (shortfall + _SHORTFALL_ROUNDING) // _SHORTFALL_PER_POINT
            if penalty > 0:
                return -penalty
        return 1 if inquiry.hits and not self.duplication else 0

    def _is_lost(self, inquiry: "Inquiry", detection: int, me: "Neighbour", settings: "Settings") -> bool:
        if detection:  # silence is evidence, and soon ends a track
            unseen = self.coasted * (inquiry.silent + 1) > 2 * (inquiry.heard + 1)
            out_of_earshot = inquiry.handicap == _MAX_HANDICAP and not inquiry.hits
            contradicted = self.misfit_periods == _MAX_MISFIT_PERIODS and inquiry.silent > inquiry.hits
            if unseen or out_of_earshot or contradicted:
                return True
        return self.coasted > 0 and (
            self.coasted >= settings.tuning["patience"] or self.belief.spread() >= (me.distance << FINE_BITS)
        )
