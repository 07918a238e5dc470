"""Between a site's metres and WGS 84.

pyproj is slow to import, so only a site that needs it does. It gets lists, as it takes an array of one entry
for a scalar.
"""

import functools
import math
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .outputs import Map

if TYPE_CHECKING:
    from pyproj import Geod

Floats = NDArray[np.float64]  # a row for each place: x and y, or latitude and longitude

# A grid's metre may be this much off a true one. UTM's is within 0.001 all over a zone.
MAX_SCALE_ERROR = 0.002
_AREA_MARGIN_DEG = 3  # surveys keep their zone some way past its edge
_PROBE_STEP = 100  # in a grid's units


class Frame(Protocol):
    def to_earth(self, xy_m: Floats) -> Floats: ...

    def to_site(self, places_deg: Floats) -> Floats: ...


class Local:
    """True distances and directions from one point: the azimuthal equidistant projection."""

    def __init__(self, site_map: Map) -> None:
        self._anchor_deg = np.array([site_map.latitude, site_map.longitude], float)
        self._anchor_m = np.array(site_map.at_m)
        self._x_azimuth_deg = 90 - site_map.rotation_deg

    def to_earth(self, xy_m: Floats) -> Floats:
        x_m, y_m = (xy_m - self._anchor_m).T
        latitude, longitude = np.broadcast_to(self._anchor_deg, xy_m.shape).T.tolist()
        azimuth_deg = self._x_azimuth_deg - np.degrees(np.arctan2(y_m, x_m))
        east, north, _ = _geod().fwd(longitude, latitude, azimuth_deg.tolist(), np.hypot(x_m, y_m).tolist())
        return np.column_stack([north, east])

    def to_site(self, places_deg: Floats) -> Floats:
        azimuth_deg, distance_m = _geodesics(self._anchor_deg, places_deg)
        angle = np.radians(self._x_azimuth_deg - azimuth_deg)
        return np.asarray(self._anchor_m + (distance_m * [np.cos(angle), np.sin(angle)]).T)


class Grid:
    """A coordinate system of the EPSG's list, with its easting as x."""

    def __init__(self, code: str) -> None:
        from pyproj import CRS, Transformer
        from pyproj.exceptions import ProjError

        try:
            crs = CRS(code)
            self._transformer = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        except ProjError:
            raise InputError(f"map.crs: {code} is no known coordinate system") from None
        if not (crs.is_projected or crs.is_geographic):
            raise InputError(f"map.crs: {code} ({crs.name}) gives no places on a map")
        self.name = f"{code} ({crs.name})"
        self._is_projected = crs.is_projected
        self._bounds_deg = crs.area_of_use.bounds if crs.area_of_use else (-180, -90, 180, 90)

    def to_earth(self, xy_m: Floats) -> Floats:
        x, y = xy_m.T.tolist()
        return np.column_stack(self._transformer.transform(x, y)[::-1])

    def to_site(self, places_deg: Floats) -> Floats:
        latitude, longitude = places_deg.T.tolist()
        return np.column_stack(self._transformer.transform(longitude, latitude, direction="INVERSE"))

    def covers(self, places_deg: Floats) -> NDArray[np.bool_]:
        """Whether each place is in the region that the system is meant for."""
        west, south, east, north = self._bounds_deg
        latitude, longitude = np.where(np.isfinite(places_deg), places_deg, np.nan).T
        width_deg = (east - west) % 360 or 360
        return np.asarray(
            (abs(latitude - (north + south) / 2) <= (north - south) / 2 + _AREA_MARGIN_DEG)
            & ((longitude - west + _AREA_MARGIN_DEG) % 360 <= width_deg + 2 * _AREA_MARGIN_DEG)
        )

    def is_true_at(self, place_deg: Floats) -> bool:
        """Whether its units are true metres there, with y to the left of x."""
        steps = self.to_site(place_deg[None]) + _PROBE_STEP * np.eye(2)
        azimuth_deg, distance_m = _geodesics(place_deg, self.to_earth(steps))
        is_right_handed = math.sin(math.radians(azimuth_deg[0] - azimuth_deg[1])) > 0
        is_to_scale = bool((abs(distance_m / _PROBE_STEP - 1) <= MAX_SCALE_ERROR).all())
        return self._is_projected and is_right_handed and is_to_scale


grid_of = functools.cache(Grid)


def frame_of(site_map: Map) -> Frame | None:
    """Of a `Layout.map`. None where the site has no place on Earth."""
    if site_map.crs:
        return grid_of(site_map.crs)
    return None if site_map.latitude is None else Local(site_map)


def distances_m(place_deg: Floats, places_deg: Floats) -> Floats:
    return _geodesics(place_deg, places_deg)[1]


def middle_deg(places_deg: Floats) -> Floats:
    """A place among most of them, which neither a stray nor the date line moves."""
    return np.asarray(np.quantile(places_deg, 0.5, axis=0, method="lower"))


def anchored_by(xy_m: Floats, places_deg: Floats) -> Map:
    """The map that lays the points nearest to their places, by least squares, without stretching them."""
    latitude, longitude = middle_deg(places_deg).tolist()
    on_earth = Local(Map(latitude=latitude, longitude=longitude)).to_site(places_deg) @ [1, 1j]
    on_site = xy_m @ [1, 1j]
    turn = np.angle(np.vdot(on_site - on_site.mean(), on_earth - on_earth.mean()))
    at_m = on_site.mean() - on_earth.mean() * np.exp(-1j * turn)
    return Map(
        latitude=latitude,
        longitude=longitude,
        at_m=(round(at_m.real, 3), round(at_m.imag, 3)),
        rotation_deg=round(math.degrees(turn), 6),
    )


def describe_place(place_deg: Floats) -> str:
    latitude, longitude = place_deg.tolist()
    return f"{abs(latitude):.4f}° {'NS'[latitude < 0]}, {abs(longitude):.4f}° {'EW'[longitude < 0]}"


def _geodesics(place_deg: Floats, places_deg: Floats) -> tuple[Floats, Floats]:
    """The azimuth and the distance from one place to each of the others."""
    latitude, longitude = np.broadcast_to(place_deg, places_deg.shape).T.tolist()
    north, east = places_deg.T.tolist()
    azimuth_deg, _, distance_m = _geod().inv(longitude, latitude, east, north)
    return np.array(azimuth_deg), np.array(distance_m)


@functools.cache
def _geod() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")
