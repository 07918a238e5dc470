"""The ports and main.py, as built, on fakes that keep the real modules' limits and errors."""

import json
import shutil
import signal
import subprocess

import numpy as np
import pytest

from swarmtrack.boards.build import write_build
from swarmtrack.boards.node_files import node_configs
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.owner import Owner
from swarmtrack.site import load_layout, load_site
from tests.firmware.air import ESP32, PYCOM, Air
from tests.firmware.replay import ONBOARD

LORA = {"period_s": 2, "radio.profile": "lora", "radio.duty_cycle": 0.1}
RADIOS = {
    "espnow": (ESP32, {}),
    "sx1276": (ESP32, LORA),
    "sx1262": (ESP32, LORA | {"hardware.modem": "sx1262"}),
    "pycom": (PYCOM, LORA),
}
COMMON = {"nodes.health_s": 60, "hardware.battery_pin": 15}


def build(folder, radio, node=1, changes=None, sensor="tag"):
    machine, settings = RADIOS[radio]
    create_site(folder, sensor)
    site = load_site(folder / "site.toml", COMMON | settings | (changes or {}))
    configs = node_configs(site, load_layout(site), machine.board, node)
    write_build(configs, bytes(range(16)), machine.interpreter, folder / "build", Owner(bytes(16)))
    return folder / "build" / f"node-{node}"


def run(radio, folder, *arguments, faults=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = RADIOS[radio][0].start(folder, *map(str, arguments), faults=faults, **pipes)
    try:
        printed, _ = process.communicate(timeout=120)
    finally:
        process.kill()
    return process.returncode, printed


def run_case(radio, folder, case):
    status, printed = run(radio, folder, shutil.copy(ONBOARD / "port_cases.py", folder), case)
    assert status == 0, printed[-3000:]
    return printed


EVERY_RADIO = (
    "silent_receiver",
    "packets_of_no_valid_size",
    "power_saving",
    "errors",
    "peer_that_was_away",
    "flood",
    "busy_channel",
    "timers",
    "packets_are_noticed_by_the_next_tick",
    "radio_off",
    "storage_battery_and_entropy",
)
SOME_RADIOS = (
    ("espnow", "receiver_that_restarts_do_not_cure"),
    ("sx1276", "receiver_that_gives_garbage"),
    ("espnow", "waiting_packet_before_its_timer"),
    ("sx1262", "waiting_packet_before_its_timer"),
    ("espnow", "flood_that_starves_no_timer"),
    ("espnow", "timeout_from_the_real_send"),
    ("sx1262", "timeout_from_the_real_send"),
    ("espnow", "slow_wake"),
    ("sx1276", "slow_wake"),
    ("espnow", "leaking_driver"),
    ("espnow", "burst_while_busy"),
    ("sx1276", "send_that_never_ends"),
    ("sx1276", "packets_after_one_that_was_skipped"),
    ("sx1262", "packets_after_one_that_was_skipped"),
    ("espnow", "listening_idles_the_processor"),
    ("sx1276", "listening_idles_the_processor"),
    ("sx1262", "listening_idles_the_processor"),
    ("pycom", "hashing_left_to_others"),
    ("pycom", "no_open_door"),
)


@pytest.mark.parametrize(
    ("radio", "case"), [*((r, case) for r in RADIOS for case in EVERY_RADIO), *SOME_RADIOS]
)
def test_port(tmp_path, radio, case):
    run_case(radio, build(tmp_path, radio), case)


@pytest.mark.parametrize("radio", ["espnow", "sx1276", "sx1262"])
@pytest.mark.parametrize("case", ["radio_off", "trimmed_sleep"])
def test_sleeping_port(tmp_path, radio, case):
    run_case(radio, build(tmp_path, radio, changes={"radio.battery_mode": True}), case)


@pytest.mark.parametrize(
    ("radio", "changes", "share"),
    [
        ("sx1262", {"radio.duty_cycle": None, "hardware.frequency_mhz": 864}, 0.001),
        ("pycom", {"radio.duty_cycle": None}, 0.01),
        ("sx1276", {"radio.spreading_factor": 12, "period_s": 10}, 0.1),
    ],
)
def test_no_hour_holds_more_airtime_than_the_band_allows(tmp_path, radio, changes, share):
    printed = run_case(radio, build(tmp_path, radio, changes=changes), "duty_cycle")
    start_s, end_s = np.array(json.loads(printed.splitlines()[-1])).T / 1e6
    busiest_s = max((np.minimum(end_s, at_s + 3600) - start_s.clip(at_s)).clip(0).sum() for at_s in start_s)
    assert 0.75 * share <= busiest_s / 3600 <= share


@pytest.mark.parametrize(
    ("radio", "power_dbm"), [("sx1276", 13), ("sx1276", 18), ("sx1276", 20), ("sx1262", 20)]
)
def test_a_modem_sends_at_the_stated_power_and_with_a_crc(tmp_path, radio, power_dbm):
    changes = {"hardware.region": "US915", "hardware.power_dbm": power_dbm, "radio.duty_cycle": 0.01}
    printed = run_case(radio, build(tmp_path, radio, changes=changes), "power_and_crc")
    assert printed.splitlines()[-1] == f"{power_dbm} True"


@pytest.mark.parametrize(
    ("radio", "changes", "message"),
    [
        ("sx1276", {"hardware.power_dbm": 18}, "only 1% of the time"),
        ("espnow", {"hardware.channel": 12}, "only channels 1 to 11"),
    ],
)
def test_what_a_radio_cannot_do_is_refused(tmp_path, radio, changes, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, radio, changes=changes)


@pytest.mark.parametrize("radio", ["espnow", "pycom"])
def test_a_crash_is_kept_once_and_the_board_resets(tmp_path, radio):
    folder = build(tmp_path, radio)
    (folder / "swarmtrack_firmware" / "net" / "reports.mpy").unlink()
    status, printed = run(radio, folder, "main.py")
    record = folder / "crash.txt"
    assert status == 3 and printed.endswith("[reset]\n") and "ImportError" in record.read_text()
    written_ns = record.stat().st_mtime_ns
    assert run(radio, folder, "main.py") == (status, printed)
    assert record.stat().st_mtime_ns == written_ns


def test_the_watchdog_resets_a_board_that_hangs_and_this_is_kept(tmp_path):
    folder = build(tmp_path, "espnow")
    (folder / "hang.py").write_text(
        "import time, main, swarmtrack_firmware.roles.node as node\n"
        "node.Node.on_timer = lambda *_: time.sleep_ms(30000)\n"
        "main.main()\n"
    )
    assert run("espnow", folder, "hang.py") == (3, "\n[watchdog]\n")
    assert not (folder / "crash.txt").exists()
    run("espnow", folder, "hang.py", faults={"reset_cause": 3})
    assert "watchdog" in (folder / "crash.txt").read_text()


@pytest.mark.parametrize("radio", ["espnow", "pycom"])
def test_ctrl_c_leads_back_to_the_repl(tmp_path, radio):
    folder = build(tmp_path, radio, node=0)
    (folder / "then.py").write_text(
        "import time, main\nmain.main()\ntime.sleep_ms(500000)\nprint('still here')\n"
    )
    process = RADIOS[radio][0].start(folder, "then.py", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()  # the sink's first frame
    process.send_signal(signal.SIGINT)
    assert process.stdout.read().endswith(b"still here\n")
    process.communicate()
    assert not (folder / "crash.txt").exists()


def test_ctrl_c_also_stops_a_board_that_keeps_crashing(tmp_path):
    folder = build(tmp_path, "espnow")
    (folder / "node.json").write_text("{")
    code = """
import main, time
def sleep_ms(milliseconds):
    if milliseconds > 1000:
        raise KeyboardInterrupt
time.sleep_ms = sleep_ms
main.main()
"""
    status, printed = run("espnow", folder, "-c", code)
    assert status == 0 and "ValueError" in printed and "swarmtrack stopped" in printed


def test_a_board_writes_its_flash_only_when_it_boots(tmp_path):
    folder = build(tmp_path, "espnow")
    air = Air(ESP32, lambda *_: -60, 500)
    try:
        for seconds in (5, 2000, 5):
            air.power_on(1, folder)
            air.run(seconds)
            air.power_off(1)
    finally:
        air.close()
    assert air.transmissions
    assert json.loads((folder / "nvs.json").read_text())[1] == 3


def test_a_host_that_stops_reading_costs_the_sink_little_time(tmp_path):
    folder = build(tmp_path, "espnow", node=0)
    (folder / "stall.py").write_text(
        """
import time, world
from swarmtrack_firmware.ports.console import Console
written = []
console = Console(None, lambda piece: time.sleep_ms(500) if world.now_us < 100e6 else written.append(piece))
stalled_us = 0
while world.now_us < 120e6:
    console.write(b"frame\\n")
    before_us = world.now_us
    wait_ms = console.drain()
    stalled_us += world.now_us - before_us
    time.sleep_ms(wait_ms)
print(stalled_us / 1e6, console.dropped, set(b"".join(written).split()) == {b"frame"})
"""
    )
    stalled_s, dropped, is_whole = run("espnow", folder, "stall.py")[1].split()
    assert float(stalled_s) < 6 and int(dropped) > 0 and is_whole == "True"


@pytest.mark.parametrize("radio", RADIOS)
def test_the_self_test_passes_and_sends_nothing(tmp_path, radio):
    code = (
        "import world, swarmtrack_firmware.ports.selftest as test; print(test.run()['packets'], world.sent)"
    )
    assert run(radio, build(tmp_path, radio), "-c", code, faults={"pin_mv": 2000}) == (0, "0 []\n")


def test_a_running_node_holds_none_of_the_self_test(tmp_path):
    code = """
import main, sys, time
def sleep_ms(milliseconds):
    if milliseconds != 1000:  # main.py's own pause
        raise KeyboardInterrupt
time.sleep_ms = sleep_ms
main.main()
print(*sys.modules)
"""
    status, printed = run("pycom", build(tmp_path, "pycom"), "-c", code)
    assert (
        status == 0 and "link.header" in printed and "selftest" not in printed and "stopwatch" not in printed
    )


def test_both_radios_start_before_the_heap_grows(tmp_path):
    folder = build(tmp_path, "espnow", sensor="beacon")
    code = (
        "import world, swarmtrack_firmware.ports.assembly as parts; "
        "board = parts.assemble(); print(type(board.driver.bus).__name__, world.has_heap_grown())"
    )
    assert run("espnow", folder, "-c", code) == (0, "BLE True\n")


def outage(tmp_path, radio, file_system, sectors, reports):
    folder = build(tmp_path, radio, node=0)
    script = shutil.copy(ONBOARD / "outage.py", folder)
    status, printed = run(radio, folder, "-X", "heapsize=8M", script, file_system, sectors, reports)
    assert status == 0, printed[-3000:]
    result = json.loads(printed.splitlines()[-1])
    assert result["frames"] + result["lost"] == result["written"]
    assert result["dropped"] == result["unheard"] == 0 and 9500 < result["bytes_per_s"] < 11520
    return result


@pytest.mark.parametrize(("radio", "file_system"), [("espnow", "VfsLfs2"), ("pycom", "host")])
def test_a_sink_keeps_an_outage_in_files_and_resends_it_while_it_serves_the_radio(
    tmp_path, radio, file_system
):
    result = outage(tmp_path, radio, file_system, 128, 2000)
    assert result["files"] > 2 and result["lost"] == 0


@pytest.mark.parametrize("file_system", ["VfsLfs2", "VfsFat"])
def test_a_sink_leaves_room_on_a_small_file_system_and_then_stops_writing(tmp_path, file_system):
    result = outage(tmp_path, "espnow", file_system, 64, 6000)
    assert result["lost"] > 0 and result["files"] > 4 and 60_000 < result["free"] < 90_000
    assert result["erasures"] < 5 * 4 * result["files"]
