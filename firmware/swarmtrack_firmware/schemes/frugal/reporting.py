"""What a leader tells the gateway: only the estimates that it could not have predicted."""

from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.kinds import ESTIMATE
from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS
from ...intmath import hypot
from .track import CONFIRMED, ENDED, MATURE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .member import Frugal
    from .track import Track

_HEARTBEAT_PERIODS = const(4)  # between reports at most, so that the gateway outlasts the loss of one
_TOLERANCE_PARTS = const(3)  # straying by a third of the spread adds only a ninth to the variance
_INFLATION_BITS = const(4)
_ROOT_HALF = const(181)  # 256ths: from the spread of two axes to the deviation of one
_ROOT_HALF_BITS = const(8)


class Reporter:
    """Writes one report for the tracks that are estimated together."""

    def __init__(self, scheme: "Frugal") -> None:
        self.scheme = scheme
        self.node = scheme.node
        self.writer = Writer()
        self.is_acked = False

    def add(self, track: "Track") -> None:
        """Take a track that has just been judged."""
        # Where nothing is being lost, an occasional acknowledged report is enough to keep routes sound.
        track.acked_periods = max(0, track.acked_periods - 1)
        is_after_gap = track.reported_period < track.period - 1
        is_routine = not track.period % self.node.settings.tuning["careful_periods"]
        if track.acked_periods or is_after_gap or is_routine or track.state == ENDED:
            self.is_acked = True
        if track.state >= CONFIRMED and self.is_news(track):
            belief = track.belief
            track.reported = tuple(belief.mean)
            track.reported_period = track.period
            inflation = track.noise.report_inflation(self.node.sensor)
            first, second, _, _ = belief.columns
            xx = (first[0] * inflation) >> _INFLATION_BITS
            yx = (first[1] * inflation) >> _INFLATION_BITS
            yy = (second[1] * inflation) >> _INFLATION_BITS
            speed_sigma = (belief.spread(2) * _ROOT_HALF) >> _ROOT_HALF_BITS
            self.scheme.codec.put(self.writer, track.name, track.period, belief.mean, xx, yx, yy, speed_sigma)

    def is_news(self, track: "Track") -> bool:
        """Whether the gateway's prediction has strayed, or has gone unconfirmed for too long."""
        if track.duplication > (1 if track.state == MATURE else 0):
            return False  # another leader probably reports this target
        tuning = self.node.settings.tuning
        age = track.period - track.reported_period
        if age + tuning["stride"] > _HEARTBEAT_PERIODS:
            return True
        x, y, _, _ = track.belief.mean
        old_x, old_y, vx, vy = track.reported
        strayed = hypot(x - old_x - vx * age, y - old_y - vy * age)
        return strayed >= max(track.belief.spread() // _TOLERANCE_PARTS, tuning["accuracy"] << FINE_BITS)

    def send(self) -> bool:
        """False if there was nothing to say."""
        report = self.writer.finish()
        if report:
            self.node.tree.report(ESTIMATE, report, self.is_acked)
        self.writer.reset()
        self.is_acked = False
        return len(report) > 0
