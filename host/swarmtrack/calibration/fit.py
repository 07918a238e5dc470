"""Fits the sensors, and the path where it is not known, to a walk: robust, sparse least squares.

A level is `offset + gain * shape(distance) + bias`, with an offset and a gain for each kind of sensor and a
bias for each node. A bearing is the true one plus the node's `turn`. Biases and turns are drawn towards 0 by
priors whose widths are estimated along with the noise (variance components), so a node that differs from the
rest is corrected in full and one that does not is left alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..site import Layout, Site
from .walk import Flags, Floats, Indices, Walk, wrap

ROUNDS = 30
SETTLING_ROUNDS = 6  # in which a guessed path finds its place, before the priors may narrow
PROBES = 24  # random right-hand sides, from which leverages and standard errors are estimated
CONVERGED = 0.05  # of what `improve` gives
CAUCHY_SIGMAS = 3  # at which a residual has half its weight
OUTLIER_SIGMAS = 4.0
SIGMAS_A_MEDIAN = 1.4826  # of a Gaussian's absolute values
STARTING_NOISE_DEG = 10  # beyond the stated
STATED_HEADING_SIGMA_DEG = 15  # without truth, only the stated headings keep the path from turning
LEAST_KNOT_S = 0.2  # between the points of a fitted path
NEAREST_M = 0.05  # on the ground, so that a bearing's slope stays finite
FEW_NODES = 30
LEAST_SIGMA = 1e-4


@dataclass
class Fit:
    """Arrays by node or by entry of `Site.sensor_table`. Angles are radians."""

    turn: Floats
    bias: Floats
    offset: Floats
    gain: Floats
    level_sigma: Floats
    bearing_sigma: Floats
    turn_error: Floats
    bias_error: Floats
    falling: Floats  # from 1, where each node's level always falls with distance, to -1
    outlier_share: float = 0.0


class _Rows(NamedTuple):
    """Equations `residual = sum(slopes * step[columns])`, divided by their deviations."""

    residual: Floats
    columns: Indices
    slopes: Floats

    @classmethod
    def of(cls, residual: Floats, sigma: Floats | float, *terms: tuple[Indices, Floats | float]) -> "_Rows":
        columns = np.column_stack([column for column, _ in terms])
        slopes = np.column_stack([np.broadcast_to(slope / sigma, residual.shape) for _, slope in terms])
        return cls(residual / sigma, columns, slopes)

    def take(self, chosen: Flags) -> "_Rows":
        return _Rows(self.residual[chosen], self.columns[chosen], self.slopes[chosen])

    def softened(self) -> "_Rows":
        """Weighted as under a Cauchy loss, so that an outlier hardly pulls."""
        weight = 1 / np.hypot(1, self.residual / CAUCHY_SIGMAS)
        return _Rows(self.residual * weight, self.columns, self.slopes * weight[:, None])


def fit_walk(site: Site, layout: Layout, walk: Walk, place_m: Floats, is_truth: bool) -> Fit:
    """`place_m` has the target's place at each reading: the truth, or a guess to start from."""
    problem = _Problem(site, layout, walk, place_m, is_truth)
    for round_ in range(ROUNDS):
        if problem.improve(settled=round_ >= SETTLING_ROUNDS) < CONVERGED and round_ > SETTLING_ROUNDS + 2:
            break
    problem.fit.falling = problem.falling()
    return problem.fit


class _Problem:
    def __init__(self, site: Site, layout: Layout, walk: Walk, place_m: Floats, is_truth: bool) -> None:
        self.site, self.layout, self.walk, self.place_m = site, layout, walk, place_m
        self.table = layout.sensor[walk.node]
        self.has_level, self.has_bearing = np.isfinite(walk.value), np.isfinite(walk.bearing)
        self.level_nodes = np.unique(walk.node[self.has_level])
        self.bearing_nodes = np.unique(walk.node[self.has_bearing])
        self.path = None if is_truth else _Path(site, walk, place_m)

        nodes, tables = len(layout.ids), len(self.site.sensor_table)
        sizes = [0 if self.path is None else self.path.knots_m.size, nodes, nodes, tables, tables]
        self.unknowns = np.zeros(sum(sizes))
        path, turn, bias, offset, gain = np.split(self.unknowns, np.cumsum(sizes)[:-1])
        self.at_turn, self.at_bias, self.at_offset, self.at_gain = np.cumsum(sizes)[:-1]
        if self.path:
            path[:] = self.path.knots_m.ravel()
            self.path.knots_m = path.reshape(-1, 2)
        stated = [(sensor.offset, sensor.gain, sensor.level_sigma or 1) for sensor in site.sensor_table]
        offset[:], gain[:], level_sigma = np.array(stated, float).T
        self.fits_gain = np.array([sensor.gain_key is not None for sensor in site.sensor_table])
        self.reach_m = np.array([sensor.reach_m for sensor in site.sensor_table])
        bearing_sigma = np.radians([sensor.bearing_noise_deg or 1 for sensor in site.sensor_table])
        self.fit = Fit(turn, bias, offset, gain, level_sigma, bearing_sigma, 0 * turn, 0 * bias, 0 * gain)

        if is_truth:
            dx, dy = (place_m - layout.xy_m[walk.node]).T
            turned = np.exp(1j * (walk.bearing - np.arctan2(dy, dx)))[self.has_bearing]
            sums = np.zeros(nodes, complex)
            np.add.at(sums, walk.node[self.has_bearing], turned)
            turn[:] = np.angle(sums)
        # Everything starts wide, so that nothing counts as an outlier before it has had its say.
        for index in np.unique(self.table[self.has_level]):
            level_sigma[index] += walk.value[self.table == index].std() / 4
        bearing_sigma += np.radians(STARTING_NOISE_DEG)
        self.bias_width = level_sigma.copy()
        self.turn_width = np.full(tables, np.pi if is_truth else np.radians(STATED_HEADING_SIGMA_DEG))
        self.probes: Floats | None = None

    def improve(self, settled: bool) -> float:
        """One step of Gauss-Newton and of the variances. Gives a relative measure of the change."""
        fit, sensor = self.fit, self.layout.sensor
        levels, bearings = self._readings()
        biased, turned = self.level_nodes, self.bearing_nodes
        biases = _Rows.of(-fit.bias[biased], self.bias_width[sensor[biased]], (self.at_bias + biased, 1))
        turns = _Rows.of(-fit.turn[turned], self.turn_width[sensor[turned]], (self.at_turn + turned, 1))
        motion = [self.path.motion().softened()] if self.path else []
        blocks = [levels.softened(), bearings.softened(), biases, turns, *motion]
        step, errors, slack = self._solve(blocks)
        if self.path:
            limit_m = self.reach_m.max() / 8
            step[: self.at_turn] = step[: self.at_turn].clip(-limit_m, limit_m)
        self.unknowns += step
        fit.turn_error = errors[self.at_turn : self.at_bias]
        fit.bias_error = errors[self.at_bias : self.at_offset]

        before = np.concatenate([fit.level_sigma, fit.bearing_sigma, self.bias_width, self.turn_width])
        levels, bearings = self._readings()
        outliers = _rescale(fit.level_sigma, self.table[self.has_level], levels.residual, slack[0])
        outliers += _rescale(fit.bearing_sigma, self.table[self.has_bearing], bearings.residual, slack[1])
        fit.outlier_share = outliers / (len(levels.residual) + len(bearings.residual))
        if settled:
            _narrow(self.bias_width, sensor[biased], fit.bias[biased], slack[2], fit.level_sigma)
            _narrow(self.turn_width, sensor[turned], fit.turn[turned], slack[3], fit.bearing_sigma)
        after = np.concatenate([fit.level_sigma, fit.bearing_sigma, self.bias_width, self.turn_width])
        moved = np.abs(step / (errors + 1e-12))[self.at_turn :].max() / 4
        return float(max(moved, np.abs(np.log(after / before)).max()))

    def falling(self) -> Floats:
        """For each table, the rank correlation of level with nearness within its nodes."""
        walk = self.walk
        place_m = self.path.places_m() if self.path else self.place_m
        counts = np.bincount(walk.node)
        middle = (np.cumsum(counts) - (counts + 1) / 2)[walk.node]
        level, distance = (
            np.lexsort((values, walk.node)).argsort() - middle
            for values in (walk.value, np.hypot(*(place_m - self.layout.xy_m[walk.node]).T))
        )
        tables = len(self.site.sensor_table)
        return -np.bincount(self.table, level * distance, tables) / (
            np.bincount(self.table, level**2, tables) + 1
        )

    def _readings(self) -> tuple[_Rows, _Rows]:
        """The equations of the levels and of the bearings."""
        fit, walk, table = self.fit, self.walk, self.table
        place_m = self.path.places_m() if self.path else self.place_m
        offset_m = place_m - self.layout.xy_m[walk.node]
        ground_m = np.maximum(np.hypot(*offset_m.T), NEAREST_M)
        distance_m = np.hypot(ground_m, self.layout.z_m[walk.node] - self.site.motion.height_m)

        shape, slope, doubt = np.empty((3, len(walk)))
        for index in np.unique(table):
            sensor, own = self.site.sensor_table[index], table == index
            beyond_m = sensor.beyond_near_field_m(distance_m[own])
            shape[own], slope[own] = sensor.shape(beyond_m), sensor.shape_slope(beyond_m)
            doubt[own] = sensor.fitting_doubt(walk.value[own], shape[own])
        levels = _Rows.of(
            walk.value - fit.offset[table] - fit.gain[table] * shape - fit.bias[walk.node],
            fit.level_sigma[table] * doubt,
            (self.at_offset + table, 1),
            (self.at_gain + table, shape * self.fits_gain[table]),
            (self.at_bias + walk.node, 1),
            *(self.path.terms(offset_m.T * fit.gain[table] * slope / distance_m) if self.path else ()),
        )
        dx, dy = offset_m.T
        bearings = _Rows.of(
            wrap(walk.bearing - np.arctan2(dy, dx) - fit.turn[walk.node]),
            fit.bearing_sigma[table],
            (self.at_turn + walk.node, 1),
            *(self.path.terms(np.array([-dy, dx]) / ground_m**2) if self.path else ()),
        )
        return levels.take(self.has_level), bearings.take(self.has_bearing)

    def _solve(self, blocks: list[_Rows]) -> tuple[Floats, Floats, list[Floats]]:
        """The step, each unknown's standard error, and for each block its rows' 1 - leverage."""
        residual = np.concatenate([block.residual for block in blocks])
        widths = np.concatenate([np.full(len(block.residual), block.columns.shape[1]) for block in blocks])
        jacobian = sparse.csr_array(
            (
                np.concatenate([block.slopes.ravel() for block in blocks]),
                np.concatenate([block.columns.ravel() for block in blocks]),
                np.concatenate([[0], widths.cumsum()]),
            ),
            shape=(len(residual), len(self.unknowns)),
        )
        normal = jacobian.T @ jacobian
        diagonal = normal.diagonal()
        damping = np.where(diagonal > 0, 1e-10 * diagonal, 1)
        damping[: self.at_turn] += self.reach_m.max() ** -2
        # The path is banded and comes first. Among many nodes each sees little of it, and reordering pays.
        order = (
            "NATURAL" if max(len(self.level_nodes), len(self.bearing_nodes)) <= FEW_NODES else "MMD_AT_PLUS_A"
        )
        damped = (normal + sparse.diags_array(damping)).tocsc()
        factors = splu(damped, order, diag_pivot_thresh=0, options={"SymmetricMode": True})
        if self.probes is None:
            self.probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(residual), PROBES))
        responses = factors.solve(jacobian.T @ self.probes)
        slack = ((self.probes - jacobian @ responses) ** 2).mean(axis=1)
        return (
            factors.solve(jacobian.T @ residual),
            np.sqrt((responses**2).mean(axis=1)),
            np.split(slack, np.cumsum([len(block.residual) for block in blocks])[:-1]),
        )


class _Path:
    """Each tag's path as straight pieces between knots, one each period around the readings."""

    def __init__(self, site: Site, walk: Walk, place_m: Floats) -> None:
        spacing_s = max(site.period_s, LEAST_KNOT_S)
        steps = walk.time_s / spacing_s
        before = np.floor(steps + 1e-6).astype(np.int64)
        stride = before.max() + 2
        keys, knot = np.unique(walk.tag * stride + [before, before + 1], return_inverse=True)
        self.ends = knot.reshape(2, -1)
        self.shares = np.array([1 - (steps - before), steps - before])
        weight = self.shares.ravel() + 1e-5
        sums_m = [np.bincount(knot.ravel(), weight * np.tile(axis, 2)) for axis in place_m.T]
        self.knots_m = np.column_stack(sums_m) / np.bincount(knot.ravel(), weight)[:, None]

        tag, gap_s = keys // stride, np.diff(keys) * spacing_s
        self.middle = np.flatnonzero(tag[:-2] == tag[2:]) + 1
        self.gaps_s = np.repeat([gap_s[self.middle - 1], gap_s[self.middle]], 2, axis=1)
        self.noise_m2_s3 = site.motion.noise_m2_s3

    def places_m(self) -> Floats:
        return np.asarray((self.shares[..., None] * self.knots_m[self.ends]).sum(axis=0))

    def terms(self, gradient: Floats) -> list[tuple[Indices, Floats]]:
        """For equations whose slopes along x and y at each reading's place are the rows of `gradient`."""
        return [
            (2 * self.ends[end] + axis, self.shares[end] * gradient[axis])
            for end in range(2)
            for axis in range(2)
        ]

    def motion(self) -> _Rows:
        """The change of velocity at each knot is small, as under white acceleration."""
        column = (2 * self.middle[:, None] + (0, 1)).ravel()
        early, late = 1 / self.gaps_s
        terms = [(column - 2, early), (column, -early - late), (column + 2, late)]
        change = np.sum([slope * self.knots_m.ravel()[at] for at, slope in terms], axis=0)
        return _Rows.of(-change, np.sqrt(self.noise_m2_s3 * self.gaps_s.sum(axis=0) / 3), *terms)


def _rescale(sigma: Floats, table: Indices, residual: Floats, slack: Floats) -> int:
    """Set each table's noise from residuals that were divided by it. Gives the number of outliers."""
    outliers = 0
    for index in np.unique(table):
        own, own_slack = residual[table == index], slack[table == index] + 1e-9
        typical = SIGMAS_A_MEDIAN * np.median(np.abs(own) / np.sqrt(own_slack))
        sound = np.abs(own) <= OUTLIER_SIGMAS * typical
        scale = np.sqrt((own[sound] ** 2).sum() / own_slack[sound].sum())
        sigma[index] = max(sigma[index] * max(scale, 0.5), LEAST_SIGMA)
        outliers += int((~sound).sum())
    return outliers


def _narrow(width: Floats, table: Indices, values: Floats, slack: Floats, sigma: Floats) -> None:
    """Set each table's prior to the spread that its nodes show."""
    for index in np.unique(table):
        own = table == index
        width[index] = max(np.sqrt((values[own] ** 2).sum() / (slack[own].sum() + 1e-9)), sigma[index] / 20)
