"""Five nodes, a tag and a sink run their built files from main.py; a real gateway reads the sink's port."""

import contextlib
import fcntl
import math
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
import time
import tty
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from swarmtrack.boards.build import write_build
from swarmtrack.boards.node_files import node_configs
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.keys import read_key, read_owner
from swarmtrack.radios.profile import radio_profile
from swarmtrack.site import dump_site, load_layout, load_site
from swarmtrack.wire import schedule
from tests.firmware.air import ESP32, PYCOM, Air

TAG = 101
LORA = {"period_s": 2, "radio.profile": "lora", "radio.duty_cycle": 0.1, "hardware.region": "EU868"}


def tag_m(time_s, period_s):
    """A lap of the room every two minutes, or more slowly where the period is long."""
    angle = 2 * np.pi * np.asarray(time_s) / max(120, 30 * period_s)
    return np.stack([3 + 2 * np.cos(angle), 2.5 + 1.7 * np.sin(angle)], axis=-1)


@dataclass
class Bench:
    air: Air
    folder: Path
    serial: int
    period_s: float
    log: str = ""

    def power_on(self, node, **faults):
        self.air.power_on(
            node, self.folder / "build" / f"node-{node}", faults, self.serial if node == 0 else None
        )

    def errors_m(self, last_s):
        """Of the run's last rows. The track's time starts from the wall clock's, so align the ends."""
        track = np.genfromtxt(self.folder / "live" / "track.csv", delimiter=",", names=True, ndmin=1)
        assert set(track["target"]) == {TAG}
        age_s = track["time"][-1] - track["time"] + 1.5 * self.period_s
        recent = age_s < last_s + self.period_s
        estimates_m = np.column_stack([track["x"], track["y"]])[recent]
        return np.hypot(*(estimates_m - tag_m(self.air.now_us / 1e6 - age_s[recent], self.period_s)).T)


@contextlib.contextmanager
def bench(folder, machine, changes):
    create_site(folder, "tag")
    site_file = folder / "site.toml"
    site_file.write_text(dump_site(load_site(site_file, changes | {"sensor.rssi_sigma_db": 2})))
    site = load_site(site_file)
    layout = load_layout(site)
    configs = node_configs(site, layout, machine.board)
    key_file = site.hardware.key_file
    write_build(configs, read_key(key_file), machine.interpreter, folder / "build", read_owner(key_file))
    places = dict(zip(layout.ids.tolist(), layout.xy_m, strict=True))
    noise = np.random.default_rng(0)

    def signal_dbm(sender, receiver, time_s):
        ends = [tag_m(time_s, site.period_s) if node == TAG else places[node] for node in (sender, receiver)]
        return round(-40 - 22 * math.log10(max(0.1, math.dist(*ends))) + noise.normal(0, 2))

    master, slave = pty.openpty()
    tty.setraw(slave)
    command = ["gateway", os.ttyname(slave), "--site", site_file, "--out", folder / "live"]
    with (folder / "gateway.log").open("w") as log:
        gateway = subprocess.Popen([sys.executable, "-m", "swarmtrack", *command], stdout=log, stderr=log)
    air = Air(machine, signal_dbm, round(1e6 * radio_profile(site).airtime_s(1)))
    result = Bench(air, folder, master, site.period_s)

    def wait_until_read():
        os.write(master, b"\n")
        while gateway.poll() is None:
            time.sleep(0.05)
            if not struct.unpack("i", fcntl.ioctl(slave, termios.FIONREAD, b"\0\0\0\0"))[0]:
                return

    try:
        wait_until_read()
        yield result
        wait_until_read()
        gateway.send_signal(signal.SIGINT)
        status = gateway.wait(60)
        result.log = (folder / "gateway.log").read_text()
        assert status == 0, result.log
    finally:
        air.close()
        gateway.kill()
        os.close(master)
        os.close(slave)


@pytest.mark.parametrize(
    ("machine", "changes", "before_tag_s", "joining_s"),
    [
        pytest.param(ESP32, {}, 0, 20, id="espnow"),
        pytest.param(ESP32, LORA, 0, 60, id="lora"),
        pytest.param(PYCOM, LORA, 0, 60, id="pycom"),
    ],
)
def test_boards_track_a_tag(tmp_path, machine, changes, before_tag_s, joining_s):
    with bench(tmp_path, machine, changes) as boards:
        for node in range(6):
            boards.power_on(node)
        boards.air.run(before_tag_s)
        boards.power_on(TAG)
        boards.air.run(joining_s + 60)
    errors_m = boards.errors_m(60)
    print(f"{len(errors_m)} rows, RMSE {np.sqrt(np.mean(errors_m**2)):.2f} m")
    assert len(errors_m) >= 0.95 * 60 / boards.period_s
    # Standing still in the middle of the lap would give 1.85 m.
    assert np.sqrt(np.mean(errors_m**2)) < 1
    key = (tmp_path / "site.key").read_text().split()[0]
    for path in [*(tmp_path / "live").iterdir(), *tmp_path.glob("**/*.log")]:
        assert key.encode() not in path.read_bytes() and bytes.fromhex(key) not in path.read_bytes()


@pytest.mark.parametrize(
    ("changes", "deep_sleeps"),
    [
        pytest.param({}, 0, id="espnow"),
        pytest.param(
            LORA | {"period_s": 15, "motion": {"noise_m2_s3": 2e-5, "max_speed_m_s": 0.1}}, 15, id="lora"
        ),
    ],
)
def test_sleeping_boards_with_drifting_clocks_track_a_tag(tmp_path, monkeypatch, changes, deep_sleeps):
    # A real boot pays only at periods of minutes, which would take too long here.
    monkeypatch.setattr(schedule, "BOOT_C", 0.004)
    with bench(tmp_path, ESP32, changes | {"radio.battery_mode": True}) as boards:
        for node, drift_ppm in zip([*range(6), TAG], (0, 3000, -3000, 1500, -1500, 500, 2500), strict=True):
            boards.power_on(node, sleep_drift_ppm=drift_ppm)
        last_s = max(60, 8 * boards.period_s)
        boards.air.run(max(130, 30 * boards.period_s) + last_s)
    errors_m = boards.errors_m(last_s)
    assert len(errors_m) >= 0.95 * last_s / boards.period_s
    assert np.sqrt(np.mean(errors_m**2)) < 1.3
    assert boards.air.deep_sleeps >= deep_sleeps
    calls = [sent.packet for sent in boards.air.transmissions if sent.sender == TAG]
    assert len(set(calls)) == len(calls)
    assert not list(tmp_path.glob("build/*/crash.txt"))


def test_tracking_outlasts_faulty_radios_and_a_sink_that_loses_power(tmp_path):
    errors = [[-12397, "ESP_ERR_ESPNOW_CHAN"], [110], [-12390, "ESP_ERR_ESPNOW_ARG"]]
    with bench(tmp_path, ESP32, {"nodes.health_s": 20}) as boards:
        boards.power_on(0, send_errors=errors)
        boards.power_on(1, deaf_at_ms=25_000)
        boards.power_on(2, leak_after=30)
        boards.power_on(3, send_errors=errors)
        boards.power_on(4)
        boards.power_on(5, dead_at_ms=25_000)
        boards.power_on(TAG)
        boards.air.run(40)
        boards.air.power_off(0)
        boards.air.run(40)  # far longer than any node retries
        os.write(boards.serial, b"E (36810) ESPNOW: Invalid argument!\r\n")
        boards.power_on(0)
        boards.air.run(90)
    errors_m = boards.errors_m(30)
    assert len(errors_m) >= 28 and np.sqrt(np.mean(errors_m**2)) < 1.2
    assert "ESPNOW: Invalid argument!" in boards.log and "ESP_ERR_ESPNOW_CHAN" in boards.log
    assert "node south is silent" in boards.log
    assert boards.log.count("is silent") - boards.log.count("is back") == 1
    assert "NO_MEM" in (tmp_path / "build" / "node-2" / "console.log").read_text()
