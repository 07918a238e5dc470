"""The real sink firmware on a bench: a clock that the test turns, recorded reports, and a pseudo-terminal."""

import itertools
import multiprocessing
import os
import random
import socket
import sys
import termios
import time
import tty
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import cbor2

from swarmtrack import cli
from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.line.items import encode
from swarmtrack.gateway.storage.database import FILE_NAME, Database
from swarmtrack.provision.node_settings import node_settings
from swarmtrack.site import Layout, Site, load_layout, load_site
from swarmtrack_emulator.files import VirtualFiles
from swarmtrack_firmware.roles.sink import Sink
from swarmtrack_firmware.settings import Settings
from swarmtrack_protocol import kinds
from swarmtrack_protocol.serial import frames, framing

CYCLE_PERIODS = 128  # reports carry the low bits of their period, so they can be repeated this far apart
GIVE_UP_S = 120
ZONES = """
[[zones]]
name = "west"
corners_m = [[0, 0], [45, 0], [45, 100], [0, 100]]
"""


@dataclass
class Recorded:
    """An emulated run's folder, and the reports that reached its sink by period."""

    folder: Path
    site_file: Path
    site: Site
    layout: Layout
    serial: bytes
    reports: dict

    def site_with(self, tables: str, name: str) -> Path:
        path = self.folder / f"{name}.toml"
        path.write_text(self.site_file.read_text() + tables, encoding="utf-8")
        return path


def record(folder: Path, scheme: str, overrides=(), scenario="walk") -> Recorded:
    from swarmtrack.run import emulate
    from swarmtrack.run.outputs import write_run

    run = emulate(load_site(scenario, overrides, scheme), seed=1000)
    write_run(run, folder, picture=False)
    site_file = folder / "site.toml"
    site_file.write_text((folder / "scenario.toml").read_text() + ZONES)
    site = load_site(site_file)
    layout = load_layout(site)
    serial = (folder / "serial.bin").read_bytes()
    reports = defaultdict(list)
    for frame in Gateway(site, layout).feed(serial).frames:
        if frame.type == frames.REPORT and 0 <= frame.period - kinds.ORIGIN_PERIOD < CYCLE_PERIODS:
            reports[frame.period % CYCLE_PERIODS].append((frame.kind, frame.payload))
    return Recorded(folder, site_file, site, layout, serial, dict(reports))


class Bench(VirtualFiles):
    """A sink with no network around it, and its board, whose flash is full unless it is given room."""

    def __init__(self, recorded: Recorded, seed=0, joined=True, room_bytes=0):
        super().__init__(room_bytes)
        self.reports = recorded.reports
        self.values = node_settings(recorded.site, recorded.layout)[0]
        self.random = random.Random(seed)
        self.flash = {}
        self.written = bytearray()
        self.time_ms = 0
        self.reboot(joined)

    def reboot(self, joined=True):
        self.timers = {}
        self.sink = Sink(self, Settings(self.values))
        self.sink.start()
        while joined and not self.sink.clock.known:
            self.run(self.values["period_ms"])

    def run(self, duration_ms):
        end_ms = self.time_ms + duration_ms
        while self.timers and min(self.timers.values()) <= end_ms:
            timer = min(self.timers, key=self.timers.get)
            self.time_ms = self.timers.pop(timer)
            self.sink.on_timer(timer)
        self.time_ms = end_ms
        self.sink.clock.update()

    def step(self, periods=1):
        """Go to the middle of the next period, and deliver its reports."""
        clock = self.sink.clock
        for _ in range(periods):
            self.run(clock.until(clock.period + 1, self.values["period_ms"] // 2))
            for report in self.reports.get(clock.period % CYCLE_PERIODS, ()) if clock.known else ():
                self.sink.deliver(*report)

    def take(self, periods=0) -> bytes:
        self.step(periods)
        data, self.written = bytes(self.written), bytearray()
        return data

    def now_ms(self):
        return self.time_ms % (1 << 30)

    def set_timer(self, timer, delay_ms):
        self.timers[timer] = self.time_ms + delay_ms

    set_timeout = set_timer

    def cancel_timer(self, timer):
        self.timers.pop(timer, None)

    def write_serial(self, data):
        self.written += data

    def load(self, name):
        return self.flash.get(name)

    def store(self, name, data):
        self.flash[name] = data

    def entropy(self):
        return self.random.getrandbits(30)

    def seal(self, nonce, header, payload, key=b""):
        return payload + bytes(4)

    def send(self, packet, reach, restamp):
        pass

    def listen(self, on):
        pass


class ReleasedSink:
    """A bench's sink, as one of serial format 2: it answers `set`, and ticks with that version."""

    def __init__(self, bench: Bench):
        self.bench = bench
        self.version = 0
        self.answers = b""

    def take(self, periods=0) -> bytes:
        data, self.answers = self.answers, b""
        for _, frame_type, *fields in self._items(self.bench.take(periods)):
            if frame_type == frames.TICK:
                fields[-2] = self.version
            data += encode(2, frame_type, *fields)
        return data

    def on_serial(self, data: bytes):
        for version, frame_type, site, *fields in self._items(data):
            if (version, frame_type) == (2, frames.SET):
                self.version += 1
                boot = self.bench.sink._boot_id
                self.answers += encode(2, frames.SETTINGS, site, boot, fields[0], 1, self.version)
            elif version == 2:
                self.bench.sink.on_serial(encode(frames.VERSION, frame_type, site, *fields))

    def _items(self, data):
        return [cbor2.loads(framing.unframe(line[1:])) for line in data.splitlines()]


class Cable:
    """A pseudo-terminal under a fixed name. Like a USB bridge, it drops what nobody reads."""

    def __init__(self, path: Path):
        self.path = path
        self.plug()

    def plug(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(self.slave))

    def unplug(self):
        self.path.unlink()
        os.close(self.master)
        os.close(self.slave)

    def drop_unread(self):
        termios.tcflush(self.slave, termios.TCIFLUSH)

    def write(self, data: bytes) -> int:
        with suppress(BlockingIOError):
            return os.write(self.master, data)
        return 0

    def exchange(self, bench: Bench, periods=1):
        with suppress(BlockingIOError):
            bench.sink.on_serial(os.read(self.master, 4096))
        self.write(bench.take(periods))


def wait_for(condition, meanwhile=lambda: None, pause_s=0.02):
    deadline_s = time.monotonic() + GIVE_UP_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        meanwhile()
        time.sleep(pause_s)
    return result


def stored(folder: Path, query: str) -> list:
    """Empty until the database is there."""
    if not (folder / "track.csv").exists() or not (folder / FILE_NAME).exists():
        return []
    with Database.reading(folder) as database:
        return database.connection.execute(query).fetchall()


def stored_time_s(folder: Path) -> float:
    rows = stored(folder, "SELECT json_extract(json, '$.time_s') FROM meta WHERE key = 'progress'")
    return rows[0][0] if rows and rows[0][0] is not None else float("-inf")


def start(*arguments, log: Path):
    """`swarmtrack ARGUMENTS` in a process of its own, forked with its imports done."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "swarmtrack.gateway.run", "swarmtrack.commands.gateway"])
    process = context.Process(target=_main, args=([*map(str, arguments)], log), daemon=True)
    log.touch()
    process.start()
    return process


def _main(arguments, log):
    sys.stdout = sys.stderr = log.open("a", buffering=1)
    sys.argv = ["swarmtrack", *arguments]
    cli.main()


def stop(process):
    process.terminate()
    process.join(GIVE_UP_S)
    assert process.exitcode == 0


def stalled_viewer(url: str) -> socket.socket:
    """A page that connects and then reads nothing, as on a phone that has left the house."""
    address = urlsplit(url)
    viewer = socket.socket()
    viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    viewer.connect((address.hostname, address.port))
    headers = [
        "GET /live HTTP/1.1",
        f"Host: {address.netloc}",
        "Connection: Upgrade",
        "Upgrade: websocket",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    viewer.sendall("\r\n".join([*headers, "", ""]).encode())
    return viewer


def repeated(recorded: Recorded, period_count: int):
    """Each period's bytes, as the sink writes them but much sooner, for runs of millions of frames."""
    stream = Gateway(recorded.site, recorded.layout).stream
    sequence = itertools.count()
    for period in range(kinds.ORIGIN_PERIOD, kinds.ORIGIN_PERIOD + period_count):
        reports = recorded.reports.get(period % CYCLE_PERIODS, ())
        yield stream.command(frames.TICK, 1, next(sequence), period, 0, 0) + b"".join(
            stream.command(frames.REPORT, 1, next(sequence), period, *report) for report in reports
        )
