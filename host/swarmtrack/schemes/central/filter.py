"""A Gaussian-sum filter (Alspach and Sorenson 1972) for one target. Rivals live until the evidence decides.

In each period:

1. Every hypothesis is predicted at constant velocity.
2. Three kinds of parent are cut into cells (cells.py), which are fitted to the readings (fit.py):
   - steady: each hypothesis;
   - turn: their summary after a sharp change of course, unless the steady ones clearly explain the readings;
   - lost: anywhere about a node that hears, if nothing else explains them. A track is born as this alone.
3. Each cell pays for the silent nodes that should have sensed it (sight.py).
4. The cells are reduced to a few hypotheses (mixture.py), whose costs then fade.

The estimate is the summary of all hypotheses, widened for errors that last (lasting.py).
"""

import math
from typing import NamedTuple

import numpy as np

from ...tracking.motion import step_matrices
from .cells import MAX_CELLS, cut, in_seven
from .evidence import Evidence
from .fit import Fit, fit
from .lasting import LastingErrors
from .mixture import LAW, MOTION, PLACE, STATES, VELOCITY, Flags, Floats, Mixture, vectors
from .sight import Listeners

TURN_EVERY_S = 15.0  # about as often as a person turns, stops or sets off
MOST_TURN_CHANCE = 0.5  # in one period, however long
TURN_SPEEDS = 0.45  # the deviation of a turn's change of velocity, in top speeds
CELLS_BY_WEIGHT = 24  # shared among the steady parents, beyond one each
CLEAR_WEIGHT = 0.9  # of the best hypothesis, for the evidence to be clear
CLEAR_PARTS = 3  # one more than a place takes, so that a turn would show
CLEAR_NATS = 2.0  # beyond one for each part, which is twice what a true hypothesis expects to pay
LOST_NATS = 6.0  # the track is wrong in one period of 400
LOST_REACHES = 2.0  # the deviation of a lost target's place: about even over the node's reach
VAGUE_LOST_REACHES = 0.4  # a vague level cannot narrow so wide a parent, and its loudest node is near
LOST_SPEEDS = 0.35  # the deviation of its velocity, in top speeds
FAST_FACTOR, FAST_NATS = 4.0, 4.0  # one new target in fifty is so much faster than the site expects
FADING = 7 / 8  # of costs in each period, lest errors that last and linearisation add up to false certainty
LAW_DRIFT = 0.01  # of power and gain in a period, in prior deviations: tags are turned and carried elsewhere
VAGUE_CALIBRATION = 0.55  # of the variance: on dense fields, vague levels leave it about twice the error's
OUTSIDE_NATS = 3.0  # a tag is outside the field one time in twenty


class Motion:
    """What one period does to a state."""

    def __init__(self, period_s: float, noise_m2_s3: float, max_speed_m_s: float) -> None:
        self.period_s = period_s
        self.max_speed_m_s = max_speed_m_s
        self.turn_chance = min(period_s / TURN_EVERY_S, MOST_TURN_CHANCE)
        self._transition = np.eye(STATES)
        self._noise, self._turn_noise = np.zeros((2, STATES, STATES))
        self._transition[MOTION, MOTION], self._noise[MOTION, MOTION] = step_matrices(noise_m2_s3, period_s)
        self._noise[LAW, LAW] = LAW_DRIFT**2 * np.eye(2)
        _, self._turn_noise[MOTION, MOTION] = step_matrices(
            (TURN_SPEEDS * max_speed_m_s) ** 2 / period_s, period_s
        )

    def predicted(self, hypotheses: Mixture) -> Mixture:
        step = self._transition
        return Mixture(
            hypotheses.cost, hypotheses.mean @ step.T, step @ hypotheses.covariance @ step.T + self._noise
        )

    def steady(self, predicted: Mixture) -> Mixture:
        return predicted.dearer(-math.log1p(-self.turn_chance))

    def turned(self, predicted: Mixture) -> Mixture:
        cost, mean, covariance = predicted.summary()
        return Mixture(cost - math.log(self.turn_chance), mean, covariance + self._turn_noise)


class Outcome(NamedTuple):
    """Of an update."""

    is_used: Flags  # for each reading, whether the best hypothesis took it in
    gain_nats: float  # ln(the readings' likelihood ÷ that if all were false alarms)


class Filter:
    """The state is that at a multiple of the period; each reading counts at its own time."""

    def __init__(self, motion: Motion, listeners: Listeners, may_be_lost: bool) -> None:
        """Among other targets it may not be lost, since it would find one of them."""
        self.motion = motion
        self.listeners = listeners
        self.may_be_lost = may_be_lost
        self._is_vague = False  # all of the last readings were
        self.errors = LastingErrors()
        self.hypotheses = Mixture(np.empty(0), np.empty((0, STATES)), np.empty((0, STATES, STATES)))

    def estimate(self, field_m: Floats) -> Mixture:
        """Vague levels cannot tell a weak tag from one outside, so there the field counts, but only here.

        A cost that was stored would add up, and hold a tag that is outside within the field.
        """
        hypotheses = self.hypotheses
        if self._is_vague:
            cells = in_seven(hypotheses._replace(covariance=VAGUE_CALIBRATION * hypotheses.covariance))
            is_outside = (cells.mean[:, PLACE] != cells.mean[:, PLACE].clip(*field_m)).any(axis=1)
            hypotheses = cells.dearer(OUTSIDE_NATS * is_outside)
        cost, mean, covariance = hypotheses.summary()
        return Mixture(cost, mean, covariance + (self.errors.widening - 1) * self.hypotheses.covariance[0])

    def predict(self) -> None:
        self.hypotheses = self.motion.predicted(self.hypotheses)

    def parents(self) -> Mixture:
        """The steady ones and the turn."""
        return Mixture.join(self.motion.steady(self.hypotheses), self.motion.turned(self.hypotheses))

    def coast(self) -> None:
        """The update of a period without a reading."""
        parents = self.parents()
        self._keep(parents.dearer(self.listeners.silence_nats(parents, heard=())))

    def update(self, evidence: Evidence) -> Outcome:
        self._is_vague = all(law.is_vague for law in set(evidence.law))
        evidence = evidence.take(order := evidence.best_first())
        fits = self._sow(evidence)
        cells = fitted = Mixture.join(*(each.hypotheses for each in fits))
        if fitted.size > 1:
            cells = fitted.dearer(self.listeners.silence_nats(fitted, set(evidence.node.tolist())))
        self._keep(cells)
        best = cells.cost.argmin()
        is_used = np.concatenate([each.is_used for each in fits])[best]
        self.errors.learn(evidence.node, np.concatenate([each.residual for each in fits])[best])
        unexplained_nats = np.where(is_used, evidence.false_alarm_nats, evidence.outlier_nats).sum()
        return Outcome(is_used[order.argsort()], float(unexplained_nats - fitted.cost[best]))

    def _sow(self, evidence: Evidence) -> list[Fit]:
        """The fitted cells of each kind of parent that is needed."""
        fits: list[Fit] = []

        def sow(parents: Mixture, most_cells: Floats | int = MAX_CELLS) -> float:
            """Returns the least cost so far."""
            fits.append(fit(cut(parents, evidence, most_cells), evidence, self.errors.noise_factor))
            return min(float(each.hypotheses.cost.min()) for each in fits)

        prior, parts = self.hypotheses, evidence.parts
        if not prior.size:
            sow(self._lost(evidence.take(slice(1))))
            return fits
        weight = np.exp(-prior.cost)
        least_nats = sow(self.motion.steady(prior), np.minimum(1 + CELLS_BY_WEIGHT * weight, MAX_CELLS))
        if not (weight[0] > CLEAR_WEIGHT and parts >= CLEAR_PARTS and least_nats < parts + CLEAR_NATS):
            least_nats = sow(self.motion.turned(prior))
        if self.may_be_lost and least_nats > parts + LOST_NATS:
            sow(self._lost(evidence.take(slice(1))))
        return fits

    def _keep(self, cells: Mixture) -> None:
        cost, mean, covariance = cells.reduced()
        self.hypotheses = Mixture(FADING * cost, mean, covariance).normalised()

    def _lost(self, anchor: Evidence) -> Mixture:
        """Anywhere about the anchor's node, with what has been learnt of the law."""
        mean, covariance = np.zeros((1, STATES)), np.eye(STATES)[None]
        reaches = VAGUE_LOST_REACHES if anchor.law[0].is_vague else LOST_REACHES
        mean[:, PLACE] = vectors(anchor.place)
        covariance[:, PLACE, PLACE] *= (reaches * anchor.reach_m) ** 2
        covariance[:, VELOCITY, VELOCITY] *= (LOST_SPEEDS * self.motion.max_speed_m_s) ** 2
        if self.hypotheses.size:
            known = self.hypotheses.summary()
            mean[:, LAW], covariance[:, LAW, LAW] = known.mean[:, LAW], known.covariance[:, LAW, LAW]
            return Mixture(np.array([LOST_NATS]), mean, covariance)
        born = Mixture(np.zeros(1), mean, covariance)
        if not anchor.law[0].sensor.locates:
            return born
        fast = covariance.copy()
        fast[:, VELOCITY, VELOCITY] *= FAST_FACTOR**2
        return Mixture.join(born, Mixture(np.array([FAST_NATS]), mean, fast))
