"""The sub-cluster's mobility model: the last fix and a smoothed velocity, passed from leader to leader."""

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.messages.ctci.cloud import get_moments
from swarmtrack_protocol.messages.ctci.clusters import write_moments
from swarmtrack_protocol.native import const
from swarmtrack_protocol.words import DIGITS, WORD_BITS, from_word, to_word

from ...intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...settings import Settings

_MAX_FIXES = const(15)
_SETTLED_FIXES = const(3)
_MAX_LENGTH = const(16383)
MAX_AGE = const(15)


class Course:
    def __init__(self, settings: "Settings") -> None:
        self._settings = settings
        self.fixes = 0  # how many it rests on; with none, nothing is known
        self.period = 0  # of the last
        self.moments = [0, 0, 0, 0]
        self.velocity = [0, 0]

    def expire(self, period: int) -> None:
        if not 0 < period - self.period <= self._settings.tuning["coast_periods"]:
            self.fixes = 0

    def expected(self, axis: int, period: int) -> int:
        field = self._settings.field
        position = self.moments[2 * axis] + self.velocity[axis] * (period - self.period)
        return max(field[axis], min(position, field[axis + 2]))

    def noise(self, period: int) -> int:
        """The deviation of the move since the last fix. Doubt about the velocity fades with each fix."""
        settings = self._settings
        doubt = settings.max_speed // (self.fixes * (self.fixes + 7) >> 2)
        return min(hypot(settings.tuning["drift"], doubt) * (period - self.period), _MAX_LENGTH)

    def absorb(self, period: int, moments: "list[int]") -> None:
        settings = self._settings
        limit = min(settings.max_speed, _MAX_LENGTH)
        for axis in range(2):
            speed = 0
            if self.fixes:
                gain = max(settings.tuning["speed_gain"], 512 // (self.fixes + 1))
                surprise = max(
                    -_MAX_LENGTH, min(moments[2 * axis] - self.expected(axis, period), _MAX_LENGTH)
                )
                speed = self.velocity[axis] + (surprise * gain // (period - self.period) + 128 >> 8)
            self.velocity[axis] = max(-limit, min(speed, limit))
        self.fixes = min(self.fixes + 1, _MAX_FIXES)
        self.period = period
        self.moments = moments

    def write(self, writer: Writer, period: int) -> None:
        writer.put(self.fixes, 4)
        if self.fixes:
            writer.put(period - self.period, 4)
            write_moments(writer, self.moments, self._settings.position_bits)
            for speed in self.velocity:
                writer.put(to_word(speed, DIGITS), WORD_BITS)

    def read(self, reader: Reader, period: int) -> None:
        """Take a leader's course, unless that leader has started afresh on a target whose course is known."""
        self.expire(period)
        fixes = reader.get(4)
        if fixes >= min(self.fixes, _SETTLED_FIXES) and fixes:
            age = reader.get(4)
            self.moments = get_moments(reader, self._settings.position_bits)
            self.velocity = [from_word(reader.get(WORD_BITS), DIGITS) for _ in range(2)]
            self.period = period - age
            self.fixes = fixes
