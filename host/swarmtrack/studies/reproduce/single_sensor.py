"""The Cramér-Rao bound of one reading of one sensor (CTCI, eq. 9). A filter can beat it."""

import numpy as np
from numpy.typing import NDArray

from ...run import Run
from ...run.sensor_models import site_sensors


def nearest_sensor_bounds(run: Run) -> NDArray[np.float64]:
    """For each true place, the least covariance (2 by 2, in m²) from the nearest range-and-bearing sensor.

    It is NaN where none is in reach.
    """
    assert run.truth is not None
    bounds_m2 = np.full((len(run.truth.xy_m), 2, 2), np.nan)
    sensors = site_sensors(run.site, run.layout)[0]
    sightings = sensors.sight(run.truth.xy_m)
    by_distance = np.argsort(sightings.distance_m)
    points, nearest = np.unique(sightings.point[by_distance], return_index=True)
    bounds_m2[points] = np.linalg.inv(sensors.information(sightings)[by_distance[nearest]])
    return bounds_m2
