"""A sink and a gateway's folder under clocks that the test turns."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from swarmtrack.gateway.line.items import Frame
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.sources.capture import Capture
from swarmtrack.site import load_layout, load_site
from swarmtrack_emulator.files import FREE_BYTES
from swarmtrack_protocol import kinds
from swarmtrack_protocol.serial import frames
from tests.host.gateway.rig import Bench, Recorded, stored

START_UTC_S = 1.8e9
PORT_BYTES = 4096  # that a port holds while nobody reads it
STEP_MS = 250
SAME_DATE_S = 0.05


class Timed(ExitStack):
    def __init__(self, recorded: Recorded, folder: Path):
        super().__init__()
        self.recorded, self.folder = recorded, folder
        self.bench = Bench(recorded, room_bytes=FREE_BYTES)
        self.port = self.bench.take()
        self.true_s = START_UTC_S
        self.clock_error_s = 0.0
        self.began_s = {}  # truly, by boot and period
        self.service = None

    def start(self, overrides=()):
        site = load_site(self.recorded.site_file, overrides)
        self.service = self.enter_context(Service(site, load_layout(site), self.folder))
        return self

    def stop(self):
        self.close()
        self.service = None
        return self

    def run(self, seconds, reading=True):
        bench = self.bench
        for _ in range(seconds * 1000 // STEP_MS):
            clock = bench.sink.clock
            period = clock.period
            bench.run(STEP_MS)
            self.true_s += STEP_MS / 1000
            if clock.known and clock.period != period:
                self.began_s[bench.sink._boot_id, clock.period] = self.true_s
                for report in bench.reports.get(clock.period % 128, ()):
                    bench.sink.deliver(*report)
            self.port += bench.take()
            if self.service and reading:
                data, self.port = self.port, b""
                wall_s = self.true_s + self.clock_error_s
                bench.sink.on_serial(self.service.feed(data, wall_s, self.true_s - START_UTC_S))
            else:
                self.port = self.port[: PORT_BYTES if self.service else 0]
        return self

    def power_cut(self, seconds):
        """Of the sink alone."""
        self.true_s += seconds
        self.bench.reboot(joined=False)
        return self

    def worst_error_s(self):
        """Of the stored frames' dates. The rows' must agree with them, and be in order."""
        errors_s = []
        for item, utc_s in stored(self.folder, "SELECT cbor, utc FROM frames"):
            frame = Frame.stored(item)
            if began_s := self.began_s.get((frame.boot, frame.period)):
                errors_s.append(abs(utc_s - began_s))
        assert errors_s
        row_dates = np.array(dates(self.folder, "track"))
        explained = np.append(dates(self.folder, "frames"), row_dates + 1)  # a coasting row follows another
        # A row is dated after its frames, when the clock may have been put right.
        assert all(abs(explained - utc_s).min() < SAME_DATE_S + max(errors_s) for utc_s in row_dates)
        assert_in_order(self.folder)
        return max(errors_s)


def dates(folder, table):
    return [utc_s for (utc_s,) in stored(folder, f"SELECT utc FROM {table} ORDER BY rowid")]


def assert_in_order(folder):
    for table in ("frames", "track", "smoothed", "health"):
        assert dates(folder, table) == sorted(dates(folder, table)), table


def texts(folder, kind):
    return [text for (text,) in stored(folder, f"SELECT text FROM events WHERE kind = '{kind}'")]


def read_capture(site_file, data, folder, file_time_s=START_UTC_S, overrides=()):
    site = load_site(site_file, overrides)
    layout = load_layout(site)
    path = folder.with_suffix(".bin")
    path.write_bytes(data)
    os.utime(path, (file_time_s, file_time_s))
    with Service(site, layout, folder) as service:
        Capture(path, site, layout).serve(service, threading.Event())
    return service


def written(gateway, periods, boot=1, start=0):
    """What a sink writes for these lists of reports, one list for each period from `start`."""
    items = []
    for period, reports in enumerate(periods, kinds.ORIGIN_PERIOD + start):
        items += [(frames.TICK, period, 0, 0), *((frames.REPORT, period, *report) for report in reports)]
    return [gateway.stream.command(kind, boot, number, *rest) for number, (kind, *rest) in enumerate(items)]
