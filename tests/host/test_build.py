"""Stripping, bundling, keys and `swarmtrack build`."""

import json
import stat

import pytest
from typer.testing import CliRunner

from swarmtrack.boards.bundle import bundle
from swarmtrack.boards.node_files import node_configs
from swarmtrack.boards.strip import strip_viper
from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.keys import create_key, read_key
from swarmtrack.radios.profile import radio_profile
from swarmtrack.site import load_layout, load_site


def swarmtrack(*arguments):
    words = [str(argument) for argument in arguments]
    return CliRunner().invoke(create_app(words[0]), words, catch_exceptions=False)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def site(tmp_path):
    create_site(tmp_path / "site", "ld2450")
    return tmp_path / "site" / "site.toml"


def test_stripping_takes_out_the_decorator_and_the_casts_and_keeps_the_lines():
    source = """
@micropython.viper
def kernel(data: ptr32, other) -> int:
    "µ int(a)"; view = ptr8(other)  # int(b)
    return int(twice(int(
        data[0] + 1))) * int(view[0] > 3)

def plain(text):
    return int(text)
"""
    stripped = """

def kernel(data: ptr32, other) -> int:
    "µ int(a)"; view = (other)  # int(b)
    return (twice((
        data[0] + 1))) * int(view[0] > 3)

def plain(text):
    return int(text)
"""
    assert strip_viper(source) == stripped


def test_a_scheme_that_needs_numpy_is_refused_by_file_and_line(tmp_path, monkeypatch):
    (tmp_path / "float_scheme.py").write_text("from swarmtrack_firmware import scheme\nimport numpy\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="float_scheme.py, line 2: a board has no numpy"):
        bundle(["float_scheme"])


@pytest.mark.parametrize(("board", "version"), [("esp32", 6), ("esp32s3", 6), ("esp32c3", 6), ("pycom", 4)])
def test_each_board_gets_only_its_own_files_and_only_its_owner_can_read_them(site, tmp_path, board, version):
    out = tmp_path / "out"
    said = swarmtrack("build", site, "--board", board, "--out", out).output
    sink, node = contents(out / "node-0"), contents(out / "node-1")
    assert all(data[:2] == bytes((77, version)) for name, data in node.items() if name.endswith(".mpy"))
    assert {name for name in node if not name.endswith(".mpy")} == {
        "main.py",
        "node.json",
        "site.key",
        "update.key",
    }
    names = " ".join(node)
    assert all(part in names for part in ("schemes/frugal", "models/range", "drivers/ld2450"))
    assert not any(part in names for part in ("ctci", "csifp", "rssi", "ublox", "sink", "console", "/board."))
    assert ("espnow" in names, "pycom" in names) == (board != "pycom", board == "pycom")
    assert not any(part in " ".join(sink) for part in ("schemes/frugal", "drivers"))
    assert ("LoRa in EU868 at 868.1 MHz, duty cycle 1%" in said) == (board == "pycom")

    key = read_key(site.with_name("site.key"))
    holders = {name for name, data in contents(out).items() if key in data or key.hex().encode() in data}
    assert holders == {f"{folder.name}/site.key" for folder in out.glob("node-*")} and key.hex() not in said
    assert all(stat.S_IMODE((out / name).stat().st_mode) == 0o600 for name in holders)
    assert (out / ".gitignore").read_text().endswith("\n*\n")


def test_a_build_replaces_an_earlier_one_and_nothing_else(site, tmp_path):
    out = tmp_path / "out"
    swarmtrack("build", site, "--board", "pycom", "--out", out)
    (out / "notes.txt").write_text("mine")
    swarmtrack("build", site, "--board", "esp32", "--out", out)
    before = contents(out)
    assert before["notes.txt"] == b"mine" and not any("pycom" in name for name in before)
    with pytest.raises(InputError, match="needs an empty folder"):
        swarmtrack("build", site, "--board", "esp32", "--out", site.parent)
    site.write_text(site.read_text().replace("[hardware]", "[hardware]\nbattery_pin = 32"))
    with pytest.raises(InputError, match="hardware.battery_pin: pin 32 already serves driver.rx_pin"):
        swarmtrack("build", site, "--board", "esp32", "--out", out)
    assert contents(out) == before


def test_a_board_keeps_power_saving_beside_bluetooth_and_stays_awake_for_a_sensor(site, tmp_path):
    create_site(tmp_path / "beacons", "beacon")
    loaded = load_site(tmp_path / "beacons" / "site.toml")
    configs = node_configs(loaded, load_layout(loaded), "esp32")
    assert [configs[node]["radio_settings"]["bluetooth"] for node in (0, 1)] == [False, True]


@pytest.mark.parametrize(("sensor", "reading_ms"), [("tag", 0), ("ld2450", 250), ("beacon", None)])
def test_in_battery_mode_a_node_is_awake_for_as_long_as_its_sensor_needs(tmp_path, sensor, reading_ms):
    create_site(tmp_path, sensor)
    loaded = load_site(tmp_path / "site.toml", {"radio.battery_mode": True})
    configs = node_configs(loaded, load_layout(loaded), "esp32")
    assert [configs[node]["board_settings"].get("reading_ms") for node in (0, 1)] == [None, reading_ms]


def test_there_is_no_default_key(site, tmp_path):
    key_file = site.with_name("site.key")
    old = read_key(key_file)
    command = ("build", site, "--board", "esp32", "--out", tmp_path / "out")
    with pytest.raises(InputError, match="cannot write a key"):
        swarmtrack(*command, "--new-key")
    assert read_key(key_file) == old
    key_file.unlink()
    with pytest.raises(InputError, match="no default key"):
        swarmtrack(*command)
    assert not (tmp_path / "out").exists()
    swarmtrack(*command, "--new-key")
    assert (tmp_path / "out" / "node-1" / "site.key").read_bytes() == read_key(key_file) != old


def test_a_key_file_is_private_and_survives_an_editor(tmp_path):
    path = tmp_path / "site.key"
    create_key(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    key = read_key(path)
    path.write_bytes(b"\xef\xbb\xbf " + key.hex(" ").upper().encode() + b"\r\n\r\n")
    assert read_key(path) == key


@pytest.mark.parametrize(
    "text", ["", "0" * 32, "5f1c9a7be3d2406881aa9c3e7d0b6f2", "5f1c9a7be3d2406881aa9c3e7d0b6fxy"]
)
def test_a_bad_key_is_refused_without_being_quoted(tmp_path, text):
    (tmp_path / "site.key").write_text(text)
    with pytest.raises(InputError, match="site.key") as error:
        read_key(tmp_path / "site.key")
    assert "5f1c9a7b" not in str(error.value)


def test_no_key_reaches_a_run_folder(site, tmp_path):
    said = swarmtrack("emulate", site, "--set", "target.duration_s=5", "--out", tmp_path / "run").output
    key = read_key(site.with_name("site.key"))
    written = [*contents(tmp_path / "run").values(), said.encode()]
    assert len(written) > 5 and not any(key in data or key.hex().encode() in data for data in written)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, (868.1, 0.01)),
        ({"radio.duty_cycle": 0.1}, (869.525, 0.1)),
        ({"hardware.frequency_mhz": 869}, (869, 0.001)),
        ({"hardware.region": "US915", "radio.duty_cycle": 1}, (915, 1)),
        ({"radio.duty_cycle": 0.5}, "radio.duty_cycle: EU868 at 869.525 MHz allows at most 0.1"),
        ({"hardware.frequency_mhz": 868.6}, "must lie within 863-865, 865-868.6"),
        ({"hardware.power_dbm": 20}, "hardware.power_dbm: .* at most 14"),
        ({"hardware.frequency_mhz": 864, "radio.spreading_factor": 12}, "a full packet takes 8.9 s"),
    ],
)
def test_lora_stays_within_its_band(site, changes, expected):
    loaded = load_site(site, changes | {"radio.profile": "lora"})
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            node_configs(loaded, load_layout(loaded), "esp32")
    else:
        chosen = radio_profile(loaded).channel
        assert (chosen.frequency_mhz, chosen.duty_cycle) == expected
        config = json.dumps(node_configs(loaded, load_layout(loaded), "esp32")[1])
        assert f'"freq_khz": {round(1000 * expected[0])}' in config
