"""Each paper's own way of starting a filter. Both use knowledge that no real node has."""

from array import array
from collections import Counter
from typing import Any

import numpy as np

from swarmtrack_firmware.filters.moments import measure
from swarmtrack_firmware.filters.resample import resample
from swarmtrack_firmware.filters.sir import Sir
from swarmtrack_firmware.filters.weights import to_weights, weigh_bearing, weigh_range
from swarmtrack_firmware.schemes.csifp.cluster import Cluster
from swarmtrack_firmware.schemes.ctci.sub_cluster import SubCluster

from ...schemes.central.mixture import MOTION, STATES, Mixture
from ...schemes.central.targets import Scene, Targets
from ...schemes.csifp.trackers import SinkTracker
from ...tracking.rows import Tracker
from ...wire.units import Units

_CANDIDATES_A_SAMPLE = 8  # drawn in the box round the area, which the area more than half fills
_KNOWN_TO_M = 0.5  # about a step's process noise; the CSIFP paper gives no initial covariance


class PapersStart:
    """`first_state` is the target's true x, y, vx and vy at time 0."""

    def __init__(self, units: Units, first_state: list[float]) -> None:
        x_m, y_m, *velocity_m_s = first_state
        self._state: list[int] | None = [*units.point(x_m, y_m), *map(units.speed, velocity_m_s)]
        self._sigma = max(1, units.length(_KNOWN_TO_M))
        self._members: list[SubCluster] = []
        self._first_state = first_state

    def install(self, node: Any) -> None:
        scheme = node.scheme
        if isinstance(scheme, SubCluster):
            self._members.append(scheme)
            scheme.filter = _AreaSir(scheme, self._members)
        elif isinstance(scheme, Cluster):
            create = scheme.create_filter
            scheme.create_filter = lambda *arguments: self._from_truth(create(*arguments))

    def install_at_sink(self, tracker: Tracker) -> None:
        """For CSIP1, whose filter is there."""
        if isinstance(tracker, SinkTracker):
            follower = tracker.follower
            follower.targets[0] = _KnownTarget(follower.scene, tracker.overflows, self._first_state)

    def _from_truth(self, particles: Any) -> Any:
        """CSIFP, 4.2: the initial state is known. Later restarts are the scheme's own."""
        reset = particles.reset

        def reset_once_to_truth(state: list[int], sigma: int, speed_sigma: int) -> None:
            known, self._state = self._state, None
            reset(*((known, self._sigma, self._sigma) if known else (state, sigma, speed_sigma)))

        particles.reset = reset_once_to_truth
        return particles


class _KnownTarget(Targets):
    def __init__(self, scene: Scene, overflows: Counter[str], state: list[float]) -> None:
        super().__init__(scene, tag=0, capacity=1, overflows=overflows)
        mean, covariance = np.zeros((1, STATES)), np.eye(STATES)[None]
        mean[:, MOTION] = state
        covariance[:, MOTION, MOTION] *= _KNOWN_TO_M**2
        self._known: Mixture | None = Mixture(np.zeros(1), mean, covariance)

    def _new_track(self) -> Any:
        track = super()._new_track()
        if self._known:
            track.filter.hypotheses, self._known = self._known, None
        return track


class _AreaSir(Sir):
    """CTCI, 3.3: a node that takes up the task draws its samples evenly from the bounding area.

    That is where the ranges of all active nodes overlap; under TCAT, of those in the node's own cluster.
    """

    def __init__(self, scheme: SubCluster, everyone: list[SubCluster]) -> None:
        node = scheme.node
        super().__init__(node.settings.samples, node.sensor, node.random)
        self._scheme = scheme
        self._everyone = everyone
        self._is_new = False

    def scatter(self, x: int, y: int, sigma_x: int, sigma_y: int) -> None:
        self._is_new = True

    def update(self, x: int, y: int, distance: int, bearing: int, area: "array[int]") -> None:
        (self.restart if self._is_new else super().update)(x, y, distance, bearing, area)

    def restart(self, x: int, y: int, distance: int, bearing: int, area: "array[int]") -> None:
        self._is_new = False
        cloud, count, sensor = self.cloud, self.count, self._sensor
        cloud[: 3 * count] = array("i", [*self._draw_from_area().T.ravel().tolist(), *[0] * count])
        weigh_range(cloud, count, x, y, distance, sensor.level_sigma)
        weigh_bearing(cloud, count, x, y, bearing, sensor.bearing_sigma)
        resample(cloud, count, to_weights(cloud, count), self._random.below(256))
        measure(cloud, count, 2, self.moments)

    def _draw_from_area(self) -> Any:
        own = self._scheme
        period, reach = own.node.clock.period, own.node.sensor.reach
        active = np.array(
            [
                (other.node.settings.x, other.node.settings.y)
                for other in self._everyone
                if other.reading(period)
                and not (own.own_cluster_only and other.clusters.cluster != own.clusters.cluster)
            ]
        )
        field = np.reshape(own.node.settings.field, (2, 2))
        low = np.maximum(active.max(axis=0) - reach, field[0])
        high = np.minimum(active.min(axis=0) + reach, field[1])
        random = np.random.default_rng(self._random.below(1 << 15))
        places = low + (high - low) * random.random((_CANDIDATES_A_SAMPLE * self.count, 2))
        beyond = np.hypot(*(places[:, None] - active).T).max(axis=0) - reach
        return places[np.argsort(beyond.clip(0), kind="stable")[: self.count]].astype(int)
