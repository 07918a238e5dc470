"""Writes a run's folder. Earlier output is replaced only once every new file is complete."""

import json
from pathlib import Path

from swarmtrack_protocol.kinds import EVERYONE

from ..gateway.storage.track_csv import COLUMNS, HEADER, line, lines
from ..inputs.table import as_text, write_table
from ..schemes.frugal.spec import tracks_per_node
from ..site import Site, dump_site, write_nodes
from ..site.layout import saved_keys
from ..writing import Output, site_inputs, unlisted
from .air import AirLog
from .recording_files import write_world
from .result import Run
from .room_log import write_rooms
from .sensor_faults import SENSOR_FAULT_KEYS
from .spool import Spool

RECORDING_FILES = ("scenario.toml", "nodes.csv", "readings.csv", "truth.csv")
RUN_FILES = (
    *RECORDING_FILES,
    "track.csv",
    "smoothed.csv",
    "rooms.csv",
    "air.csv",
    "serial.bin",
    "report.png",
    "summary.json",
)


def check_folder(folder: Path, site: Site, source: Path | None = None) -> None:
    """Refuse a folder in which a run would replace its own input, or files that no run wrote."""
    _output(folder, site, source).check()


def write_run(run: Run, folder: Path, *, picture: bool = True) -> None:
    with _output(folder, run.site).replacing() as staging:
        _write_scenario(run, staging)
        _write_track(run, run.track_log.rows, staging / "track.csv")
        if run.smoothed_log.rows:
            _write_track(run, run.smoothed_log.rows, staging / "smoothed.csv")
        if run.site.rooms:
            write_rooms(run.site, run.room_rows, _tag_labels(run), staging / "rooms.csv")
        _write_air(run.air_log, staging / "air.csv")
        with (staging / "serial.bin").open("wb") as file:
            file.writelines(run.serial_log.chunks())
        (staging / "summary.json").write_text(json.dumps(run.summary, indent=2, allow_nan=False) + "\n")
        if picture:
            from .report import draw_report  # matplotlib is slow to import

            draw_report(run, staging / "report.png")


def _output(folder: Path, site: Site, source: Path | None = None) -> Output:
    return Output("emulate", folder, RUN_FILES, unlisted.is_of_run, site_inputs(site, source))


def _tag_labels(run: Run) -> dict[int, str]:
    return {tag: name for tag, name in run.tag_names.items() if tag in run.world.tags}


def _write_track(run: Run, track: Spool, path: Path) -> None:
    """As the gateway writes it, but with the names that a recording gives its tags."""
    names = {str(tag): as_text(name) for tag, name in _tag_labels(run).items()}
    if names:
        cells = (line(values).split(",") for rows in track.chunks() for values in rows.tolist())
        write_table(path, COLUMNS, ([time, names.get(tag, tag), *rest] for time, tag, *rest in cells))
        return
    with path.open("w", newline="\n", encoding="utf-8") as file:
        file.write(f"{HEADER}\n")
        file.writelines(lines(map(tuple, rows.tolist())) for rows in track.chunks())


def _write_scenario(run: Run, folder: Path) -> None:
    write_nodes(run.site, run.layout, folder / "nodes.csv")
    write_world(run.site, run.layout, run.world, folder)
    faults = run.site.faults.model_dump(
        mode="json", exclude_unset=True, exclude_none=True, exclude={*SENSOR_FAULT_KEYS}
    )
    # Random crashes are spread over the run's length, so a replay must keep it.
    spread = "crash_share" in faults or "reboot_share" in faults
    keeps_length = spread or run.world.last_time_s != run.duration_s
    is_emulated = run.site.recording is None or run.site.recording.emulated
    changes = saved_keys(run.site, run.layout) | {
        "seed": run.seed,
        "nodes.count": None,
        "target": {"duration_s": run.duration_s} if keeps_length and run.duration_s else None,
        "targets": None,
        "tracking.tracks_per_node": tracks_per_node(run.site, run.layout),  # a recording's default is higher
        "mqtt": None,  # a replay must not publish to the real site's broker
        "faults": faults or None,
        "recording": {"readings": "readings.csv"}
        | ({"truth": "truth.csv"} if run.world.truth_rows is not None else {})
        | ({"emulated": True} if is_emulated and run.site.rooms else {})
        | ({"tags": run.tag_boards} if run.tag_boards else {}),
    }
    (folder / "scenario.toml").write_text(dump_site(run.site, changes), encoding="utf-8")


def _write_air(log: AirLog, path: Path) -> None:
    with path.open("w", newline="\n", encoding="utf-8") as file:
        file.write("time,sender,to,kind,bytes,reach_m,receivers\n")
        for air in log.chunks():
            columns = (air.time_s, air.sender, air.to, air.kind, air.size_bytes, air.reach_m, air.receivers)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(
                f"{time_s:.6f},{sender},{'' if to == EVERYONE else to},"
                f"{air.kind_names[kind]},{size},{reach_m},{paid}\n"
                for time_s, sender, to, kind, size, reach_m, paid in rows
            )
