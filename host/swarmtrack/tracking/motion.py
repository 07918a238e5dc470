"""The host's one model of motion: constant velocity under white acceleration.

Lengths are in metres. Any unit of time serves, but `smooth` counts in periods.
"""

from collections.abc import Sequence
from math import atan2, cos, dist, hypot, sin
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class State(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    sxx: float
    sxy: float
    syy: float
    gain: float  # the covariance of velocity with position is this times that of position
    speed_variance: float  # on each axis

    @property
    def spread_m2(self) -> float:
        return self.sxx + self.syy


def process_noise(density: float, time: float) -> tuple[float, float, float]:
    """What a time adds on one axis: the variance of position, the covariance, the variance of speed."""
    speed = density * time
    return speed * time * time / 3.0, speed * time * 0.5, speed


def step_matrices(density: float, time: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The transition and the process noise, over x, y, vx and vy."""
    position, shared, speed = process_noise(density, time)
    transition, noise = np.kron([[[1, time], [0, 1]], [[position, shared], [shared, speed]]], np.eye(2))
    return transition, noise


def predict(state: State, time: float, noise: float) -> State:
    if not time:
        return state
    x, y, vx, vy, sxx, sxy, syy, gain, speed_variance = state
    scale = 1.0 + 2.0 * time * gain
    added, cross, added_speed = process_noise(noise, time)
    added += time * time * speed_variance
    cross += gain * (sxx + syy) * 0.5 + time * speed_variance
    sxx, sxy, syy = scale * sxx + added, scale * sxy, scale * syy + added
    gain, speed_variance = 2.0 * cross / (sxx + syy), speed_variance + added_speed
    return tuple.__new__(State, (x + time * vx, y + time * vy, vx, vy, sxx, sxy, syy, gain, speed_variance))


def misfit(one: State, other: State) -> float:
    """Half the squared deviations between two estimates, of place and of velocity."""
    by_place = dist(one[:2], other[:2]) ** 2 / (one.spread_m2 + other.spread_m2)
    return by_place + dist(one[2:4], other[2:4]) ** 2 / (one.speed_variance + other.speed_variance) / 2


def smooth(states: Sequence[State], least_noise: float) -> tuple[float, ...]:
    """x, y, vx, vy, sxx, sxy and syy of the first of successive periods' states, given them all.

    This is Rauch, Tung and Striebel's smoother. Along each axis of a position's ellipse the problem is one of
    a position and a speed.
    """
    x, y, vx, vy, sxx, sxy, syy, _, _ = states[-1]
    for x0, y0, vx0, vy0, sxx0, sxy0, syy0, gain, vv in states[-2::-1]:
        moved_x, moved_y, sped_x, sped_y = x - x0 - vx0, y - y0 - vy0, vx - vx0, vy - vy0
        # A change of speed that the model cannot explain was a turn, which says little of the time before it.
        noise = (sped_x * sped_x + sped_y * sped_y) * 0.25 - 2.0 * vv
        noise = noise if noise > least_noise else least_noise  # noqa: FURB136 (max is slow)
        added_pp, added_pv, added_vv = process_noise(noise, 1.0)
        added_pp, added_pv, next_vv = added_pp + vv, added_pv + vv, added_vv + vv
        skew = (sxx0 - syy0) * 0.5
        angle, radius = atan2(sxy0, skew) * 0.5, hypot(sxy0, skew)
        c, s = cos(angle), sin(angle)
        later_pp = sxx * c * c + 2.0 * sxy * c * s + syy * s * s
        axes = (c, s, syy0 + skew + radius, later_pp), (-s, c, syy0 + skew - radius, sxx + syy - later_pp)
        x, y, vx, vy, sxx, sxy, syy = x0, y0, vx0, vy0, 0.0, 0.0, 0.0
        for c, s, pp, later_pp in axes:
            pv = gain * pp
            shared = pp + pv  # the covariance of this position with the next
            next_pp, next_pv = shared + pv + added_pp, pv + added_pv
            determinant = next_pp * next_vv - next_pv * next_pv
            moved, sped = moved_x * c + moved_y * s, sped_x * c + sped_y * s
            by_position = (next_vv * moved - next_pv * sped) / determinant
            by_speed = (next_pp * sped - next_pv * moved) / determinant
            shift = shared * by_position + pv * by_speed
            push = (pv + vv) * by_position + vv * by_speed
            # Only what the later position adds is counted, which errs on the wide side.
            if later_pp < next_pp:
                pp -= shared * shared / next_pp * (1.0 - later_pp / next_pp)
            x += shift * c
            y += shift * s
            vx += push * c
            vy += push * s
            sxx += pp * c * c
            sxy += pp * c * s
            syy += pp * s * s
    return x, y, vx, vy, sxx, sxy, syy
