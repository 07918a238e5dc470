"""One target's belief, and the judgement of whether it is real, still there, and worth a report."""

from swarmtrack_protocol.bits import width
from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS, Gaussian
from ...intmath import hypot, isqrt
from ...sensor import LOG_RANGE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...filters.guided import Reading  # noqa: F401
    from ...net.mesh import Neighbour
    from ...settings import Settings
    from .sightings import Sighting  # noqa: F401

CONFIRMED = const(6)
MATURE = const(10)
_HEARTBEAT_PERIODS = const(4)


class Track:
    def __init__(self, name: int, period: int) -> None:
        self.name = name
        self.period = period
        self.belief = Gaussian()
        self.score = 0  # evidence that the target is real, up to CONFIRMED; then its age, up to MATURE
        self.doubt = 0  # periods running in which the readings did not fit
        self.idle = 0  # periods running in which none did
        self.strain = 0  # evidence for another place, sought while errors of signal strength repeat
        self.echoes = 0  # periods running in which its readings were another leader's too
        self.noise = 64  # mean square of the residuals, in 64ths of the expected
        self.repeat = 0  # mean product of a node's successive residuals, alike
        self.careful = 0  # periods for which its reports ask for acknowledgements, since answers went missing
        self.deputy = None  # type: Neighbour | None
        self.sighting = None  # type: Sighting | None  # the leader's own
        self.told = [0] * 5  # the mean last reported, and its period
        self.begin()

    def begin(self) -> None:
        self.readings = []  # type: list[Reading]
        self.answered = []  # type: list[Neighbour]
        self.asked = []  # type: list[Neighbour]
        self.rounds = self.taken = self.crowded = self.remote = 0

    def place(self) -> "list[int]":
        """The mean in whole units, and the bits in the deviation of one coordinate."""
        bits = max(6, min(13, width(self.belief.spread() * 3 >> 6)))
        return [value >> FINE_BITS for value in self.belief.mean] + [bits]

    def cost(self) -> int:
        """An anonymous track's `remote`: a young or contested one must fit better to get a reading."""
        return min(3, self.echoes + (self.score < MATURE))

    def blur(self) -> int:
        """16ths by which to scale the sensors' deviations, where their noise is clearly not as stated."""
        fresh = self.noise - max(0, self.repeat)
        return isqrt(4 * max(fresh - 24, min(64, self.noise + 32)))

    def widen(self, form: int) -> int:
        """16ths by which to scale the reported deviations: errors that repeat do not average out.

        They stay out of the filter's gain, since its own lag repeats too and would feed on itself.
        """
        excess = min(800, 2816 * max(0, self.repeat - 9) // max(64, self.noise))
        return isqrt(256 + (excess >> (form == LOG_RANGE)))  # the filter allows for half of signal strength's

    def update(self) -> None:
        """Learn the sensors' true noise from the residuals, and whom to distrust."""
        blur = self.blur()
        for reading in self.readings:
            if reading.distance >= 0 and not reading.used:
                reading.sender.trust >>= 2
            if reading.sensor.form == LOG_RANGE and self.repeat > 3:
                self.strain = self.strain or 1
            if reading.fit > 64:
                residual = max(-80, min(80, reading.residual * blur // isqrt(reading.fit)))
                self.noise += (residual * residual >> 2) - self.noise + 32 >> 6
                self.repeat += (residual * reading.sender.residual >> 2) - self.repeat + 32 >> 6
                reading.sender.residual = residual

    def judge(self, me: "Neighbour", settings: "Settings") -> bool:
        """Count the period's evidence; False if the track should end."""
        hits = others = heard = silent = 0
        spread = self.belief.spread()
        for reading in self.readings:
            hits += reading.used
            others += reading.used and reading.sender is not me
            heard += reading.distance >= 0
            distance = hypot(reading.x - self.belief.mean[0], reading.y - self.belief.mean[1]) + spread
            silent += reading.distance < 0 and distance >> FINE_BITS < reading.sensor.reach
        self.doubt = min(3, self.doubt + 1) if 3 * hits < 2 * heard or silent > heard + 1 > 1 else 0
        self.idle = 0 if hits else self.idle + 1
        # A tag's second leader stands down at once. Anonymous targets may share readings by chance.
        named = self.name < 0
        self.echoes = max(
            0, self.echoes + (1 + (self.taken > heard) if 3 * self.taken > heard * named else -1)
        )
        if self.echoes > named * ((self.score >= CONFIRMED) + 2 * (self.score == MATURE)):
            return False
        if self.score < CONFIRMED:
            # One sensor alone is believed only of a tag, or where no other could have seen the target.
            alone = self.name > 0 or not self.rounds
            gain = 0 if self.doubt else 2 * (others + hits * alone - silent)
            # A place that leaves a reading unexplained may be the wrong one, so it takes a second period.
            self.score = min(CONFIRMED, self.score + min(gain or -2, CONFIRMED - 2 * (hits < heard)))
            return self.score > 0
        detection = settings.sensors[me.sensor]["detection"]
        gain = 1 if hits and not self.echoes else 0
        if named and detection and (self.crowded or self.taken):
            # A track too many in a crowd lives on what the others leave, so many nodes have nothing for it.
            missed = silent + self.taken + heard - hits
            gain = -max(0, missed * (detection - 105) - hits * (361 - detection) + 100 >> 7) or gain
        self.score = min(MATURE, self.score + gain)
        # Where silence is evidence, it soon ends a track; so does straying out of the leader's earshot.
        if detection and (
            self.score < CONFIRMED
            or self.idle * (silent + 1) > 2 + 2 * heard
            or (self.remote == 3 and not hits)
            or (self.doubt == 3 and silent > hits)
        ):
            return False
        return not self.idle or (
            self.idle < settings.tuning["patience"] and spread < me.distance << FINE_BITS
        )

    def is_news(self, settings: "Settings") -> bool:
        """Whether the gateway's prediction has strayed, or has gone unconfirmed for too long."""
        if self.echoes > (self.score == MATURE):
            return False
        told = self.told
        mean = self.belief.mean
        age = self.period - told[4]
        strayed = hypot(mean[0] - told[0] - told[2] * min(age, 8), mean[1] - told[1] - told[3] * min(age, 8))
        tolerance = max(self.belief.spread() // 3, settings.tuning["accuracy"] << FINE_BITS)
        if age + settings.tuning["stride"] <= _HEARTBEAT_PERIODS and strayed < tolerance:
            return False
        for index in range(4):
            told[index] = mean[index]
        told[4] = self.period
        return True
