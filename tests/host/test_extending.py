"""Runs the listings and commands of docs/extending.md."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from swarmtrack import api
from swarmtrack.cli import create_app
from swarmtrack.provision.keys import create_key
from swarmtrack.site import load_site
from tests.firmware.replay import busiest, record, replay

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
LISTINGS = dict(re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", GUIDE, re.DOTALL))
COMMANDS = re.findall(r"```sh\nswarmtrack (.*)\n```", GUIDE)
SHORTER = {"nodes.count": 40, "nodes.field_m": [45, 45], "nodes.sink_m": [22, 22], "target.duration_s": 30}


@pytest.fixture(autouse=True)
def listings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in LISTINGS.items():
        Path(name).write_text(source)


def run_command(*arguments):
    create_app(arguments[0])(list(arguments), standalone_mode=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_works(command):
    arguments = shlex.split(command)
    arguments += [f"--set={key}={value}" for key, value in SHORTER.items()]
    run_command(*arguments, *(["--seeds", "1", "--jobs", "1"] if arguments[0] == "sweep" else []))
    out = Path(arguments[arguments.index("--out") + 1])
    if arguments[0] == "sweep":
        assert len((out / "runs.csv").read_text().splitlines()) == 1 + 4
    else:
        summary = json.loads((out / "summary.json").read_text())
        assert summary["rmse_m"] < 1.5 and summary["coverage"] > 0.95


def test_the_numpy_scheme_is_short_pays_for_its_bytes_and_equals_its_firmware():
    assert LISTINGS["relay.py"].count("\n") < 60
    floats, integers = (api.emulate("walk", name, 0, SHORTER) for name in ("relay.py", "relay_firmware.py"))
    beliefs = floats.air.kind == floats.air.kind_names.index("belief")
    assert beliefs.sum() >= 30 and (floats.air.size_bytes[beliefs] > 88).all()
    assert floats.summary["energy_j"]["by_kind"]["belief"] > beliefs.sum() * 88 * 8 * 50e-9
    assert integers.summary["rmse_m"] == pytest.approx(floats.summary["rmse_m"], rel=0.2)


def test_the_firmware_gives_the_same_bytes_under_micropython_within_31_bits():
    traces = record(load_site("walk", SHORTER | {"sensor.model": "stretched.py"}, "relay_firmware.py"))
    assert replay(busiest(traces, 2), form="checked") == {}


def test_only_the_firmware_can_be_built(small_site):
    create_key(small_site.with_name("site.key"))
    site = small_site.read_text().replace("count = 9", 'file = "nodes.csv"')
    site += '[sensor.driver]\nname = "ld2450"\n'
    small_site.with_name("nodes.csv").write_text("node,x,y\n1,0,0\n")
    small_site.write_text(f'scheme = "relay_firmware.py"\n{site}')
    run_command("build", str(small_site), "--board", "esp32", "--out", "boards")
    assert list(Path("boards").rglob("plugin_relay_firmware_*.mpy"))
    small_site.write_text(f'scheme = "relay.py"\n{site}')
    with pytest.raises(api.InputError, match="relay.py, line 1: a board has no numpy"):
        run_command("build", str(small_site), "--board", "esp32", "--out", "boards")


def test_a_sensor_model_acts_in_the_world_and_on_the_nodes():
    Path("uncorrected.py").write_text(LISTINGS["stretched.py"].split("class Model")[0])
    exact = SHORTER | {"sensor.range_sigma_m": 0.05, "sensor.bearing_sigma_deg": 5}
    # The example gates no echo, so one run's error depends on how many false tracks they start.
    corrected, uncorrected = (
        [api.emulate("walk", "relay_firmware.py", seed, exact | {"sensor.model": name}) for seed in range(3)]
        for name in ("stretched.py", "uncorrected.py")
    )
    assert corrected[0].readings.value.max() > 16.5
    errors_m = [np.concatenate([run.score.error_m for run in runs]) for runs in (corrected, uncorrected)]
    assert np.median(errors_m[0]) < np.median(errors_m[1]) / 2


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("x = 1\nimport nowhere", {}, "own.py, line 2: ModuleNotFoundError"),
        ("x = 1\ndef (", {}, "own.py, line 2: SyntaxError"),
        ("x = 1", {}, "own.py: must define create"),
        ("create = SENSORS = ['rssi']", {}, "'own' cannot use range-bearing sensors, only rssi"),
        (LISTINGS["relay.py"], {"tuning.speaker": 1}, "tuning.speaker: .* did you mean 'speakers'"),
    ],
    ids=["import", "syntax", "empty", "sensor", "tuning"],
)
def test_a_broken_plug_in_gets_a_message(small_site, source, settings, message):
    Path("own.py").write_text(source)
    with pytest.raises(api.InputError, match=message):
        api.emulate(small_site, "own.py", 0, settings)
