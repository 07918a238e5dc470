"""The sensors' true noise as a track learns it from its residuals (covariance matching)."""

from swarmtrack_protocol.bits import clamp
from swarmtrack_protocol.native import const

from ...intmath import isqrt

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .trust import Reputation

# Variances are in 64ths of the one that the site states. Inflations are in 16ths, so their squares in 256ths.
_AS_STATED = const(64)
_TO_256THS = const(4)
_TO_FRACTION_BITS = const(10)
_MEMORY_BITS = const(6)  # the means run over about 64 residuals
_HALF_MEMORY = const(32)
_FIRST_REPEAT = const(16)  # until it is learnt, errors are taken to last a little
_MAX_RESIDUAL = const(80)  # five deviations, so that no one reading decides
_NOISIER_MARGIN = const(24)  # what chance may add to the variance, or below take from it
_QUIETER_MARGIN = const(32)
_REPEAT_MARGIN = const(9)  # the autocovariance that chance and the filter's own lag give
_REPEAT_GAIN = const(2816)  # 256ths of variance added by errors that repeat entirely: elevenfold
_MAX_EXCESS = const(800)  # 256ths: at most it doubles a deviation


class Noise:
    def __init__(self) -> None:
        self.variance = _AS_STATED  # mean square of the residuals
        self.autocovariance = _FIRST_REPEAT  # mean product of a node's successive residuals

    def learn(self, residual: int, sender: "Reputation") -> None:
        """Take in a studentised residual, in 16ths of the deviation that the site states."""
        residual = clamp(residual, -_MAX_RESIDUAL, _MAX_RESIDUAL)
        square = residual * residual // _TO_256THS
        self.variance += (square - self.variance + _HALF_MEMORY) >> _MEMORY_BITS
        if sender.residual is not None:
            product = residual * sender.residual // _TO_256THS
            self.autocovariance += (product - self.autocovariance + _HALF_MEMORY) >> _MEMORY_BITS
        sender.residual = residual

    def inflation(self) -> int:
        """16ths by which to scale the sensors' deviations, where their noise is clearly not as stated."""
        white = self.variance - max(0, self.autocovariance)
        variance = max(white - _NOISIER_MARGIN, min(_AS_STATED, self.variance + _QUIETER_MARGIN))
        return isqrt(_TO_256THS * variance)

    def excess(self) -> int:
        """The 16384ths of a deviation that a report adds in quadrature: errors that last do not average out.

        They stay out of the filter's gain, since its own lag lasts too and would feed on itself.
        """
        excess = _REPEAT_GAIN * (self.autocovariance - _REPEAT_MARGIN) // max(_AS_STATED, self.variance)
        return isqrt(clamp(excess, 0, _MAX_EXCESS)) << _TO_FRACTION_BITS
