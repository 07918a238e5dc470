"""The iterated Kalman update of each cell (Bell and Cathey 1993), and the cost of the readings to it.

It is in information form, so that all readings go in at once. One at a time would give the same.
"""

from typing import NamedTuple

import numpy as np

from .cells import Cells
from .evidence import Evidence, Lines
from .mixture import STATES, Flags, Floats, Mixture
from .sight import Sight

WIDE_REACHES = 0.1  # a cell with more spread must be narrowed by a few readings before it can judge the rest
FIRST_READINGS = (1, 2, 4)  # taken in by the passes that narrow it
MAX_PASSES = 4  # with all readings; what has not settled by then is seldom a hypothesis of weight
SETTLED = 0.5  # a step, in variances of the estimate, that leaves the lines as they were
# A reading's freedom is the share of its variance that its residual keeps.
LEAST_FREEDOM = 1e-6  # less is lost in rounding
TELLING_FREEDOM = 0.25  # a residual that keeps less mostly shows the filter's own pull


class Fit(NamedTuple):
    hypotheses: Mixture
    is_used: Flags  # by hypothesis and reading; the rest are outliers to that hypothesis
    residual: Floats  # of each reading's first part, in deviations; NaN where it says little of the sensor


def fit(cells: Cells, evidence: Evidence, noise_factor: float) -> Fit:
    """Every pass starts again from the prior, with the readings linearised at the last result."""
    prior, at = cells
    prior_information = _inverse(prior.covariance)
    estimate = prior
    is_used = is_refuted = np.zeros((prior.size, evidence.size), bool)
    for count in _passes(cells, evidence):
        lines = evidence.linearise(at, noise_factor)
        was_used = is_used
        is_used = np.where(was_used, ~is_refuted, _is_in_gate(lines, at, estimate, evidence.outlier_nats))
        is_used[:, count:] = False

        weight = (lines.is_present * is_used[:, None] / lines.variance_m2).reshape(prior.size, 1, -1)
        jacobian = lines.jacobian.reshape(prior.size, -1, STATES)
        weighted = jacobian.mT * weight
        information = prior_information + weighted @ jacobian
        covariance = _inverse(information)
        innovation_m = lines.residual_after_m(prior.mean - at.mean).reshape(prior.size, -1)
        shift = _times(covariance, _times(weighted, innovation_m))
        step = prior.mean + shift - at.mean
        at = estimate = Mixture(prior.cost, prior.mean + shift, (covariance + covariance.mT) / 2)

        # Each reading against the prior and all the others. An outlier that is in the estimate makes good
        # readings look bad, so only the worst is put out (Baarda's data snooping).
        residual_m = lines.residual_after_m(step)
        freedom = np.maximum(1 - lines.predicted_m2(covariance) / lines.variance_m2, LEAST_FREEDOM)
        excess = is_used * lines.misfit(residual_m, freedom * lines.variance_m2) / evidence.outlier_nats
        is_refuted = excess >= np.maximum(excess.max(axis=1, keepdims=True), 1)
        is_steady = count == evidence.size and (was_used == is_used).all() and not is_refuted.any()
        if is_steady and np.vecdot(step, _times(information, step)).max() < SETTLED:
            break

    # Laplace's approximation of the evidence: what the prior and the readings each make of the result.
    narrowing = np.linalg.slogdet(information @ prior.covariance).logabsdet
    prior_nats = (np.vecdot(shift, _times(prior_information, shift)) + narrowing) / 2
    within = Sight.of(estimate, evidence.place, evidence.reach_m).within(evidence.reach_m)
    reach_nats = -np.log(within + np.exp(-evidence.outlier_nats))  # heard, so within reach
    used_nats = lines.cost(residual_m, lines.variance_m2) + reach_nats
    reading_nats = np.where(is_used, used_nats, evidence.outlier_nats).sum(axis=1)

    is_telling = is_used[:, None] & (freedom > TELLING_FREEDOM)
    residual = np.where(is_telling, residual_m / np.sqrt(freedom * lines.noise_m2), np.nan)
    of_first_part = np.where(lines.is_present[0], residual[:, 0], residual[:, -1])
    return Fit(estimate.dearer(prior_nats + reading_nats), is_used, of_first_part)


def _passes(cells: Cells, evidence: Evidence) -> list[int]:
    """How many of the readings each pass takes in."""
    if evidence.law[0].is_vague:
        return [evidence.size]  # more would lead to the likeliest place, which is far from the mean
    widest_m = WIDE_REACHES * evidence.reach_m[0]
    is_wide = cells.seed is not cells.prior or cells.prior.spread_m2.max() > widest_m**2
    first = [count for count in FIRST_READINGS if is_wide and count < evidence.size]
    return first + [evidence.size] * MAX_PASSES


def _is_in_gate(lines: Lines, at: Mixture, estimate: Mixture, outlier_nats: Floats) -> Flags:
    """Which readings agree with an estimate that they are not yet part of."""
    residual_m = lines.residual_after_m(estimate.mean - at.mean)
    return (
        lines.misfit(residual_m, lines.variance_m2 + lines.predicted_m2(estimate.covariance)) < outlier_nats
    )


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _inverse(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrices), np.float64)
