"""Fits a walk, and finds how much that helps at stays which the fit has not seen (cross-validation)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..calibration import Calibration, calibrate
from ..calibration.accuracy import Accuracy, accuracy
from ..errors import InputError
from ..schemes import find_scheme
from ..site import Layout, Site, dump_site
from ..site.loader import parse_site
from ..site.recording import Readings, RecordedRun
from ..site.survey import load_survey
from .changes import survey_bytes
from .draft import Difference, name_within
from .files import Contents, SiteFiles, free_name
from .site_text import sensor_paths
from .taps import Stay, truth_of

LEAST_STAYS = 3
FOLDS = 5  # each fit then lacks a fifth of the walk, so the error shown is a little too large


class Trial(NamedTuple):
    calibration: Calibration  # by the whole walk
    before: Accuracy
    after: Accuracy


def why_no_walk(site: Site) -> str:
    if site.tracking.stream or find_scheme(site).streams:
        return ""
    return (
        "the nodes keep their readings to themselves; first set tracking.stream = true, with `swarmtrack set`"
    )


def try_walk(
    site: Site, layout: Layout, readings: Readings, stays: Sequence[Stay], tag: int, learnt: object
) -> Trial:
    """`learnt` is what the gateway's tracker knows without any walk."""
    stays = [
        stay for stay in stays if ((stay.from_s <= readings.time_s) & (readings.time_s < stay.to_s)).any()
    ]
    if len(stays) < LEAST_STAYS:
        raise InputError(
            f"the walker was heard at {len(stays)} of the taps, and {LEAST_STAYS} are needed. "
            "Is it the right tag, and did you stay at each?"
        )
    layout = _as_reported(site, layout)

    def walk(some: Sequence[Stay]) -> RecordedRun:
        return RecordedRun(readings, truth_of(some, tag))

    old_survey, count = load_survey(site, layout), min(FOLDS, len(stays))
    folds, after = [stays[first::count] for first in range(count)], []
    for held in folds:
        fitted = calibrate(site, layout, walk([stay for stay in stays if stay not in held]))
        new_site = parse_site(Path("site.toml"), dump_site(site, fitted.changes).splitlines(keepends=True))
        recorded = replace(fitted.recorded, truth=truth_of(held, tag))
        after.append(accuracy(new_site, fitted.layout, recorded, fitted.survey or old_survey, learnt))
    before = accuracy(site, layout, walk(stays), old_survey, learnt)
    return Trial(calibrate(site, layout, walk(stays)), before, _pooled(after, folds))


def calibrated_contents(files: SiteFiles, calibration: Calibration) -> Contents:
    """A survey gets a new file, since the earlier one took a walk too."""
    site, layout, text, changed = files.site, calibration.layout, files.toml(), {}
    paths = dict(zip(site.sensor_keys, sensor_paths(site), strict=True))
    for key, value in calibration.changes.items():
        table = max((name for name in paths if key.startswith(f"{name}.")), key=len)
        text.put((*paths[table], *key.removeprefix(f"{table}.").split(".")), value)
    if calibration.survey is not None:
        path = free_name(files.path.with_name("survey.csv"))
        changed[path] = survey_bytes(site, layout, calibration.survey)
        text.put(("tracking", "survey"), name_within(files.path.parent, path))
    fitted = {
        layout.labels[node]: {
            column: float(getattr(layout, column)[node])
            for column in ("heading_deg", "bias")
            if getattr(layout, column)[node] != getattr(files.layout, column)[node]
        }
        for node in np.flatnonzero(calibration.readings_used)
    }
    nodes = Difference({label: values for label, values in fitted.items() if values}, set(), [])
    return changed | files.with_toml(text) | files.with_nodes(nodes, keeps_places=True)


def _as_reported(site: Site, layout: Layout) -> Layout:
    """Unless it streams raw readings, a node has allowed for its height: see `mount_settings`."""
    if site.tracking.stream:
        return layout
    knows_rooms = find_scheme(site).knows_rooms
    is_slant = np.array([sensor.is_vague and knows_rooms for sensor in site.sensor_table])[layout.sensor]
    return replace(layout, z_m=np.where(is_slant, layout.z_m, site.motion.height_m))


def _pooled(figures: list[Accuracy], folds: list[list[Stay]]) -> Accuracy:
    """Each fold weighs as long as its stays lasted."""

    def mean(values: list[float | None], only_placed: bool) -> float | None:
        seconds = [sum(s.to_s - s.from_s for s in fold if s.at_m or not only_placed) for fold in folds]
        known = [(value, weight) for value, weight in zip(values, seconds, strict=True) if value is not None]
        return sum(value * weight for value, weight in known) / sum(w for _, w in known) if known else None

    square_m2 = mean([each.rmse_m and each.rmse_m**2 for each in figures], only_placed=True)
    return Accuracy(square_m2 and math.sqrt(square_m2), mean([each.right_room for each in figures], False))
