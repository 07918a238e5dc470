"""Saves the raw readings that nodes stream, as recordings that `emulate` replays and `calibrate` fits.

Each spell of streaming gets a numbered folder of its own, so that no walk is mixed with an earlier one.
"""

import csv
import itertools
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TextIO

from swarmtrack_protocol.messages.readings import decode_readings, is_raw

from ...limits import MAX_RECORDING_FILE_BYTES, MAX_RECORDING_FILE_LINES, MAX_RECORDING_S
from ...site import Layout, Site, dump_site, write_nodes
from ...site.layout import saved_keys
from ...site.recording import measured_columns
from ...wire.format import WireFormat
from ...wire.units import angle_deg
from . import privacy

PAUSE_S = 300  # without a reading, after which the next starts a new recording
REMEMBERED_REPORTS = 4096
# So that a recording stays within what can be read back; no row is longer than 100 bytes.
MAX_ROWS = min(MAX_RECORDING_FILE_LINES, MAX_RECORDING_FILE_BYTES // 100) - 100


class Recorder:
    def __init__(
        self, site: Site, layout: Layout, folder: Path, file_mode: int = privacy.PRIVATE_FILE
    ) -> None:
        """Nothing is written before the first raw reading."""
        self._site = site
        self._layout = layout
        self._folder = folder
        self._file_mode = file_mode
        self.wire = WireFormat.of(site, layout)  # in which the readings come
        self._sensors = dict(zip(layout.ids[1:].tolist(), layout.sensor[1:].tolist(), strict=True))
        self._columns = ["time", "node", "tag", *measured_columns(site)]
        self._seen: dict[tuple[int, bytes], None] = {}
        self._file: TextIO | None = None
        self._rows = 0
        self._first_s = self._last_s = 0.0
        self._zero_utc: datetime | None = None

    def on_report(
        self, payload: bytes, period: int, time_s: float, utc_s: float | None = None
    ) -> Path | None:
        """Save a READINGS report if it is raw. Gives the scenario file where this began a recording.

        It reached the sink in `period`, which began at that track time and wall-clock time. A malformed one
        raises IndexError or ValueError and changes nothing.
        """
        if not is_raw(payload):
            return None
        node, own_period, readings = decode_readings(payload, period)
        if node not in self._sensors:
            raise ValueError(f"node {node} is not in the node list")
        start_s = time_s + (own_period - period) * self._site.period_s
        readings = [reading for reading in readings if start_s + reading[0] / 1000 >= 0]
        if not readings or (own_period, payload) in self._seen:
            return None
        self._seen[own_period, payload] = None
        if len(self._seen) > REMEMBERED_REPORTS:
            del self._seen[next(iter(self._seen))]

        is_full = self._rows >= MAX_ROWS or time_s - self._first_s > MAX_RECORDING_S / 2
        began = None
        if self._file is None or is_full or abs(time_s - self._last_s) > PAUSE_S:
            began = self._begin(time_s, utc_s)
        self._last_s = time_s
        self._rows += len(readings)
        table = self._sensors[node]
        sensor, scale = self._site.sensor_table[table], self.wire.sensors[table]
        for time_ms, tag, level, bearing in readings:
            row = {"time": self._stamp(start_s + time_ms / 1000), "node": node, "tag": tag or None}
            if sensor.level_column:
                row[sensor.level_column.name] = f"{scale.value(level):.9g}"
            if sensor.bearing_column:
                row[sensor.bearing_column.name] = f"{angle_deg(bearing):.3f}"
            self._writer.writerow(row)
        return began

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _stamp(self, time_s: float) -> str:
        """The time of day where it is known, since that is what a person notes the truth by."""
        if self._zero_utc is None:
            return f"{time_s:.3f}"
        return (self._zero_utc + timedelta(seconds=time_s)).isoformat(timespec="milliseconds")

    def _begin(self, time_s: float, utc_s: float | None) -> Path:
        self.close()
        folder = next(path for n in itertools.count(1) if not (path := self._folder / str(n)).exists())
        for each in (self._folder, folder):
            privacy.make_folder(each, self._file_mode)
        for name in ("nodes.csv", "scenario.toml", "readings.csv"):
            privacy.make_file(folder / name, self._file_mode)
        write_nodes(self._site, self._layout, folder / "nodes.csv")
        changes = saved_keys(self._site, self._layout) | {
            "recording": {"readings": "readings.csv"},
            "hardware.key_file": str(self._site.hardware.key_file),
            "tracking.stream": None,
            "faults": None,
        }
        scenario = folder / "scenario.toml"
        scenario.write_text(dump_site(self._site, changes), encoding="utf-8")
        self._file = (folder / "readings.csv").open("w", newline="", encoding="utf-8")
        self._writer = csv.DictWriter(self._file, self._columns, lineterminator="\n")
        self._writer.writeheader()
        self._rows = 0
        self._first_s = time_s
        self._zero_utc = None if utc_s is None else datetime.fromtimestamp(utc_s - time_s, UTC)
        return scenario
