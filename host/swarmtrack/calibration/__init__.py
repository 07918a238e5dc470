"""Fits sensor parameters, headings and biases to a recorded walk, and makes a survey of its rooms."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..schemes import find_scheme
from ..sensors.sensor import Sensor
from ..site import Layout, Site
from ..site.recording import RecordedRun
from ..site.survey import Survey, load_survey
from .fit import Fit, fit_walk
from .walk import Flags, Floats, Indices, Walk, along_truth, cross_checked, enough_of, guess_places, wrap

SUSPECT_BEARING_DEG = 5  # noise above which mirrored bearings are tried too
SUSPECT_OUTLIER_SHARE = 0.1  # likewise
MIRRORED_NOISE_SHARE = 0.7  # they are taken only if clearly better
MAX_BEARING_DEG = 25
MAX_RANGE_SHARE = 0.3  # of the reach
LEAST_CORRELATION = 0.2
_NOTHING_WRITTEN = ", so nothing was written"


@dataclass(frozen=True)
class Calibration:
    changes: dict[str, Any]  # new values, by their keys in the site file
    stated: dict[str, Any]  # the values that they replace
    layout: Layout  # with the fitted headings and biases
    recorded: RecordedRun  # with the bearings that nodes so corrected would have given
    readings_used: Indices  # by node
    heading_error_deg: Floats  # standard errors, which take successive readings for independent
    bias_error: Floats
    outlier_share: float
    mirrored: list[str]  # the tables whose bearings ran the wrong way round
    survey: Survey | None = None  # with the earlier one's spots in the rooms that this walk missed
    unfitted: str = ""  # why the sensors beside those of a survey were left as they were


def calibrate(site: Site, layout: Layout, recorded: RecordedRun) -> Calibration:
    """Under the scheme `rooms` signal strength gives a survey. All else corrects the sensors' own laws."""
    walk = Walk.of(site, layout, recorded.readings)
    is_vague = np.array([sensor.is_vague for sensor in site.sensor_table])[layout.sensor[walk.node]]
    if not (site.rooms and find_scheme(site).knows_rooms and is_vague.any()):
        return _fit_sensors(site, layout, recorded, walk)
    if recorded.truth is None:
        raise InputError(
            "signal strength needs to know where the walker was; give --truth with time and room"
        )
    from .survey import make_survey  # only sites with rooms wait for shapely to load

    survey = make_survey(site, layout, recorded)
    nothing = np.zeros(len(layout.ids))
    calibration = Calibration({}, {}, layout, recorded, nothing.astype(np.int64), nothing, nothing, 0, [])
    if not is_vague.all():
        try:
            calibration = _fit_sensors(site, layout, recorded, walk.take(~is_vague))
        except InputError as error:
            calibration = replace(calibration, unfitted=str(error).replace(_NOTHING_WRITTEN, ""))
    earlier = load_survey(site, layout)
    return replace(calibration, survey=survey.joined(earlier.take(~np.isin(earlier.room, survey.room))))


def _fit_sensors(site: Site, layout: Layout, recorded: RecordedRun, walk: Walk) -> Calibration:
    if not site.has_positions:
        raise InputError("without the nodes' positions, only signal strength can be calibrated")
    if recorded.truth is None or not len(recorded.truth.placed().time_s):
        walk, truth_m = enough_of(site, cross_checked(site, layout, walk)), None
    else:
        walk, truth_m = along_truth(walk, recorded.truth, layout)
    fit, is_mirrored = _fit_either_way(site, layout, walk, truth_m)

    used = np.bincount(walk.node, minlength=len(layout.ids))
    changes: dict[str, Any] = {}
    stated: dict[str, Any] = {}
    bias = layout.bias.copy()
    mirrored = []
    for index in np.unique(layout.sensor[walk.node]):
        sensor, table = site.sensor_table[index], site.sensor_keys[index]
        _check_agreement(sensor, table, fit, index)
        for key, value in _parameters(sensor, fit, index):
            # A fitted path soaks up errors that last, so without truth the noise seen is only a lower bound.
            if truth_m is None and "sigma" in key:
                value = max(value, getattr(sensor, key))
            stated[f"{table}.{key}"], changes[f"{table}.{key}"] = getattr(sensor, key), value
        seen = (layout.sensor == index) & (used > 0)
        if sensor.has_level:
            # An offset that has no key, such as the background that microphones share, goes to each node.
            shared = 0 if sensor.offset_key else fit.offset[index]
            decimals = 2 - int(np.floor(np.log10(fit.level_sigma[index])))
            bias[seen] = (fit.bias[seen] + shared).round(decimals) + 0.0
        if is_mirrored[seen].any():
            mirrored.append(table)
            if sensor.driver:
                changes[f"{table}.driver.mirrored"] = not sensor.driver.mirrored

    turned_deg = np.degrees(wrap(np.radians(layout.heading_deg) - fit.turn)).round(2) + 0.0
    heading_deg = np.where(fit.turn == 0, layout.heading_deg, turned_deg)
    node = recorded.readings.node
    own_deg = (recorded.readings.bearing_deg - layout.heading_deg[node]) * np.where(is_mirrored[node], -1, 1)
    readings = replace(recorded.readings, bearing_deg=((own_deg + heading_deg[node]) % 360).round(4))
    return Calibration(
        changes,
        stated,
        replace(layout, heading_deg=heading_deg, bias=bias),
        replace(recorded, readings=readings),
        used,
        np.degrees(fit.turn_error),
        fit.bias_error,
        fit.outlier_share,
        mirrored,
    )


def _fit_either_way(site: Site, layout: Layout, walk: Walk, truth_m: Floats | None) -> tuple[Fit, Flags]:
    """The best fit, and which nodes' bearings had to be mirrored for it. Vendors leave the sense open."""

    def attempt(is_mirrored: Flags) -> Fit:
        flipped = 2 * np.radians(layout.heading_deg[walk.node]) - walk.bearing
        own = replace(walk, bearing=np.where(is_mirrored[walk.node], flipped, walk.bearing))
        place_m = guess_places(site, layout, own) if truth_m is None else truth_m
        return fit_walk(site, layout, own, place_m, truth_m is not None)

    is_mirrored = np.zeros(len(layout.ids), bool)
    best = attempt(is_mirrored)
    for index in np.unique(layout.sensor[walk.node[np.isfinite(walk.bearing)]]):
        if (
            np.degrees(best.bearing_sigma[index]) > SUSPECT_BEARING_DEG
            or best.outlier_share > SUSPECT_OUTLIER_SHARE
        ):
            other = attempt(is_mirrored | (layout.sensor == index))
            if other.bearing_sigma[index] < MIRRORED_NOISE_SHARE * best.bearing_sigma[index]:
                best, is_mirrored = other, is_mirrored | (layout.sensor == index)
    return best, is_mirrored


def _check_agreement(sensor: Sensor, table: str, fit: Fit, index: int) -> None:
    bearing_deg, level_sigma = np.degrees(fit.bearing_sigma[index]), fit.level_sigma[index]
    falls = sensor.slope(sensor.reach_m) < 0
    follows_law = fit.gain[index] > 0 and fit.falling[index] * (1 if falls else -1) > LEAST_CORRELATION
    if sensor.has_bearing and not bearing_deg < max(MAX_BEARING_DEG, 2 * sensor.bearing_noise_deg):
        problem = f"bearings stay {bearing_deg:.0f}° from the path"
    elif sensor.has_range and not level_sigma < MAX_RANGE_SHARE * sensor.reach_m:
        problem = f"ranges stay {level_sigma:.2g} m from the path"
    elif sensor.has_level and not sensor.has_range and not follows_law:
        problem = f"levels do not {'fall' if falls else 'rise'} with distance"
    else:
        return
    raise InputError(
        f"[{table}]: its {problem}{_NOTHING_WRITTEN}. Check the nodes' places, that one person walked, "
        "and the truth's clock; without truth, headings must be right within about 30°"
    )


def _parameters(sensor: Sensor, fit: Fit, index: int) -> Iterator[tuple[str, float]]:
    if sensor.offset_key:
        yield sensor.offset_key, round(float(fit.offset[index]), sensor.offset_decimals) + 0.0
    if sensor.gain_key:
        yield sensor.gain_key, _rounded(fit.gain[index])
    if sensor.sigma_key:
        yield sensor.sigma_key, _rounded(fit.level_sigma[index])
    if sensor.has_bearing:
        yield "bearing_sigma_deg", _rounded(np.degrees(fit.bearing_sigma[index]))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
