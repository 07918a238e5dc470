"""Writes a run's folder. Earlier output is replaced only once every new file is complete."""

import json
from pathlib import Path

from swarmtrack_protocol.kinds import EVERYONE

from ..gateway.core import Final
from ..gateway.track_csv import COLUMNS, line, values_of, write_track
from ..site import Site, dump_site, write_nodes
from ..site.recording import Readings, RecordedRun, write_recording
from ..site.table import as_text, write_table
from ..writing import Output, site_inputs, unlisted
from .air import Air
from .result import Run
from .sensor_faults import SENSOR_FAULT_KEYS
from .world import last_time_s

RECORDING_FILES = ("scenario.toml", "nodes.csv", "readings.csv", "truth.csv")
RUN_FILES = (
    *RECORDING_FILES,
    "track.csv",
    "smoothed.csv",
    "air.csv",
    "serial.bin",
    "report.png",
    "summary.json",
)
_CHUNK_ROWS = 65_536


def check_folder(folder: Path, site: Site, source: Path | None = None) -> None:
    """Refuse a folder in which a run would replace its own input, or files that no run wrote."""
    _output(folder, site, source).check()


def write_run(run: Run, folder: Path, *, picture: bool = True) -> None:
    with _output(folder, run.site).replacing() as staging:
        _write_scenario(run, staging)
        _write_track(run, run.finals, staging / "track.csv")
        if run.smoothed:
            _write_track(run, run.smoothed, staging / "smoothed.csv")
        _write_air(run.air, staging / "air.csv")
        (staging / "serial.bin").write_bytes(run.serial)
        (staging / "summary.json").write_text(json.dumps(run.summary, indent=2, allow_nan=False) + "\n")
        if picture:
            from .report import draw_report  # matplotlib is slow to import

            draw_report(run, staging / "report.png")


def _output(folder: Path, site: Site, source: Path | None = None) -> Output:
    return Output("emulate", folder, RUN_FILES, unlisted.is_of_run, site_inputs(site, source))


def _write_track(run: Run, finals: list[Final], path: Path) -> None:
    """As the gateway writes it, but with the names that a recording gives its tags."""
    names = {str(tag): as_text(name) for tag, name in run.tag_names.items() if tag in run.readings.tag}
    if not names:
        return write_track(path, finals)
    rows = (line(values).split(",") for values in values_of(finals))
    return write_table(path, COLUMNS, ([time, names.get(tag, tag), *rest] for time, tag, *rest in rows))


def _write_scenario(run: Run, folder: Path) -> None:
    write_nodes(run.site, run.layout, folder / "nodes.csv")
    write_recording(
        run.site, run.layout, RecordedRun(Readings(*run.readings), run.truth, run.tag_names), folder
    )
    faults = run.site.faults.model_dump(
        mode="json", exclude_unset=True, exclude_none=True, exclude={*SENSOR_FAULT_KEYS}
    )
    # Random crashes are spread over the run's length, so a replay must keep it.
    spread = "crash_share" in faults or "reboot_share" in faults
    keeps_length = spread or last_time_s(run.readings, run.truth) != run.duration_s
    changes = {
        "seed": run.seed,
        "nodes.count": None,
        "nodes.file": "nodes.csv",
        "target": {"duration_s": run.duration_s} if keeps_length and run.duration_s else None,
        "targets": None,
        "mqtt": None,  # a replay must not publish to the real site's broker
        "faults": faults or None,
        "recording": {"readings": "readings.csv"} | ({"truth": "truth.csv"} if run.truth else {}),
    }
    (folder / "scenario.toml").write_text(dump_site(run.site, changes), encoding="utf-8")


def _write_air(air: Air, path: Path) -> None:
    columns = (air.time_s, air.sender, air.to, air.kind, air.size_bytes, air.reach_m, air.receivers)
    with path.open("w", newline="\n", encoding="utf-8") as file:
        file.write("time,sender,to,kind,bytes,reach_m,receivers\n")
        for start in range(0, len(air.time_s), _CHUNK_ROWS):
            rows = zip(*(column[start : start + _CHUNK_ROWS].tolist() for column in columns), strict=True)
            file.writelines(
                f"{time_s:.6f},{sender},{'' if to == EVERYONE else to},"
                f"{air.kind_names[kind]},{size},{reach_m},{paid}\n"
                for time_s, sender, to, kind, size, reach_m, paid in rows
            )
