"""The field as evidence: a vague estimate near its edge is likelier to be inside, but is never forced in.

Only rows lean so. Fed back into a filter, the same evidence would count anew each period and become a wall.
"""

from dataclasses import dataclass
from math import erf, exp, sqrt, tau
from typing import Self

from ..site.layout import Layout
from ..site.model import Site
from .motion import State

# Of a place beyond an edge, against one within it.
BEYOND_FIELD_ODDS = 0.03
BEYOND_NODES_ODDS = 0.2  # where the site gives no field, and the box round its nodes stands in


@dataclass(frozen=True)
class Field:
    corners_m: tuple[float, float, float, float]
    beyond_odds: float

    @classmethod
    def of(cls, site: Site, layout: Layout) -> Self | None:
        """Only for signal strength, by which a tag outside looks much like a weaker one inside."""
        if not any(sensor.is_vague for sensor in site.sensor_table):
            return None
        return cls(layout.field_m, BEYOND_FIELD_ODDS if site.nodes.field_m else BEYOND_NODES_ODDS)

    def weigh(self, state: State) -> State:
        """The mean and covariance of an estimate once weighed by each axis's edges in turn."""
        x0, y0, x1, y1 = self.corners_m
        x, y, sxx, sxy, syy = self._weigh_axis(state.x, state.y, state.sxx, state.sxy, state.syy, x0, x1)
        y, x, syy, sxy, sxx = self._weigh_axis(y, x, syy, sxy, sxx, y0, y1)
        return state._replace(x=x, y=y, sxx=sxx, sxy=sxy, syy=syy)

    def _weigh_axis(
        self, x: float, y: float, sxx: float, sxy: float, syy: float, least: float, most: float
    ) -> tuple[float, float, float, float, float]:
        """x becomes a mixture of itself and a truncated normal; y follows by its regression on x."""
        sigma = sqrt(sxx)
        low, high = (least - x) / sigma, (most - x) / sigma
        low_density, high_density = exp(-low * low / 2) / sqrt(tau), exp(-high * high / 2) / sqrt(tau)
        weight = self.beyond_odds / (1 - self.beyond_odds) + (erf(high / sqrt(2)) - erf(low / sqrt(2))) / 2
        shift = (low_density - high_density) / weight
        scale = 1 + (low * low_density - high * high_density) / weight - shift * shift
        slope = sxy / sxx
        moved = shift * sigma
        return x + moved, y + slope * moved, sxx * scale, sxy * scale, syy + slope * sxy * (scale - 1)
