"""Writes a calibrated site, and says what changed."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..site import Layout, Site, dump_site, write_nodes
from ..site.recording import write_recording
from ..writing import Output, site_inputs, unlisted
from . import Calibration

FILES = ("nodes.csv", "readings.csv", "truth.csv", "site.toml")
MAX_LISTED_NODES = 20


def check_folder(folder: Path, site: Site, source: Path, force: bool) -> None:
    """A calibration takes a walk to repeat, so even an earlier one is replaced only when asked."""
    _output(folder, site, source).check()
    present = [folder / name for name in FILES if (folder / name).exists()]
    if present and not force:
        raise InputError(f"{present[-1]} is already there; name another folder, or replace it with --force")


def write_calibration(site: Site, calibration: Calibration, folder: Path) -> None:
    """The new site also replays the walk. The key file stays where it is."""
    has_truth = calibration.recorded.truth is not None
    files = {
        "nodes.file": "nodes.csv",
        "recording": {"readings": "readings.csv"} | ({"truth": "truth.csv"} if has_truth else {}),
        "hardware.key_file": str(site.hardware.key_file),
        "tracking.stream": None,
    }
    with _output(folder, site).replacing() as staging:
        write_nodes(site, calibration.layout, staging / "nodes.csv")
        write_recording(site, calibration.layout, calibration.recorded, staging)
        (staging / "site.toml").write_text(dump_site(site, calibration.changes | files), encoding="utf-8")


def _output(folder: Path, site: Site, source: Path | None = None) -> Output:
    return Output("calibrate", folder, FILES, unlisted.is_of_calibration, site_inputs(site, source))


def describe(site: Site, layout: Layout, calibration: Calibration, folder: Path) -> str:
    used = calibration.readings_used
    against = "each other" if calibration.recorded.truth is None else "the truth"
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
    if unseen := [layout.labels[node] for node in 1 + np.flatnonzero(used[1:] == 0)]:
        named = ", ".join(unseen[:MAX_LISTED_NODES]) + ", ..." * (len(unseen) > MAX_LISTED_NODES)
        lines.append(f"Left as they were, for lack of usable readings: {named}")
    lines += [
        "",
        f"Wrote {folder / 'site.toml'}. Emulate it to replay the walk; flash it to correct the nodes.",
    ]
    return "\n".join(lines)
