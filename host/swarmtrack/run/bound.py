"""The posterior Cramér-Rao bound along a true path, with every node in reach.

Tichavský, Muravchik and Nehorai, "Posterior Cramér-Rao bounds for discrete-time nonlinear filtering". With
linear motion it is the Kalman recursion on the information that the sensors hold about the true place.
"""

import math
from collections.abc import Sequence

import numpy as np

from swarmtrack_emulator.motion import STEP_S, Wander
from swarmtrack_emulator.sensing import Sensors

from ..tracking.motion import step_matrices
from .rows import as_truth
from .spool import Floats
from .targets import edges_s
from .true_places import SETTLE_S
from .world import World

PRIOR = np.diag((1e4, 1e4, 100.0, 100.0))  # x, y, vx, vy


def position_information(sensors: Sequence[Sensors], points_m: Floats) -> Floats:
    """For each point, the 2 by 2 Fisher information in one period's readings of a target there."""
    information = np.zeros((len(points_m), 2, 2))
    for group in sensors:
        sightings = group.sight(points_m)
        np.add.at(information, sightings.point, group.information(sightings))
    return information


def position_variances(
    information: Floats, wander: Wander, period_s: float, covariance: Floats = PRIOR
) -> tuple[Floats, Floats]:
    """The least variance, x plus y, after each period's readings; and the covariance to go on from."""
    step, noise = step_matrices(wander.push_m_s2**2 * STEP_S, period_s)
    if period_s == wander.step_s:  # one push a period, whose covariance is known exactly
        noise = np.kron(wander.step_covariance(), np.eye(2)).astype(float)
    variances_m2 = np.empty(len(information))
    for period, gained in enumerate(information):
        known = np.linalg.inv(covariance)
        known[:2, :2] += gained
        covariance = np.linalg.inv(known)
        variances_m2[period] = covariance[0, 0] + covariance[1, 1]
        covariance = step @ covariance @ step.T + noise
    return variances_m2, covariance


def run_bound_m(world: World, period_s: float) -> float | None:
    """The root of the mean variance, pooled over the simulated targets once each has settled."""
    if world.truth_rows is None:
        return None
    movers = {mover.name: mover for mover in world.movers}
    covariances = dict.fromkeys(movers, PRIOR)
    total_m2, count = 0.0, 0
    for periods in world.spans(period_s):
        truth = as_truth(world.truth_rows.between(*edges_s(period_s, periods)))
        for name in np.intersect1d(truth.target, list(movers)).tolist():
            mover, own = movers[name], truth.target == name
            information = position_information(world.sensors, truth.xy_m[own])
            variances_m2, covariances[name] = position_variances(
                information, mover.wander, period_s, covariances[name]
            )
            settled_m2 = variances_m2[truth.time_s[own] >= mover.enter_s + SETTLE_S - 1e-6]
            total_m2, count = total_m2 + settled_m2.sum(), count + len(settled_m2)
    return math.sqrt(total_m2 / count) if count else None
