"""Cuts hypotheses into cells, each small enough for one reading, the anchor, to be straight within it.

Intersections need no code: the next reading pulls each cell onto one, and twins merge.
"""

import math
from typing import NamedTuple

import numpy as np

from .evidence import Evidence
from .mixture import PLACE, STATES, Flags, Floats, Indices, Mixture, Places, vectors
from .sight import Sight

MAX_CELLS = 12  # of one parent: a whole ring in steps of 30 degrees
LEAST_CELLS = 3  # a parent that needs fewer is straight enough
SPAN_SIGMAS = 3.0  # of the parent, to each side, are covered by its cells
CELL_SIGMA_STEPS = 0.6  # Gaussians this wide add up to an even density
RING_STEP = 1.5  # times √(radius × noise): over half such a step a ring leaves its tangent by 0.3 deviations
LEAST_STEP_RAD = 0.15  # along a shorter arc the iterated update finds its own way
RAY_STEP_REACHES = 1 / 6  # a ray is straight, but the other readings are not along all of it
AROUND_NODE_SIGMAS = 2.0  # a parent so near a node may be on any side of it
POINT_SPREAD = 0.5  # of the distance read; a wider parent is a worse guess than a range with its bearing
VAGUE_SPREAD = 0.35  # of the distance to the nearest node that hears; a wider parent sees its law bend

# Seven cells with the mean and covariance of a standard normal pair: the centre, and a hexagon.
HEXAGON_VARIANCE = 0.3  # of each cell; less would leave gaps between them
HEXAGON = np.append(0, 2 * math.sqrt(1 - HEXAGON_VARIANCE) * np.exp(1j * math.tau * np.arange(6) / 6))
HEXAGON_NATS = -np.log([1 / 2, *[1 / 12] * 6])


class Cells(NamedTuple):
    prior: Mixture
    seed: Mixture  # where each is first linearised


def cut(parents: Mixture, evidence: Evidence, most_cells: Floats | int) -> Cells:
    """The anchor is the first reading. A parent that needs no cut is its own cell and seed."""
    if evidence.law[0].is_vague:
        return _vaguely(parents, evidence, most_cells)
    anchor = evidence.take(slice(1))
    if not anchor.has_level[0]:
        return _along_ray(parents, anchor, most_cells)
    if not anchor.has_bearing[0]:
        return _along_ring(parents, anchor, most_cells)
    return _at_point(parents, anchor)


def _at_point(parents: Mixture, anchor: Evidence) -> Cells:
    is_wide = parents.spread_m2 > (POINT_SPREAD * anchor.distance_m) ** 2
    if not is_wide.any():
        return Cells(parents, parents)
    noise_m2 = anchor.sigma_m**2
    return Cells(parents, _moved(parents, is_wide, anchor.place + anchor.distance_m * anchor.ray, noise_m2))


def _along_ring(parents: Mixture, anchor: Evidence, most_cells: Floats | int) -> Cells:
    radius_m = anchor.distance_m
    sight = Sight.of(parents, anchor.place, anchor.reach_m)
    outward, distance_m, along_m2, across_m2 = (column[:, 0] for column in sight)
    half_arc_m = SPAN_SIGMAS * np.sqrt(across_m2 * radius_m / distance_m)
    is_all_round = (half_arc_m > 2 * radius_m) | (distance_m < AROUND_NODE_SIGMAS * np.sqrt(along_m2))
    half_arc_m = np.where(is_all_round, math.pi * radius_m, half_arc_m)
    noise_m = anchor.sigma_m + np.sqrt(anchor.floor_m2)
    wanted_m = (RING_STEP * np.sqrt(radius_m * noise_m)).clip(LEAST_STEP_RAD * radius_m, radius_m)
    counts = _counts(2 * half_arc_m / wanted_m, most_cells)
    if counts.max() == 1:
        return Cells(parents, parents)
    parent, arc_m, step_m = _steps(-half_arc_m, half_arc_m, counts)
    outward = outward[parent] * np.exp(1j * arc_m / radius_m)
    seeds = anchor.place + radius_m * outward
    return _confined(parents.take(parent), counts[parent] > 1, seeds, np.asarray(1j * outward), step_m)


def _along_ray(parents: Mixture, anchor: Evidence, most_cells: Floats | int) -> Cells:
    middle_m = ((parents.place - anchor.place) / anchor.ray).real.clip(0, anchor.reach_m)
    half_m = SPAN_SIGMAS * np.sqrt(parents.variance_along_m2(np.tile(anchor.ray, (parents.size, 1)))[:, 0])
    from_m, to_m = np.maximum(middle_m - half_m, 0), np.minimum(middle_m + half_m, anchor.reach_m)
    counts = _counts((to_m - from_m) / (RAY_STEP_REACHES * anchor.reach_m), most_cells)
    if counts.max() == 1:
        return Cells(parents, parents)
    parent, ahead_m, step_m = _steps(from_m, to_m, counts)
    seeds = anchor.place + ahead_m * anchor.ray
    return _confined(parents.take(parent), counts[parent] > 1, seeds, anchor.ray.repeat(len(parent)), step_m)


def _vaguely(parents: Mixture, evidence: Evidence, most_cells: Floats | int) -> Cells:
    """A vague ring says too little to cut along: cells on it would stick to the loudest node."""
    nearest_m = np.abs(parents.place[:, None] - evidence.place).min(axis=1)
    is_cut = (parents.spread_m2 > (VAGUE_SPREAD * nearest_m) ** 2) & (most_cells >= len(HEXAGON))
    if not is_cut.any():
        return Cells(parents, parents)
    cells = Mixture.join(parents.take(~is_cut), in_seven(parents.take(is_cut)))
    return Cells(cells, cells)


def in_seven(parents: Mixture) -> Mixture:
    """Seven cells for each parent, which together have its weight, mean and covariance."""
    factor = np.linalg.cholesky(parents.covariance)[..., PLACE]  # from the standard pair to the state
    covariance = parents.covariance - (1 - HEXAGON_VARIANCE) * factor @ factor.mT
    return Mixture(
        (parents.cost[:, None] + HEXAGON_NATS).ravel(),
        (parents.mean[:, None] + vectors(HEXAGON) @ factor.mT).reshape(-1, STATES),
        covariance.repeat(len(HEXAGON), axis=0),
    )


def _counts(wanted: Floats, most_cells: Floats | int) -> Indices:
    counts = np.minimum(wanted, most_cells).astype(np.intp)
    return np.where(counts < LEAST_CELLS, 1, counts)


def _steps(from_m: Floats, to_m: Floats, counts: Indices) -> tuple[Indices, Floats, Floats]:
    """Each parent's span in equal steps: for every cell its parent, its middle and its length."""
    parent, number = np.nonzero(np.arange(counts.max()) < counts[:, None])
    step_m = ((to_m - from_m) / counts)[parent]
    return parent, from_m[parent] + (number + 0.5) * step_m, step_m


def _confined(copies: Mixture, is_cut: Flags, seeds: Places, tangent: Places, step_m: Floats) -> Cells:
    """Each copy of a parent, given that the target is within its step: a Kalman update along the tangent."""
    cell_m2 = (CELL_SIGMA_STEPS * step_m) ** 2
    residual_m = ((seeds - copies.place) / tangent).real
    variance_m2 = copies.variance_along_m2(tangent[:, None])[:, 0] + cell_m2
    shared = np.vecdot(copies.covariance[..., PLACE], vectors(tangent)[:, None])
    gain = shared * (is_cut / variance_m2)[:, None]
    nats = residual_m**2 / variance_m2 / 2 + np.log(np.sqrt(math.tau * variance_m2) / step_m)
    cells = Mixture(
        copies.cost + is_cut * nats,
        copies.mean + gain * residual_m[:, None],
        copies.covariance - gain[:, :, None] * shared[:, None],
    )
    return Cells(cells, _moved(cells, is_cut, seeds, np.minimum(cell_m2, cells.spread_m2)))


def _moved(cells: Mixture, which: Flags, place: Places, variance_m2: Floats) -> Mixture:
    """Some of the cells at other places, with round spreads."""
    mean, covariance = cells.mean.copy(), cells.covariance.copy()
    mean[:, PLACE] = np.where(which[:, None], vectors(place), mean[:, PLACE])
    round_m2 = variance_m2[:, None, None] * np.eye(2)
    covariance[:, PLACE, PLACE] = np.where(which[:, None, None], round_m2, covariance[:, PLACE, PLACE])
    return Mixture(cells.cost, mean, covariance)
