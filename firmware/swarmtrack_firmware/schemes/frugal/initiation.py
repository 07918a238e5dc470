"""Track initiation: a node starts a track for a target that no leader accounts for.

Each sighting has a backoff, which runs down in every period that brings a reading and no question. It runs
slowest far from the target, where a node may merely be out of the leader's earshot.
"""

from swarmtrack_protocol.link.health import TRACKS_FULL
from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS
from ...intmath import cosine, sine
from ...sensor import RANGE
from .track import Track

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .member import Frugal
    from .sightings import Observation, Sighting

# A backoff, and the rates at which it runs down in a period.
_FIRST_BACKOFF = const(256)  # that of a new `Sighting`
_RETRY_BACKOFF = const(128)  # doubled at each try
_SLOWEST_RATE = const(6)  # 43 periods: even a sensor that seems stuck may be watching a target at rest
_DEPUTY_RATE = const(128)  # two periods
_SMALL_SITE_RATE = const(512)  # shared among a site's nodes: where they are few, all are in earshot
_SMALL_SITE_NODES = const(4)  # added to their count, so that none starts at once
_RANK_RATE = const(32768)  # over _RANK_BASE plus the cube of the nodes nearer: two periods for the nearest
_RANK_BASE = const(232)
_QUARTERS = const(4)  # a typical node has 16 others within `nearby`, so n * n within n quarters of it
_MOST_QUARTERS = const(8)
_MOST_LOUDER = const(10)  # a weak tag seems far from every node, and is still taken up within ten periods

_MOST_TRIES = const(6)  # that double the backoff
_UNLED_TRIES = const(3)  # by this try, a neighbour with room would have taken the target
_STUCK_REPEATS = const(4)  # readings running that equal the one before

_GRACE_PARTS = const(8)  # of `spread_ms`, for the last leader's question to be heard

_TRIG_BITS = const(14)
_PRIOR_SIGMAS = const(3)  # a first guess, by which nodes are chosen, is this much wider than its one reading


class Initiator:
    def __init__(self, scheme: "Frugal", timer: int) -> None:
        self.scheme = scheme
        self.node = scheme.node
        self.timer = timer
        self.period = 0  # of its next step

    def schedule(self, period: int) -> None:
        """Step once every leader has asked. The time is drawn afresh, so no two nodes keep clashing."""
        node = self.node
        spread_ms = self.scheme.spread_ms
        self.period = period
        phase_ms = node.settings.guard_ms + spread_ms + spread_ms // _GRACE_PARTS + node.settings.notice_ms
        phase_ms += node.random.below(spread_ms >> 1)
        if node.turns:  # it can ask only in its own turn
            phase_ms = node.turns.newcomer_ms(period, node.random)
        node.board.set_timer(self.timer, node.clock.until(period, phase_ms))

    def step(self) -> None:
        """Run down the backoff of each sighting that no leader has asked for, and lead those that run out."""
        period = self.period
        stride = self.node.settings.tuning["stride"]
        self.period = 0
        unled = []
        led_period = period - 1 if self.node.turns else period  # a leader's turn may be yet to come
        for sighting in self.scheme.sightings.table:
            if sighting.newest.period > period:
                self.schedule(period + 1)
            seen = sighting.of(period)
            if not seen or sighting.asked_period >= led_period:
                continue
            if self.node.turns:
                self.node.turns.note_unled()
            if sighting.newest.repeats >= _STUCK_REPEATS:
                sighting.backoff -= _SLOWEST_RATE
            elif sighting.deputy is not None:
                sighting.backoff = (
                    min(sighting.backoff, _FIRST_BACKOFF) - (_DEPUTY_RATE + stride - 1) // stride
                )
            else:
                sighting.backoff -= self._rate(seen.distance) // (stride if sighting.asked_period else 1)
            # Leaders ask only every `stride` periods, so only then is their silence telling.
            if sighting.backoff <= 0 and not period % stride:
                unled.append((sighting, seen))
        # Of many targets that come at once, each node takes its own pick, and leaves the rest to the others.
        room = self.node.settings.tuning["tracks"] - len(self.scheme.leader.tracks)
        for _ in range(min(room, len(unled)) if room > 0 else len(unled)):
            self._start_track(*unled.pop(self.node.random.below(len(unled))))

    def _rate(self, distance: int) -> int:
        """It falls with the number of nodes that are likely nearer to the target."""
        node = self.node
        nearer = 0
        for neighbour in node.neighbours if node.sensor.form else ():
            nearer += neighbour.distance < distance
        if node.sensor.form == RANGE:
            nearer += min(_MOST_QUARTERS, _QUARTERS * distance // node.settings.nearby) ** 2
        else:
            nearer = min(nearer, _MOST_LOUDER)
        by_site = _SMALL_SITE_RATE // (node.settings.node_count + _SMALL_SITE_NODES)
        return max(_SLOWEST_RATE, by_site, _RANK_RATE // (_RANK_BASE + nearer * nearer * nearer))

    def _start_track(self, sighting: "Sighting", seen: "Observation") -> None:
        node = self.node
        sensor = node.sensor
        sighting.tries = min(sighting.tries + 1, _MOST_TRIES)
        sighting.backoff = _RETRY_BACKOFF << sighting.tries
        if sighting.deputy is not None:  # see `Sighting`
            sighting.deputy = None

        name = sighting.tag
        name_bits = self.scheme.codec.name_bits
        if not name and name_bits:
            name = -1 - node.random.below((1 << name_bits) - 1)

        x = node.settings.x
        y = node.settings.y
        distance = seen.distance
        sigma = sensor.sigma(distance)
        if sensor.bearing_sigma:
            x += (distance * cosine(seen.bearing)) >> _TRIG_BITS
            y += (distance * sine(seen.bearing)) >> _TRIG_BITS
            sigma = _PRIOR_SIGMAS * sigma + ((distance * sensor.bearing_sigma) >> (_TRIG_BITS - 1))
        else:
            sigma = min(sigma + distance, sensor.reach)
        guess = self.scheme.leader.filter.guess(x << FINE_BITS, y << FINE_BITS, sigma << FINE_BITS)
        track = Track(name, node.clock.period, guess)

        if not self.scheme.leader.start(track) and sighting.tries >= _UNLED_TRIES:
            node.turn_away(TRACKS_FULL)
