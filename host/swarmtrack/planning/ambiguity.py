"""Mirror places: pairs, far apart, that give the same readings and silences within their noise.

A level depends on distance alone, so a place's mirror lies on the ring about its sharpest level's node. The
reading that best fixes the place along that ring is met at one other point of it. From there Gauss-Newton
steps find the place that fits all the readings best, and the sensors' laws say whether it fits well enough.
"""

import math

import numpy as np

from swarmtrack_emulator.nearby import Floats, Indices

from .credit import Views

# Misfits are sums of squared deviations.
ALIKE_MISFIT = 4  # two deviations
HOPELESS_MISFIT = 400  # the first guess fits the sharpest readings, so no step makes up for this much
FITTING_STEPS = 3
APART_ERRORS = 5  # a mirror nearer than this many RMS errors is only the error's tail
SUREST_DETECTION = 0.95  # no silence is proof
DAMPING = 1e-6  # of the information's trace; keeps a step finite along a direction that nothing measures


def find_mirrors(views: Views, places_m: Floats, error_m: Floats, periods_averaged: Floats) -> Floats:
    """For each place its mirror, or NaN. Differences add up over the periods that a filter averages."""
    mirrors_m = _second_crossings(views, places_m)
    for _ in range(FITTING_STEPS):
        is_apart = np.hypot(*(mirrors_m - places_m).T) > APART_ERRORS * error_m
        views = [(group, seen.take(is_apart[seen.point])) for group, seen in views]
        misfit, step_m = _fit(views, mirrors_m)
        mirrors_m = np.where((is_apart & (misfit < HOPELESS_MISFIT))[:, None], mirrors_m + step_m, np.nan)
    found = np.flatnonzero(np.hypot(*(mirrors_m - places_m).T) > APART_ERRORS * error_m)
    misfit = _fit(views, mirrors_m)[0][found] + _silence_misfit(views, places_m[found], mirrors_m[found])
    alike = found[misfit * periods_averaged[found] < ALIKE_MISFIT]
    result_m = np.full_like(places_m, np.nan)
    result_m[alike] = mirrors_m[alike]
    return result_m


def _second_crossings(views: Views, places_m: Floats) -> Floats:
    """NaN where no level is read, since rays cross only once."""
    parts = [
        (seen.point, group.xy_m[seen.node], gradient, np.full(len(gradient), part == "level"))
        for group, seen in views
        for part, gradient in group.gradients(seen).items()
    ]
    point, node_m, gradient, is_level = map(np.concatenate, zip(*parts, strict=True))
    crossings_m = np.full_like(places_m, np.nan)
    ringed, ring = _greatest(point, is_level * (gradient**2).sum(axis=1), len(places_m))
    centre_m = np.zeros_like(places_m)
    centre_m[ringed] = node_m[ring]
    radius_m = places_m - centre_m
    along_ring = gradient[:, 0] * radius_m[point, 1] - gradient[:, 1] * radius_m[point, 0]
    crossed, other = _greatest(point, np.isin(point, ringed) * along_ring**2, len(places_m))
    # Two rings are symmetric about the line through their centres; a ring and a ray, about the ray's normal.
    axis = np.where(is_level[other, None], node_m[other] - centre_m[crossed], gradient[other])
    angle = np.arctan2(axis[:, 1], axis[:, 0])
    unit = np.column_stack([np.cos(angle), np.sin(angle)])
    foot_m = unit * (radius_m[crossed] * unit).sum(axis=1, keepdims=True)
    crossings_m[crossed] = centre_m[crossed] + 2 * foot_m - radius_m[crossed]
    return crossings_m


def _greatest(point: Indices, worth: Floats, count: int) -> tuple[Indices, Indices]:
    """The places that have an entry of any worth, and the best entry of each."""
    most = np.zeros(count)
    np.maximum.at(most, point, worth)
    best = np.flatnonzero((worth == most[point]) & (worth > 0))
    places, first = np.unique(point[best], return_index=True)
    return places, best[first]


def _fit(views: Views, mirrors_m: Floats) -> tuple[Floats, Floats]:
    """How badly each mirror fits the noiseless readings of its place, and the step to a better one."""
    count = len(mirrors_m)
    misfit, pull, information = np.zeros(count), np.zeros((count, 2)), np.zeros((count, 2, 2))
    for group, seen in views:
        mirrored = group.pairs(mirrors_m, seen.point, seen.node)
        gradients = group.gradients(mirrored)
        for part, residual in group.differences(seen, mirrored).items():
            np.add.at(misfit, seen.point, group.model.detection * residual**2)
            np.add.at(pull, seen.point, group.model.detection * residual[:, None] * gradients[part])
        np.add.at(information, seen.point, group.information(mirrored))
    damping = DAMPING * information.trace(axis1=1, axis2=2) + np.finfo(float).tiny
    return misfit, np.linalg.solve(information + damping[:, None, None] * np.eye(2), pull[..., None])[..., 0]


def _silence_misfit(views: Views, places_m: Floats, mirrors_m: Floats) -> Floats:
    """Of the nodes that sense only one of a pair: twice the log odds that each one's silence gives."""
    misfit = np.zeros(len(places_m))
    for group, _ in views:
        nodes = len(group.xy_m)
        here, there = (seen.point * nodes + seen.node for seen in map(group.sight, (places_m, mirrors_m)))
        one_sided = np.bincount(np.setxor1d(here, there, assume_unique=True) // nodes, minlength=len(misfit))
        misfit -= 2 * math.log(1 - min(group.model.detection, SUREST_DETECTION)) * one_sided
    return misfit
