"""Predicting and smoothing reported states under white acceleration. Time is in periods, length in metres."""

import math
from typing import NamedTuple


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


def predict(state: State, periods: int, noise: float) -> State:
    if not periods:
        return state
    x, y, vx, vy, sxx, sxy, syy, gain, speed_variance = state
    scale = 1 + 2 * periods * gain
    added = periods**2 * speed_variance + noise * periods**3 / 3
    cross = gain * (sxx + syy) / 2 + periods * speed_variance + noise * periods**2 / 2
    sxx, sxy, syy = scale * sxx + added, scale * sxy, scale * syy + added
    return State(
        x + periods * vx,
        y + periods * vy,
        vx,
        vy,
        sxx,
        sxy,
        syy,
        2 * cross / (sxx + syy),
        speed_variance + noise * periods,
    )


def smooth(states: list[State], noise: float) -> State:
    """The first of successive periods' states, given them all (Rauch, Tung and Striebel)."""
    later = states[-1]
    for state in reversed(states[:-1]):
        later = _smooth_step(state, later, noise)
    return later


def _smooth_step(state: State, later: State, noise: float) -> State:
    """Along each axis of the position's ellipse the problem is one of a position and a speed."""
    # A change of speed that the model cannot explain was a turn, which says little of the time before it.
    noise = max(
        noise, ((later.vx - state.vx) ** 2 + (later.vy - state.vy) ** 2) / 4 - 2 * state.speed_variance
    )
    angle = math.atan2(2 * state.sxy, state.sxx - state.syy) / 2
    x, y, vx, vy, sxx, sxy, syy = state.x, state.y, state.vx, state.vy, 0.0, 0.0, 0.0
    for cos, sin in ((math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))):
        pp = _variance_along(state, cos, sin)
        pv, vv = state.gain * pp, state.speed_variance
        next_pp, next_pv, next_vv = pp + 2 * pv + vv + noise / 3, pv + vv + noise / 2, vv + noise
        determinant = next_pp * next_vv - next_pv * next_pv
        moved = (later.x - state.x - state.vx) * cos + (later.y - state.y - state.vy) * sin
        sped = (later.vx - state.vx) * cos + (later.vy - state.vy) * sin
        by_position = (next_vv * moved - next_pv * sped) / determinant
        by_speed = (next_pp * sped - next_pv * moved) / determinant
        shift = (pp + pv) * by_position + pv * by_speed
        push = (pv + vv) * by_position + vv * by_speed
        x, y, vx, vy = x + shift * cos, y + shift * sin, vx + push * cos, vy + push * sin
        # Only what the later position adds is counted, which errs on the wide side.
        variance = pp - (pp + pv) ** 2 / next_pp * max(0.0, 1 - _variance_along(later, cos, sin) / next_pp)
        sxx, sxy, syy = sxx + variance * cos * cos, sxy + variance * cos * sin, syy + variance * sin * sin
    return State(x, y, vx, vy, sxx, sxy, syy, state.gain, state.speed_variance)


def _variance_along(state: State, cos: float, sin: float) -> float:
    return state.sxx * cos * cos + 2 * state.sxy * cos * sin + state.syy * sin * sin
