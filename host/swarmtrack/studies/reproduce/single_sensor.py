"""The Cramér-Rao bound of one reading of one sensor (CTCI, eq. 9). A filter can beat it."""

import numpy as np
from numpy.typing import NDArray

from ...run.sensor_models import site_sensors
from ...site import Layout, Site


def nearest_sensor_bounds(site: Site, layout: Layout, places_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each place, the least covariance (2 by 2, in m²) from the nearest range-and-bearing sensor.

    It is NaN where none is in reach.
    """
    bounds_m2 = np.full((len(places_m), 2, 2), np.nan)
    sensors = site_sensors(site, layout)[0]
    sightings = sensors.sight(places_m)
    by_distance = np.argsort(sightings.distance_m)
    points, nearest = np.unique(sightings.point[by_distance], return_index=True)
    bounds_m2[points] = np.linalg.inv(sensors.information(sightings)[by_distance[nearest]])
    return bounds_m2
