"""ctci's estimate in integers and in floats, from the same readings and with no network between.

In each period the two nodes with the shortest ranges form the sub-cluster. The twin shares no code with the
firmware: it has numpy's generator, true angles and exact weights.
"""

import math
from types import SimpleNamespace

import numpy as np

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout
from swarmtrack.wire.units import Units, angle
from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.models.range import Model
from swarmtrack_firmware.schemes.ctci.course import Course
from swarmtrack_firmware.schemes.ctci.ctci import Ctci
from swarmtrack_firmware.settings import Settings

FIRST_PERIOD = 100
SETTLE_S = 5


class IntegerTeam:
    def __init__(self, settings, units, seed):
        self.settings, self.units, self.seed = settings, units, seed
        self.course = Course(Settings(settings[0]))
        self.members = {}

    def step(self, period, readings):
        self.course.expire(period)
        answers = []
        for node, range_m, bearing_deg in readings:
            member = self.members.get(node) or self._enlist(node)
            member.area.clear()
            distance = member.node.sensor.distance(self.units.length(range_m))
            answers.append(member.estimate((period, 0, distance, angle(bearing_deg), 0)))
        moments, _ = member.fuse(answers)
        self.course.absorb(period, moments)
        return self.units.point_m(moments[0], moments[2])

    def _enlist(self, node):
        settings = Settings(self.settings[node])
        random = Random(1_000_003 * self.seed + 7919 * node)
        sensor = Model(settings.sensors[0])
        member = Ctci(SimpleNamespace(settings=settings, sensor=sensor, sensors=[sensor], random=random))
        member.course = self.course
        self.members[node] = member
        return member


class FloatTeam:
    def __init__(self, site, layout, settings, units, seed):
        self.site, self.places_m, self.random = site, layout.xy_m, np.random.default_rng(seed)
        tuning, field = settings[0]["tuning"], settings[0]["field"]
        self.drift_m, self.gain = tuning["drift"] * units.unit_m, tuning["speed_gain"] / 256
        self.coast = tuning["coast_periods"]
        self.field_m = np.array([units.point_m(*field[:2]), units.point_m(*field[2:])])
        self.top_m = site.motion.max_speed_m_s * site.period_s
        self.clouds, self.period, self.fixes = {}, 0, 0

    def step(self, period, readings):
        gap = period - self.period
        self.fixes *= gap <= self.coast
        expected = noise_m = None
        if self.fixes:
            expected = np.clip(self.mean + gap * self.velocity, *self.field_m)
            noise_m = gap * math.hypot(self.drift_m, 4 * self.top_m / (self.fixes * (self.fixes + 7)))
        self.clouds = {reading[0]: self._filter(expected, noise_m, *reading) for reading in readings}
        pooled = np.concatenate(list(self.clouds.values()))
        self.mean, self.sigma = pooled.mean(axis=0), pooled.std(axis=0)
        if self.fixes:
            change = max(self.gain, 2 / (self.fixes + 1)) * (self.mean - expected) / gap
            self.velocity = np.clip(self.velocity + change, -self.top_m, self.top_m)
        else:
            self.velocity = np.zeros(2)
        self.period, self.fixes = period, min(self.fixes + 1, 15)
        return self.mean

    def _filter(self, expected, noise_m, node, range_m, bearing_deg):
        sensor, place_m = self.site.sensor, self.places_m[node]
        shape = (self.site.tracking.samples, 2)
        reading = np.array([max(range_m, 0), math.radians(bearing_deg)])
        sigmas = np.array([sensor.range_sigma_m, math.radians(sensor.bearing_sigma_deg)])
        if expected is not None:
            if node in self.clouds:
                cloud = self.clouds[node] - self.clouds[node].mean(axis=0)
                cloud += self.random.normal(expected, noise_m, shape)
            else:
                cloud = self.random.normal(expected, np.hypot(self.sigma, noise_m), shape)
            offset = (cloud - place_m) @ [1, 1j]
            misses = np.column_stack([abs(offset) - reading[0], np.angle(offset * np.exp(-1j * reading[1]))])
            costs = ((misses / sigmas) ** 2).sum(axis=1) / 2 + self._outside(cloud, place_m)
            if costs.min() < 6:
                return self._resample(cloud, costs)
        ranges_m, bearings = self.random.normal(reading, sigmas, shape).T
        cloud = place_m + ranges_m.clip(0)[:, None] * np.column_stack([np.cos(bearings), np.sin(bearings)])
        return self._resample(cloud, self._outside(cloud, place_m))

    def _outside(self, cloud, place_m):
        beyond = abs(cloud - place_m) > self.site.sensor.reach_m
        return 4.0 * (beyond | (cloud < self.field_m[0]) | (cloud > self.field_m[1])).any(axis=1)

    def _resample(self, cloud, costs):
        passed = np.cumsum(np.exp(costs.min() - costs))
        marks = (np.arange(len(cloud)) + self.random.random()) * passed[-1] / len(cloud)
        return cloud[np.searchsorted(passed, marks)]


def rmse_m(site, seeds, repeats=1):
    """Pooled over the seeds' worlds, each run `repeats` times with other draws: firmware's, twin's."""
    misses_m = []
    for seed in seeds:
        layout = load_layout(site, seed)
        settings, units = node_settings(site, layout), Units.of(site, layout)
        rounds = list(_rounds(site, make_world(site, layout, seed)))
        for draws in range(seed * repeats, (seed + 1) * repeats):
            teams = IntegerTeam(settings, units, draws), FloatTeam(site, layout, settings, units, draws)
            for period, pair, truth_m in rounds:
                fixes_m = [team.step(FIRST_PERIOD + period, pair) for team in teams]
                if period * site.period_s >= SETTLE_S:
                    misses_m.append(np.array(fixes_m) - truth_m)
    return tuple(np.sqrt(np.square(misses_m).sum(axis=2).mean(axis=0)).tolist())


def _rounds(site, world):
    readings, truth = world.readings, world.truth
    for time_s in np.unique(readings.time_s):
        own = (readings.time_s == time_s).nonzero()[0]
        own = own[np.argsort(readings.value[own])[:2]]
        pair = [(int(readings.node[i]), readings.value[i], readings.bearing_deg[i]) for i in own]
        yield (
            round(time_s / site.period_s),
            pair,
            [np.interp(time_s, truth.time_s, axis) for axis in truth.xy_m.T],
        )
