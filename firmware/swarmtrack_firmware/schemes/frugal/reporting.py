"""What a leader tells the gateway: only the estimates that it could not have predicted."""

from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.kinds import ESTIMATE
from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS, VX, YY, X, Y, add_covariance, spread, times
from ...intmath import hypot
from .track import CONFIRMED, ENDED, MATURE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from .member import Frugal
    from .track import Track

_HEARTBEAT_PERIODS = const(4)  # between reports at most, so that the gateway outlasts the loss of one
_TOLERANCE_PARTS = const(3)  # straying by a third of the spread adds only a ninth to the variance
_GUESS_PARTS = const(6)  # of the reach; the gateway drops a track whose prediction spreads twice as far
_VAGUE_EXCESS = const(5120)  # 5/16, for signal strength, whose rival hypotheses already widen it
_ROOT_HALF = const(11585)  # from the spread of two axes to the deviation of one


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
        if track.acked_periods:
            track.acked_periods -= 1
        is_after_gap = track.reported[0] < track.period - 1
        is_routine = not track.period % self.node.settings.tuning["careful_periods"]
        if track.acked_periods or is_after_gap or is_routine or track.state == ENDED:
            self.is_acked = True
        if track.state < CONFIRMED or track.is_refuted():
            return
        estimate = self._estimate(track)
        size = spread(estimate, X)
        speed_size = spread(estimate, VX)
        if self.is_news(track, estimate, size, speed_size):
            x, y, _, vx, vy, xx, yx, yy = estimate[: YY + 1]
            track.reported = (track.period, x, y, vx, vy, size)
            speed_sigma = times(speed_size, _ROOT_HALF)
            self.scheme.codec.put(
                self.writer, track.name, track.period, [x, y, vx, vy], xx, yx, yy, speed_sigma
            )

    def _estimate(self, track: "Track") -> "array[int]":
        """The summary of the update just made, widened for errors that last."""
        posterior = self.scheme.leader.filter.posterior
        excess = track.noise.excess()
        if self.scheme.leader.filter.area:
            excess = times(excess, _VAGUE_EXCESS)
        if excess:
            add_covariance(posterior.summary, posterior.hypotheses[0], excess)
        return posterior.summary

    def is_news(self, track: "Track", estimate: "array[int]", size: int, speed_size: int) -> bool:
        """Whether the gateway's prediction has strayed, claims too much, or has gone unconfirmed too long."""
        if track.duplication > (1 if track.state == MATURE else 0):
            return False  # another leader probably reports this target
        settings = self.node.settings
        period, x, y, vx, vy, old_size = track.reported
        age = track.period - period
        if age + settings.tuning["stride"] > _HEARTBEAT_PERIODS:
            return True
        if max(abs(vx), abs(vy)) > settings.max_speed << FINE_BITS:
            return True  # the report could not hold that speed
        strayed = hypot(estimate[X] - x - vx * age, estimate[Y] - y - vy * age)
        accuracy = settings.tuning["accuracy"] << FINE_BITS
        if age * speed_size > max((self.node.sensor.reach << FINE_BITS) // _GUESS_PARTS, accuracy):
            return True
        return max(strayed, size - old_size) >= max(size // _TOLERANCE_PARTS, accuracy)

    def send(self) -> bool:
        """False if there was nothing to say."""
        report = self.writer.finish()
        if report:
            self.node.tree.report(ESTIMATE, report, self.is_acked)
        self.writer.reset()
        self.is_acked = False
        return len(report) > 0
