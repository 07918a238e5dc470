"""From serial bytes to a stored row, beside FilterPy's Kalman step with the same decoding and an insert."""

import gc
import sqlite3
import statistics
import tempfile
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from filterpy.kalman import KalmanFilter

from swarmtrack.gateway.line.formats import Formats
from swarmtrack.gateway.line.stream import Received, Stream
from swarmtrack.gateway.service import COMMIT_FRAMES, Service
from swarmtrack.gateway.sources.capture import Capture
from swarmtrack.tracking.motion import step_matrices
from swarmtrack_protocol import kinds
from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.estimate_decoder import EstimateDecoder
from swarmtrack_protocol.serial import frames
from tests.benchmarks.harness import alternate, cpu_s, ratios, show, timed
from tests.host.gateway.rig import CYCLE_PERIODS, record, repeated

PERIODS = 5000


class FilterPyGateway:
    """What a user would write: the same frames and reports decoded, a Kalman step, and an insert."""

    def __init__(self, recorded, folder):
        site, formats = recorded.site, Formats(recorded.site, recorded.layout)
        self.stream, self.units = Stream(formats), formats.own
        self.codec = EstimateDecoder(self.units.position_bits, self.units.max_speed, self.units.name_bits)
        self.transition, self.noise = step_matrices(site.motion.noise_m2_s3, site.period_s)
        self.filters = {}
        self.rows = self.frames = 0
        self.database = sqlite3.connect(folder / "track.sqlite")
        self.database.execute("PRAGMA journal_mode = WAL")
        self.database.execute("CREATE TABLE track (period, target, x, y, vx, vy, sxx, sxy, syy)")

    def feed(self, line, utc_s):
        received = Received()
        self.stream.feed(line, received, utc_s)
        for frame in received.frames:
            self.frames += 1
            if not self.frames % COMMIT_FRAMES:
                self.commit()
            if frame.type == frames.REPORT and frame.kind == kinds.ESTIMATE:
                reader = Reader(frame.payload)
                while reader.left_bits > 7:
                    self.step(frame.period, *self.codec.get(reader))

    def step(self, period, name, _, *values):
        if not values:
            return
        x, y, xx, yx, yy = (value * self.units.unit_m / 16 for value in values[:5])
        if name not in self.filters:
            kalman = self.filters[name] = KalmanFilter(dim_x=4, dim_z=2)
            kalman.F, kalman.Q, kalman.H = self.transition, self.noise, np.eye(2, 4)
        kalman = self.filters[name]
        kalman.predict()
        kalman.update([x, y], R=np.array([[xx * xx, xx * yx], [xx * yx, yx * yx + yy * yy]]))
        (sxx, sxy), (_, syy) = kalman.P[:2, :2].tolist()
        row = (period, name, *kalman.x.ravel().tolist(), sxx, sxy, syy)
        self.database.execute("INSERT INTO track VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.rows += 1

    def commit(self):
        self.database.commit()


def peer(recorded, lines):
    def measure():
        with tempfile.TemporaryDirectory() as folder:
            service = FilterPyGateway(recorded, Path(folder))
            with closing(service.database):
                return timed(partial(frame_by_frame, lines, service))() / service.rows

    return measure


def frame_by_frame(lines, service):
    for line in lines:
        service.feed(line, 1.8e9)
    service.commit()


def gateway(recorded, serve):
    def measure():
        with (
            tempfile.TemporaryDirectory() as folder,
            Service(recorded.site.model_copy(update={"zones": []}), recorded.layout, Path(folder)) as service,
        ):
            before_s = cpu_s()
            serve(service)
            return (cpu_s() - before_s) / service.rows

    return measure


def main():
    measures = {}
    with tempfile.TemporaryDirectory() as folder:
        for scenario in ("walk", "crowd"):
            overrides = {"target.duration_s": CYCLE_PERIODS} if scenario == "walk" else {}
            recorded = record(Path(folder, scenario), "frugal", overrides, scenario)
            data = b"".join(repeated(recorded, PERIODS if scenario == "walk" else PERIODS // 4))
            path = Path(folder, f"{scenario}.bin")
            path.write_bytes(data)
            whole = partial(Capture(path, recorded.site, recorded.layout).serve, stop=threading.Event())
            measures[f"{scenario}, from a capture"] = gateway(recorded, whole)
            lines = data.splitlines(keepends=True)
            measures[f"{scenario}, frame by frame"] = gateway(recorded, partial(frame_by_frame, lines))
            measures[f"{scenario}, FilterPy"] = peer(recorded, lines)
        gc.freeze()  # else each full collection, on either side, walks the libraries that the other imports
        results = alternate(measures)
    for name, times_s in results.items():
        theirs_s = results[f"{name.partition(',')[0]}, FilterPy"]
        note = f"{1e6 * statistics.median(times_s):.0f} µs a row"
        show(f"{name}: times as fast as FilterPy", ratios(theirs_s, times_s), "×", note)


if __name__ == "__main__":
    main()
