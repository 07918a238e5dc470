"""Writes a run's folder. Earlier output is replaced only once every new file is complete."""

import json
import tempfile
from pathlib import Path

from swarmtrack_protocol.kinds import EVERYONE

from ..errors import InputError
from ..gateway.core import Final
from ..gateway.track_csv import COLUMNS, line, values_of, write_track
from ..site import Site, dump_site, write_nodes
from ..site.recording import Readings, RecordedRun, write_recording
from ..site.table import as_text, write_table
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
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the run")
    inputs = [
        source,
        site.nodes.file,
        *((site.recording.readings, site.recording.truth) if site.recording else ()),
    ]
    for path in (folder / name for name in RUN_FILES if (folder / name).exists()):
        if any(given and given.exists() and given.samefile(path) for given in inputs):
            raise InputError(f"the run would replace its own input {path}; name another folder")
        if path.name in (*RECORDING_FILES, "serial.bin") and not (folder / "summary.json").exists():
            raise InputError(f"the run would replace {path}, which no run wrote; name another folder")


def write_run(run: Run, folder: Path, *, picture: bool = True) -> None:
    check_folder(folder, run.site)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        staging = Path(name)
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
        for file in reversed(RUN_FILES):  # the summary first, since it marks the folder as a run's
            if (staging / file).exists():
                (staging / file).replace(folder / file)
            else:
                (folder / file).unlink(missing_ok=True)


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
