"""A grid filter for one tag, from signal strength.

Most of a level's error lasts: a body or a cupboard shades a node for as long as the tag stays put. A filter
that took it as new in every period would grow sure of the wrong place, and be slow to leave it. So each cell,
for a still tag and for a walking one, has a Kalman estimate of every node's lasting error and of the tag's
power. Levels that stay as they were then say nothing more, and a small change in them shows a walk.

Estimates that step into one cell are merged, and a mode's cells share a covariance, as in the interacting
multiple model filter (Blom and Bar-Shalom 1988). Levels are in decibels.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..central.mixture import Floats, Indices
from .atlas import Sheet, Singles

STILL, WALKING = range(2)
POWER, WEIGHT = -2, -1  # the rows after those of the nodes' errors

WALKING_S = 7.0  # how long a walk lasts, on average
# Most halts are brief, but whoever has sat long is likely to sit on: for about twice as long again.
LEAST_SITTING_S, SITTING_PER_RESTED, MOST_SITTING_S = 12.0, 2.0, 400.0
# In this part of a rest, a passage loses its odds. No more after it, or keys would leave the hall overnight.
LINGERING_S = (30.0, 300.0)
LOST_S = 10_000.0  # how often a tag turns up where no walk leads, as through a door that the plan lacks
# A lasting error has two parts: the fading that passers-by and fidgeting cause, and the shadow of a place.
SHARES = np.array([0.45, 0.55])  # of its variance
CHANGE_S = np.array([16.0, 3000.0])  # over which each changes
CHANGE_M = np.array([30.0, 0.9])  # and over what walk
PARTS = len(SHARES)
POWER_SIGMA_DB = 10.0  # tags differ, and so do the pockets that they are in
POWER_DRIFT_DB = np.array([0.1, 0.5])  # in a second, by mode
TAIL_DEGREES = 30.0  # of Student's t, for the innovations
MOST_PULL_SIGMAS = 3.5  # Huber's bound on what one of them does to the estimates
SILENCE_SHARE = 0.3  # of what silent nodes say, the share that is new at each step of a walk
MOST_SWITCH = 0.9  # of a mode's weight, however long the step, so that neither is ever emptied
LEAST_WEIGHT = 1e-20  # keeps single precision from underflow


class _Step(NamedTuple):
    switches: Floats  # to each mode from each
    kept: Floats  # by mode, of each error
    noise: Floats  # by mode, the covariance added
    lost: float


@lru_cache(256)
def _step(nodes: int, duration_s: float, sitting_s: float, stride_m: float, lasting_db: float) -> _Step:
    rise, halt = np.minimum(-np.expm1(-duration_s / np.array([sitting_s, WALKING_S])), MOST_SWITCH)
    kept = np.ones((2, PARTS * nodes + 1))
    kept[:, :-1] = np.exp(-duration_s / CHANGE_S - [[0], [stride_m]] / CHANGE_M).repeat(nodes, axis=1)
    noise = (1 - kept**2) * _variances(nodes, lasting_db)
    noise[:, -1] = POWER_DRIFT_DB**2 * duration_s
    switches = np.array([[1 - rise, halt], [rise, 1 - halt]])
    return _Step(switches, kept, noise[:, None] * np.eye(kept.shape[1]), -math.expm1(-duration_s / LOST_S))


class GridFilter:
    def __init__(self, sheet: Sheet, stride_m: float, lasting_db: float) -> None:
        """`lasting_db` is the deviation of a lasting error."""
        self.sheet = sheet
        self._stride_m, self._lasting_db = stride_m, lasting_db
        # By mode, row and cell. The rows are the nodes' errors, POWER and WEIGHT.
        self._state = np.zeros((2, PARTS * len(sheet.nodes) + 2, len(sheet.cells)), np.float32)
        self._state[:, WEIGHT] = 1 / (2 * len(sheet.cells))
        self._covariance = np.array([np.diag(_variances(len(sheet.nodes), lasting_db))] * 2)

    @property
    def weights(self) -> Singles:
        """By mode and cell."""
        return self._state[:, WEIGHT]

    def expected_levels(self) -> Singles:
        """Of each of the sheet's nodes."""
        errors = np.einsum("mrc,mc->r", self._state[:, :WEIGHT], self.weights)
        return np.asarray(
            self.sheet.levels @ self.weights.sum(axis=0) + _sums(len(self.sheet.nodes)) @ errors
        )

    def predict(self, duration_s: float, rested_s: float) -> None:
        """A time passes, in which a walker takes one step. The tag has been still for `rested_s`."""
        sheet, state, nodes = self.sheet, self._state, len(self.sheet.nodes)
        doublings = int(math.log2(1 + SITTING_PER_RESTED * rested_s / LEAST_SITTING_S))  # few, for the cache
        sitting_s = min(LEAST_SITTING_S * 2**doublings, MOST_SITTING_S)
        step = _step(nodes, duration_s, sitting_s, self._stride_m, self._lasting_db)
        flows = step.switches * self.weights.sum(axis=1)
        mixed = (flows / flows.sum(axis=1, keepdims=True)) @ self._covariance.reshape(2, -1)
        kept = step.kept[:, :, None]
        self._covariance = mixed.reshape(self._covariance.shape) * kept * kept.mT + step.noise

        # Times their weights, the estimates move as the weights do.
        state[:, :WEIGHT] *= state[:, WEIGHT, None]
        still, walking = state
        halt, rise = step.switches.diagonal(1).item(), step.switches.diagonal(-1).item()
        halting = halt * walking - rise * still
        still += halting
        walking -= halting
        if LINGERING_S[0] < rested_s < LINGERING_S[1]:
            still *= sheet.seats ** min(duration_s / (LINGERING_S[1] - LINGERING_S[0]), 1)
        shadows = walking[(PARTS - 1) * nodes : POWER]
        if sheet.carried:
            shadows += sheet.carried * sheet.levels * walking[WEIGHT]
        walking[:] = (sheet.steps @ walking.T).T
        if sheet.carried:
            shadows -= sheet.carried * sheet.levels * walking[WEIGHT]
        lost = step.lost / len(sheet.cells)
        walking[POWER] += lost * state[:, POWER].sum()
        walking[WEIGHT] += lost
        state[:, :WEIGHT] *= kept.astype(np.float32) / state[:, WEIGHT, None]

    def update(self, rows: list[int], levels: Floats, variances: Floats, silence: Singles | None) -> None:
        """Some of the sheet's nodes have heard these levels, with fresh errors of these variances."""
        errors, weights = self._state[:, :WEIGHT], self.weights
        sums = _sums(len(self.sheet.nodes))[rows]
        shared = sums @ self._covariance
        spreads, axes = np.linalg.eigh(shared @ sums.T + np.diag(variances))
        # Whitened symmetrically, each innovation stays mostly its own node's, and so does an outlier.
        whitening = axes / np.sqrt(spreads)[:, None] @ axes.mT
        residuals = levels.astype(np.float32)[:, None] - self.sheet.levels[rows]
        innovations = whitening.astype(np.float32) @ (residuals - sums.astype(np.float32) @ errors)

        gain = (whitening @ shared).mT
        errors += gain.astype(np.float32) @ innovations.clip(-MOST_PULL_SIGMAS, MOST_PULL_SIGMAS)
        self._covariance -= gain @ gain.mT

        nats = np.log(TAIL_DEGREES + innovations**2).sum(axis=1) * ((TAIL_DEGREES + 1) / 2)
        nats += np.log(spreads).sum(axis=1, keepdims=True) / 2 - np.log(weights)
        np.exp(np.maximum(nats.min() - nats, math.log(LEAST_WEIGHT)), out=weights)
        if silence is not None:
            walking = weights[WALKING] * silence**SILENCE_SHARE
            weights[WALKING] = walking * (weights[WALKING].sum() / walking.sum())
        weights /= weights.sum()

    def move_to(self, sheet: Sheet) -> None:
        """Keep what is known of the cells and nodes that the two sheets share."""
        old, new = self, GridFilter(sheet, self._stride_m, self._lasting_db)
        _, old_cells, new_cells = np.intersect1d(old.sheet.cells, sheet.cells, return_indices=True)
        _, old_nodes, new_nodes = np.intersect1d(old.sheet.nodes, sheet.nodes, return_indices=True)
        old_rows = _rows(old_nodes, len(old.sheet.nodes))
        new_rows = _rows(new_nodes, len(sheet.nodes))
        new._state[:, POWER] = (old._state[:, POWER] * old.weights).sum()
        new._state[:, WEIGHT] /= LOST_S
        new._state[:, new_rows[:, None], new_cells] = old._state[:, old_rows[:, None], old_cells]
        new._state[:, WEIGHT] /= new.weights.sum()
        old_rows, new_rows = old_rows[:WEIGHT], new_rows[:WEIGHT]
        new._covariance[:, new_rows[:, None], new_rows] = old._covariance[:, old_rows[:, None], old_rows]
        self.sheet, self._state, self._covariance = sheet, new._state, new._covariance


@lru_cache
def _sums(nodes: int) -> Floats:
    """The matrix that adds the power and the parts of each node's error."""
    return np.column_stack([*[np.eye(nodes)] * PARTS, np.ones(nodes)])


def _variances(nodes: int, lasting_db: float) -> Floats:
    """Of the errors and the power, before anything is heard."""
    return np.append(SHARES.repeat(nodes) * lasting_db**2, POWER_SIGMA_DB**2)


def _rows(some: Indices, nodes: int) -> Indices:
    """Those of some of a sheet's nodes, then POWER and WEIGHT."""
    return np.append(nodes * np.arange(PARTS)[:, None] + some, PARTS * nodes + np.arange(2))
