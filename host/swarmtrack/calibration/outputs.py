"""Writes a calibrated site, and says what changed."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..site import Layout, Site, dump_site, load_site, write_nodes
from ..site.layout import saved_keys
from ..site.recording import RecordedRun, write_recording
from ..site.survey import Survey, load_survey, write_survey
from ..writing import Output, site_inputs, unlisted
from . import Calibration, calibrate
from .accuracy import Accuracy, accuracy

FILES = ("nodes.csv", "readings.csv", "truth.csv", "survey.csv", "site.toml")
MAX_LISTED_NODES = 20


class Outcome(NamedTuple):
    calibration: Calibration
    site_file: Path
    before: Accuracy  # on the walk itself, so `after` flatters a little
    after: Accuracy
    text: str  # all this in words


def calibrate_into(site: Site, layout: Layout, recorded: RecordedRun, folder: Path) -> Outcome:
    """From readings and their truth to a calibrated site's files. Raises InputError."""
    calibration = calibrate(site, layout, recorded)
    before = accuracy(site, layout, recorded, load_survey(site, layout))
    write_calibration(site, calibration, folder)
    new = load_site(folder / "site.toml")
    after = accuracy(new, calibration.layout, calibration.recorded, load_survey(new, calibration.layout))
    lines = _survey_lines(site, calibration.survey) if calibration.survey else []
    if calibration.unfitted:
        lines += [f"The other sensors were left as they were: {calibration.unfitted}", ""]
    if calibration.stated:
        lines += _sensor_lines(site, layout, calibration)
    lines += _accuracy_lines(before, after)
    then = (
        "flash it to correct the nodes" if calibration.stated else "run the gateway on it to use the survey"
    )
    lines.append(f"Wrote {folder / 'site.toml'}. Emulate it to replay the walk; {then}.")
    return Outcome(calibration, folder / "site.toml", before, after, "\n".join(lines))


def check_folder(folder: Path, site: Site, source: Path | None, force: bool) -> None:
    """A calibration takes a walk to repeat, so even an earlier one is replaced only when asked."""
    _output(folder, site, source).check()
    present = [folder / name for name in FILES if (folder / name).exists()]
    if present and not force:
        raise InputError(f"{present[-1]} is already there; name another folder, or replace it with --force")


def write_calibration(site: Site, calibration: Calibration, folder: Path) -> None:
    """The new site also replays the walk. The key file stays where it is."""
    has_truth = calibration.recorded.truth is not None
    files = saved_keys(site, calibration.layout) | {
        "recording": {"readings": "readings.csv"} | ({"truth": "truth.csv"} if has_truth else {}),
        "hardware.key_file": str(site.hardware.key_file),
        "tracking.stream": None,
    }
    with _output(folder, site).replacing() as staging:
        write_nodes(site, calibration.layout, staging / "nodes.csv")
        if calibration.survey is not None:
            write_survey(site, calibration.layout, calibration.survey, staging / "survey.csv")
            files["tracking.survey"] = "survey.csv"
        write_recording(site, calibration.layout, calibration.recorded, staging)
        (staging / "site.toml").write_text(dump_site(site, calibration.changes | files), encoding="utf-8")


def _output(folder: Path, site: Site, source: Path | None = None) -> Output:
    return Output("calibrate", folder, FILES, unlisted.is_of_calibration, site_inputs(site, source))


def _survey_lines(site: Site, survey: Survey) -> list[str]:
    seconds = np.bincount(survey.room, survey.seconds, len(site.rooms))
    stays = [
        f"{room.name} {seconds[index]:,.0f} s" for index, room in enumerate(site.rooms) if seconds[index]
    ]
    lines = [f"Surveyed {len(survey.room):,} spots: {', '.join(stays)}."]
    if missed := [room.name for index, room in enumerate(site.rooms) if not seconds[index]]:
        lines.append(f"Not visited, and left to the signal's law: {', '.join(missed)}.")
    return [*lines, ""]


def _accuracy_lines(before: Accuracy, after: Accuracy) -> list[str]:
    changes = []
    if before.right_room is not None and after.right_room is not None:
        changes.append(f"right room {before.right_room:.0%} -> {after.right_room:.0%}")
    if before.rmse_m is not None and after.rmse_m is not None:
        changes.append(f"RMSE {before.rmse_m:.3g} m -> {after.rmse_m:.3g} m")
    return [f"On this walk itself, filtered in the gateway: {', '.join(changes)}.", ""] if changes else []


def _sensor_lines(site: Site, layout: Layout, calibration: Calibration) -> list[str]:
    used, truth = calibration.readings_used, calibration.recorded.truth
    against = "the truth" if truth and len(truth.placed().time_s) else "each other"
    lines = [
        f"Fitted {used.sum():,} readings of {np.count_nonzero(used):,} nodes against {against}.",
        f"{calibration.outlier_share:.1%} were left out as outliers.",
        "",
    ]
    width = max(map(len, calibration.stated))
    lines += [
        f"{key:<{width}}  {old:g} -> {calibration.changes[key]:g}" for key, old in calibration.stated.items()
    ]
    for table in calibration.mirrored:
        key = f"{table}.driver.mirrored"
        remedy = f"{key} is now {calibration.changes[key]}".lower() if key in calibration.changes else ""
        lines.append(
            f"The bearings of [{table}] were mirrored; {remedy or 'readings.csv has them put right'}."
        )

    turn_deg = (calibration.layout.heading_deg - layout.heading_deg + 180) % 360 - 180
    seen = np.flatnonzero(used)
    most_changed = np.lexsort((-np.abs(calibration.layout.bias - layout.bias)[seen], -np.abs(turn_deg[seen])))
    lines += ["", f"{'node':>6}  {'readings':>8}  {'heading changed by':<20}bias"]
    for node in np.sort(seen[most_changed[:MAX_LISTED_NODES]]):
        sensor = site.sensor_table[layout.sensor[node]]
        turn = (
            f"{turn_deg[node]:+.1f}° ± {calibration.heading_error_deg[node]:.1g}"
            if sensor.has_bearing
            else "-"
        )
        bias = "-"
        if sensor.has_level:
            error = float(f"{calibration.bias_error[node]:.1g}")
            bias = f"{calibration.layout.bias[node]:+g} ± {error:g} {sensor.bias_unit}"
        lines.append(f"{layout.labels[node]:>6}  {used[node]:>8,}  {turn:<20}{bias}".rstrip())
    if len(seen) > MAX_LISTED_NODES:
        lines.append(f"and {len(seen) - MAX_LISTED_NODES:,} that changed less.")
    is_surveyed = calibration.survey is not None and np.isfinite(calibration.survey.level).any(axis=0)
    if unseen := [layout.labels[node] for node in np.flatnonzero(used + is_surveyed == 0) if node]:
        named = ", ".join(unseen[:MAX_LISTED_NODES]) + ", ..." * (len(unseen) > MAX_LISTED_NODES)
        lines.append(f"Left as they were, for lack of usable readings: {named}")
    return [*lines, ""]
