"""Finds a target in readings that no track explains, on a grid, so that mirror places are weighed too."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .evidence import Evidence, Floats, Places

_STEPS = 14  # to a sensor's reach
_OUTLIER = 0.003  # the likelihood of a reading that is not the target's, against a perfect fit
_LEAST_MISS = 0.3  # silence may also be a lost packet or a dead node
_SIDE = np.arange(-_STEPS, _STEPS + 1) / _STEPS
_SQUARE = (_SIDE + 1j * _SIDE[:, None]).ravel()
_DISC: Places = _SQUARE[np.abs(_SQUARE) <= 1.05]


class Listeners(NamedTuple):
    """The nodes whose silence is evidence."""

    node: NDArray[np.int64]
    place: Places
    reach_m: Floats
    detection: Floats

    def near(self, place: complex, reaches: float) -> NDArray[np.bool_]:
        return np.abs(self.place - place) < reaches * self.reach_m


class Find(NamedTuple):
    place: complex
    spread_m2: Floats
    sharp: bool  # one place stands out, so a Kalman filter can start from it


def search(evidence: Evidence, seed: int, listeners: Listeners, max_speed_m_s: float, alone: bool) -> Find:
    """The likeliest place within reach of reading `seed`. If `alone`, a second likely place is doubt."""
    centre, reach_m = complex(evidence.place[seed]), float(evidence.reach_m[seed])
    step_m = reach_m / _STEPS
    grid = centre + reach_m * _DISC
    misfit = evidence.misfit(grid[:, None], step_m / 2)
    blur_m2 = step_m**2 / 4 + (max_speed_m_s * evidence.lead_s) ** 2 / 4
    squares = (misfit.offset_m**2 / (misfit.variance_m2 + blur_m2[:, None])).sum(axis=2)
    heard = misfit.distance_m < evidence.reach_m + step_m
    score = np.log(_OUTLIER + heard * np.exp(-np.minimum(squares, 100) / 2)).sum(axis=1)

    silent = listeners.near(centre, 2) & ~np.isin(listeners.node, evidence.node)
    within = np.abs(grid[:, None] - listeners.place[silent]) < listeners.reach_m[silent] - step_m
    score += within @ np.log(np.maximum(1 - listeners.detection[silent], _LEAST_MISS))

    weight = np.exp(score - score.max())
    best = complex(grid[score.argmax()])
    if not alone:
        weight *= np.abs(grid - best) < reach_m / 3
    points = np.array([grid.real, grid.imag])
    spread_m2 = np.cov(points, aweights=weight, bias=True) + np.eye(2) * step_m**2 / 4
    if np.trace(spread_m2) < (reach_m / 5) ** 2:
        return Find(best, spread_m2, True)
    return Find(complex(np.average(grid, weights=weight)), spread_m2, False)
