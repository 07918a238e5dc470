"""Each kind of sensor has one class, each driver one description, and adding either takes nothing else."""

import ast
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import swarmtrack
from swarmtrack.errors import InputError
from swarmtrack.sensors.drivers import PARTS
from swarmtrack.sensors.kinds import KINDS
from swarmtrack.site import dump_site, load_site

HOST = Path(swarmtrack.__file__).parent
EVERY_KEY = {
    "sensor.range_bias_m": 0.3,
    "sensor.source": 50,
    "sensor.energy_sigma": 0.1,
    "sensor.dbm_at_1m": -40,
    "sensor.path_exponent": 2.5,
    "sensor.rssi_sigma_db": 4,
}

# Each runs in a process of its own, where it registers before anything reads the registry, as a line in the
# source would.
NEW_KIND = """
import json
from pathlib import Path
from pydantic import Field
from swarmtrack.sensors.kinds import KINDS
from swarmtrack.sensors.sensor import Column, Sensor

class Echo(Sensor):
    us_per_m: float = Field(gt=0, le=10_000)
    delay_sigma_us: float = Field(gt=0, le=10_000)

    name = "echo"
    firmware_model = "swarmtrack_firmware.models.range"
    tells_distance = True
    level_column = Column("delay", ("us",))
    level_text = "{:.0f} us"
    gain_key = "us_per_m"
    sigma_key = "delay_sigma_us"

    def level_scale(self, unit_m):
        return 1 / (unit_m * self.us_per_m), 0

    def node_constants(self, unit_m):
        return {"bias": 0}

KINDS[Echo.name] = Echo

from swarmtrack import api
from swarmtrack.cli import create_app

def run(command):
    assert not create_app()(command.split(), standalone_mode=False)

run("check site.toml")
run("emulate site.toml --out run")
Path("run/wrong.toml").write_text(Path("run/scenario.toml").read_text().replace("5800", "5000"))
run("calibrate run/wrong.toml --out fitted")
runs = {scheme: api.emulate("site.toml", scheme) for scheme in ("frugal", "central")}
runs["replay"] = api.emulate("run/scenario.toml")
print(json.dumps({name: each.summary["rmse_m"] for name, each in runs.items()}))
"""

NEW_DRIVER = """
from swarmtrack.sensors.drivers import PARTS, Part

PARTS["rd-03d"] = Part(
    name="rd-03d",
    kinds=("range-bearing",),
    keys=("rx_pin", "tx_pin", "baud", "mirrored"),
    module="ld2450",
    bus="uart",
    baud=230_400,
    step_m=0.001,
    starter=PARTS["ld2450"].starter.replace("ld2450", "rd-03d"),
)

from swarmtrack.boards.node_files import node_configs
from swarmtrack.cli import create_app
from swarmtrack.site import load_layout, load_site

for command in ("init --help", "init new --sensor rd-03d", "build new/site.toml --board esp32 --out boards"):
    assert not create_app()(command.split(), standalone_mode=False)
site = load_site("new/site.toml")
print(node_configs(site, load_layout(site), "esp32")[1]["driver_settings"]["baud"])
"""


def printed_by(script, folder):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def names_a_kind(path):
    """By a string, or by importing its class. "range" alone is also a radio's, and a message's name."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    strings = {node.value for node in nodes if isinstance(node, ast.Constant)}
    imported = {node.name for node in nodes if isinstance(node, ast.alias)}
    return bool(strings & KINDS.keys() - {"range"} or imported & {kind.__name__ for kind in KINDS.values()})


def test_at_most_six_files_of_the_host_name_a_kind():
    naming = [path.relative_to(HOST).as_posix() for path in HOST.rglob("*.py") if names_a_kind(path)]
    assert "sensors/kinds.py" in naming
    assert len(naming) <= 6, naming


def test_a_new_kind_is_one_class(small_site):
    echo = {"kind": "echo", "reach_m": 15, "us_per_m": 5800.0, "delay_sigma_us": 1000.0}
    small_site.write_text(dump_site(load_site(small_site), {"sensor": echo}))
    rmse_m = json.loads(printed_by(NEW_KIND, small_site.parent)[-1])
    assert rmse_m["frugal"] < 0.6 and rmse_m["central"] < 0.6
    assert rmse_m["replay"] == rmse_m["frugal"]
    assert (small_site.parent / "run" / "readings.csv").read_text().startswith("time,node,delay\n")
    fitted = tomllib.loads((small_site.parent / "fitted" / "site.toml").read_text())
    assert fitted["sensor"]["us_per_m"] == pytest.approx(5800, rel=0.03)


def test_a_new_driver_is_one_description(tmp_path):
    lines = printed_by(NEW_DRIVER, tmp_path)
    assert "03d." in "".join(lines)  # in the help
    assert list((tmp_path / "boards" / "node-1").rglob("ld2450.*"))
    assert lines[-1] == "230400"


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.level_column])
def test_slope_and_inverse_agree_with_the_law(kind):
    sensor = load_site("walk", EVERY_KEY | {"sensor.kind": kind}).sensor
    distance_m = np.array([0.5, 2, 9])
    rise = sensor.level(distance_m + 1e-6) - sensor.level(distance_m - 1e-6)
    assert sensor.slope(distance_m) == pytest.approx(rise / 2e-6, rel=1e-5)
    assert [sensor.distance_m(level) for level in sensor.level(distance_m)] == pytest.approx(distance_m)
    assert sensor.level(0) == sensor.level(sensor.near_field_m)


def test_keys_of_another_kind_are_checked_and_kept_but_not_used():
    site = load_site("walk", {"sensor.kind": "bearing"})
    assert "range_sigma_m" in dump_site(site)
    assert site.sensor.level_sigma == 0
    with pytest.raises(InputError, match="--set sensor.path_exponent: should be less than or equal to 10"):
        load_site("walk", {"sensor.path_exponent": 11})


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("sensor.kind", "rsi", "--set sensor.kind: should be 'range-bearing', .* not 'rsi'"),
        ("sensor.driver.name", "ld245", "--set sensor.driver.name: there is no driver .* mean 'ld2450'"),
        ("sensor", 3, "--set sensor: should be a table"),
    ],
)
def test_an_unknown_kind_or_driver_is_named(key, value, message):
    with pytest.raises(InputError, match=message):
        load_site("walk", {key: value})


def test_drivers_serve_only_kinds_that_exist():
    assert {kind for part in PARTS.values() for kind in part.kinds} <= KINDS.keys()
