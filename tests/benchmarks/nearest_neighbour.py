"""Stone Soup's global nearest-neighbour tracker, given every range-bearing reading of a world."""

from datetime import UTC, datetime, timedelta
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import SimpleMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.nonlinear import CartesianToBearingRange
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, ConstantVelocity
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.angle import Bearing
from stonesoup.types.array import StateVector
from stonesoup.types.detection import Detection
from stonesoup.types.prediction import GaussianStatePrediction
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import ExtendedKalmanUpdater

_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


class Tuning(NamedTuple):
    gate: float = 4  # Mahalanobis distance
    noise_scale: float = 1.5  # of the site's motion noise
    quorum: int = 2  # readings that make a period a hit
    hits: int = 3  # in a row confirm a track
    patience: int = 1  # periods with no hit before a track ends
    twin_m: float = 3  # tracks this near that share no node are one


class _Predictor(KalmanPredictor):
    """All nodes scan at once, and a prediction over no time would be a third of the work."""

    def predict(self, prior, timestamp=None, **options):
        state = getattr(prior, "state", prior)
        if state.timestamp == timestamp:
            return GaussianStatePrediction(state.state_vector, state.covar, timestamp)
        return super().predict(state, timestamp, **options)


class Tracker:
    def __init__(self, site, layout, tuning):
        self.site, self.layout, self.tuning = site, layout, tuning
        motion = ConstantVelocity(tuning.noise_scale * site.motion.noise_m2_s3)
        self.predictor = _Predictor(CombinedLinearGaussianTransitionModel([motion, motion]))
        self.updater = ExtendedKalmanUpdater(None)
        hypothesiser = DistanceHypothesiser(self.predictor, self.updater, Mahalanobis(), tuning.gate)
        self.associator = GNNWith2DAssignment(hypothesiser)
        noise = np.diag([np.radians(site.sensor.bearing_sigma_deg) ** 2, site.sensor.range_sigma_m**2])
        self.models = [
            CartesianToBearingRange(4, (0, 2), noise, translation_offset=place[:, None])
            for place in layout.xy_m
        ]
        speed_m2_s2 = (site.motion.max_speed_m_s / 2) ** 2
        prior = GaussianState(np.zeros((4, 1)), np.diag([0, speed_m2_s2, 0, speed_m2_s2]))
        self.initiator = SimpleMeasurementInitiator(prior)
        self.confirmed = {}  # track to id
        self.tentative = {}  # track to hits
        self.misses = {}
        self.count = 0

    def step(self, time_s, scans):
        """Take (node, ranges, bearings) of each node that read anything, and return the period's rows."""
        time = _EPOCH + timedelta(seconds=time_s)
        heard = {track: set() for track in (*self.confirmed, *self.tentative)}
        for track in heard:
            track.append(self.predictor.predict(track.state, time))
        # Far nodes first: their bearings are the most linear, and settle the state for the near ones.
        for node, ranges_m, bearings_deg in sorted(scans, key=lambda scan: -min(scan[1])):
            detections = [
                Detection(StateVector([Bearing(np.radians(b)), r]), time, measurement_model=self.models[node])
                for r, b in zip(ranges_m, bearings_deg, strict=True)
            ]
            for tracks in (list(self.confirmed), [track for track in heard if track not in self.confirmed]):
                self._associate(tracks, node, detections, time, heard)
            for detection in detections:
                heard |= {track: {node} for track in self.initiator.initiate({detection}, time)}
        self._manage(heard)
        return [
            (time_s, name, *track.state_vector[[0, 2, 1, 3], 0], *track.covar[[0, 0, 2], [0, 2, 2]])
            for track, name in self.confirmed.items()
        ]

    def _associate(self, tracks, node, detections, time, heard):
        x, y = self.layout.xy_m[node]
        reach_m = self.site.sensor.reach_m + 3
        near = [t for t in tracks if np.hypot(t.state_vector[0, 0] - x, t.state_vector[2, 0] - y) < reach_m]
        if near and detections:
            for track, hypothesis in self.associator.associate(near, detections, time).items():
                if hypothesis:
                    track.states[:] = [self.updater.update(hypothesis)]
                    heard[track].add(node)
                    detections.remove(hypothesis.measurement)

    def _manage(self, heard):
        tuning = self.tuning
        hit = [track for track, nodes in heard.items() if len(nodes) >= tuning.quorum]
        self.tentative = {t: self.tentative.get(t, 0) + 1 for t in hit if t not in self.confirmed}
        for track in [track for track, hits in self.tentative.items() if hits >= tuning.hits]:
            self.count += 1
            self.confirmed[track] = self.count
            del self.tentative[track]
        self.misses = {track: 0 if track in hit else self.misses[track] + 1 for track in self.confirmed}
        ended = {track for track in self.confirmed if self.misses[track] > tuning.patience}
        for elder, younger in combinations(self.confirmed, 2):
            gap_m = np.linalg.norm((elder.state_vector - younger.state_vector)[[0, 2]].astype(float))
            if gap_m < tuning.twin_m and not heard[elder] & heard[younger] and not {elder, younger} & ended:
                if len(heard[younger]) > len(heard[elder]):
                    elder.append(younger.state)
                ended.add(younger)
        self.confirmed = {track: name for track, name in self.confirmed.items() if track not in ended}


def track(site, layout, readings, tuning):
    """Rows as in track.csv."""
    tracker = Tracker(site, layout, tuning)
    rows = []
    for time_s in np.unique(readings.time_s).tolist():
        now = readings.time_s == time_s
        ordered = sorted(zip(readings.node[now], readings.value[now], readings.bearing_deg[now], strict=True))
        scans = [
            (node, *list(zip(*own, strict=True))[1:])
            for node, own in groupby(ordered, lambda entry: entry[0])
        ]
        rows += tracker.step(time_s, scans)
    return np.array(rows, float).reshape(-1, 9)
