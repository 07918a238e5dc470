"""The sensors' true noise as a track learns it from its residuals (covariance matching)."""

from swarmtrack_protocol.native import const

from ...intmath import isqrt

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...filters.iterated_kalman import Reading
    from ...sensor import Sensor
    from .trust import Reputation

# Variances are in 64ths of the one that the site states. Inflations are in 16ths, so their squares in 256ths.
_AS_STATED = const(64)
_TO_256THS = const(4)
_NO_INFLATION = const(256)
_MEMORY_BITS = const(6)  # the means run over about 64 residuals
_HALF_MEMORY = const(32)
_LEAST_REDUNDANCY = const(64)  # 256ths; under a quarter, the fit has all but absorbed the reading's error
_MAX_RESIDUAL = const(80)  # five deviations, so that no one reading decides
_NOISIER_MARGIN = const(24)  # what chance may add to the variance, or below take from it
_QUIETER_MARGIN = const(32)
_REPEAT_MARGIN = const(9)  # the autocovariance that chance and the filter's own lag give
_REPEAT_GAIN = const(2816)  # 256ths of variance added by errors that repeat entirely: elevenfold
_MAX_EXCESS = const(800)  # 256ths: at most it doubles a deviation


class Noise:
    def __init__(self) -> None:
        self.variance = _AS_STATED  # mean square of the residuals
        self.autocovariance = 0  # mean product of a node's successive residuals

    def learn(self, reading: "Reading", inflation: int, sender: "Reputation") -> None:
        """Take in the residual of a reading whose deviation had been scaled by `inflation`."""
        if reading.redundancy > _LEAST_REDUNDANCY:
            studentised = reading.residual * inflation // isqrt(reading.redundancy)
            residual = max(-_MAX_RESIDUAL, min(studentised, _MAX_RESIDUAL))
            square = residual * residual // _TO_256THS
            product = residual * sender.residual // _TO_256THS
            self.variance += (square - self.variance + _HALF_MEMORY) >> _MEMORY_BITS
            self.autocovariance += (product - self.autocovariance + _HALF_MEMORY) >> _MEMORY_BITS
            sender.residual = residual

    def inflation(self) -> int:
        """16ths by which to scale the sensors' deviations, where their noise is clearly not as stated."""
        white = self.variance - max(0, self.autocovariance)
        variance = max(white - _NOISIER_MARGIN, min(_AS_STATED, self.variance + _QUIETER_MARGIN))
        return isqrt(_TO_256THS * variance)

    def report_inflation(self, sensor: "Sensor") -> int:
        """16ths by which to scale the reported deviations: errors that repeat do not average out.

        They stay out of the filter's gain, since its own lag repeats too and would feed on itself.
        """
        repeating = max(0, self.autocovariance - _REPEAT_MARGIN)
        excess = min(_MAX_EXCESS, _REPEAT_GAIN * repeating // max(_AS_STATED, self.variance))
        # The filter has already allowed for half of a shadowed sensor's.
        return isqrt(_NO_INFLATION + (excess // 2 if sensor.is_shadowed else excess))
