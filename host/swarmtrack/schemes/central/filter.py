"""An iterated extended Kalman filter that discounts outliers and learns how hard the target manoeuvres."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...tracking.motion import step_matrices
from .evidence import Evidence, Floats

GATE = 16.0  # a reading this many variances off is not the target's
_FULL_WEIGHT = 9.0
_ITERATIONS = 8
_SETTLED = 0.02  # a step, in variances of the estimate
_TURN = 30  # times the motion's noise, tried where the readings disagree with the prediction
_LEARNING_RATE = 0.03


class Motion(NamedTuple):
    period_s: float
    noise_m2_s3: float
    max_speed_m_s: float
    floor_m: float  # no reading is finer than this, given rounding and the clocks


class _Fit(NamedTuple):
    state: Floats
    covariance: Floats
    accepted: NDArray[np.bool_]
    surprise: float  # how much further the state moved than expected, in variances


class Filter:
    """The state is (x, y, vx, vy) at a multiple of the period; each reading counts at its own time."""

    def __init__(self, motion: Motion, place: complex, spread_m2: Floats) -> None:
        self.motion = motion
        self.state: Floats = np.array([place.real, place.imag, 0, 0])
        self.covariance: Floats = np.eye(4) * motion.max_speed_m_s**2 / 4
        self.covariance[:2, :2] = spread_m2
        self.agility = 1.0
        self._transition, self._noise = step_matrices(motion.noise_m2_s3, motion.period_s)

    @property
    def place(self) -> complex:
        return complex(self.state[0], self.state[1])

    @property
    def variance_m2(self) -> float:
        return float(self.covariance[0, 0] + self.covariance[1, 1])

    def predict(self) -> None:
        self.state = self._transition @ self.state
        self.covariance = self._transition @ self.covariance @ self._transition.T + self.agility * self._noise

    def distances(self, evidence: Evidence) -> Floats:
        """Each reading's squared Mahalanobis distance from the prediction."""
        return self._distances(*self._linearise(evidence, self.state), self.covariance)

    def update(self, evidence: Evidence) -> NDArray[np.bool_]:
        """Take the readings in, and tell which of them fitted."""
        fit = self._fit(evidence, self.covariance)
        if np.count_nonzero(fit.accepted) < 0.7 * len(fit.accepted):
            turned = self._fit(evidence, self.covariance + _TURN * self._noise)
            if np.count_nonzero(turned.accepted) > np.count_nonzero(fit.accepted) + 1:
                fit = turned
        self.state, self.covariance = fit.state, fit.covariance
        self.agility = min(max(self.agility * math.exp(_LEARNING_RATE * min(fit.surprise, GATE)), 1), _TURN)
        return fit.accepted

    def _linearise(self, evidence: Evidence, state: Floats) -> tuple[Floats, Floats, Floats]:
        """The Jacobian, residual and variance of two rows for each reading."""
        lead_s = evidence.lead_s
        misfit = evidence.misfit(complex(state[0], state[1]) + complex(state[2], state[3]) * lead_s)
        jacobian = np.empty((len(lead_s), 2, 4))
        jacobian[..., 0] = misfit.direction.real
        jacobian[..., 1] = misfit.direction.imag
        jacobian[..., 2:] = jacobian[..., :2] * lead_s[:, None, None]
        wander_m2 = self.motion.floor_m**2 + self.motion.noise_m2_s3 / 3 * np.abs(lead_s) ** 3
        return (
            jacobian.reshape(-1, 4),
            misfit.offset_m.ravel(),
            (misfit.variance_m2 + wander_m2[:, None]).ravel(),
        )

    @staticmethod
    def _distances(jacobian: Floats, offset: Floats, variance: Floats, covariance: Floats) -> Floats:
        squares = offset**2 / (variance + (jacobian @ covariance * jacobian).sum(axis=1))
        return np.asarray(squares[::2] + squares[1::2])

    def _fit(self, evidence: Evidence, prior: Floats) -> _Fit:
        """Gauss-Newton on the posterior, reweighted at each step."""
        prior_information = np.linalg.inv(prior)
        state, covariance = self.state, prior
        for iteration in range(_ITERATIONS):
            jacobian, offset, variance = self._linearise(evidence, state)
            # A linearisation is trusted only as far as the last step was long, so doubt fades gradually.
            doubt = covariance + prior * 0.1**iteration if iteration else prior
            distances = self._distances(jacobian, offset, variance, doubt)
            trust = (_FULL_WEIGHT / np.maximum(distances, _FULL_WEIGHT)) ** 3
            # An outlier loses its pull however precise its sensor is.
            spread = variance + np.repeat(distances > GATE, 2) * np.minimum(offset**2, 1e12)
            weighted = jacobian.T * (np.repeat(trust, 2) / spread)
            information = prior_information + weighted @ jacobian
            covariance = np.linalg.inv(information)
            step = covariance @ (weighted @ offset + prior_information @ (self.state - state))
            state = state + step
            if iteration and step @ information @ step < _SETTLED:
                break
        shift = state - self.state
        surprise = shift @ prior_information @ shift - 4 + np.vdot(prior_information, covariance)
        return _Fit(state, (covariance + covariance.T) / 2, distances < GATE, float(surprise))
