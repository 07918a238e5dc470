"""`swarmtrack flash` through real mpremote, against MicroPython's REPL on a pseudo-terminal."""

import contextlib
import json
import os
import pty
import re
import select
import threading
import tty
from types import SimpleNamespace

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from swarmtrack.boards import flash
from swarmtrack.boards.compiler import INTERPRETERS
from swarmtrack.boards.device import Device
from swarmtrack.boards.node_files import node_configs
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.provision.keys import read_key
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.timing import board_times
from tests.firmware.air import ESP32, Air
from tests.host.test_build import contents, swarmtrack

RADAR_FRAME = "AAFF03000E03B18610004001" + "00" * 16 + "55CC"


@contextlib.contextmanager
def plugged_in(folder, cable=lambda data: data, **faults):
    """A port with a board behind it. `cable` sees what the host sends, and unplugs it by returning None."""
    folder.mkdir(exist_ok=True)
    (host_end, port), (board_end, console) = pty.openpty(), pty.openpty()
    tty.setraw(port)
    tty.setraw(console)
    board = ESP32.start(folder, faults=faults, stdin=console, stdout=console, stderr=console)
    os.close(console)
    stop = threading.Event()

    def carry():
        data = b""
        with contextlib.suppress(OSError):
            while not stop.is_set():
                for end in select.select([host_end, board_end], [], [], 0.05)[0]:
                    data = os.read(end, 4096)
                    if end == board_end:
                        os.write(host_end, data)
                    elif (data := cable(data)) is None:
                        raise OSError
                    else:
                        os.write(board_end, data)
        if data is not None:
            stop.wait()
        os.close(host_end)

    while b">>> " not in os.read(board_end, 4096):
        pass
    thread = threading.Thread(target=carry)
    thread.start()
    try:
        yield os.ttyname(port)
    finally:
        stop.set()
        thread.join()
        board.kill()
        board.wait()
        os.close(port)
        os.close(board_end)


@pytest.fixture
def site(tmp_path):
    create_site(tmp_path / "site", "ld2450")
    return tmp_path / "site" / "site.toml"


def run_flash(site, port, *options, node=1):
    return swarmtrack("flash", site, "--node", node, "--port", port, "--board", "esp32", *options).output


def test_an_interrupted_copy_is_finished_by_a_second_and_nothing_is_erased(site, tmp_path):
    board = tmp_path / "board"
    board.mkdir()
    own = {"main.py": b"print('mine')\n", "main-1.bak": b"older", "boot.py": b"pass\n"}
    for name, data in own.items():
        (board / name).write_bytes(data)
    carried = []

    def unplug_midway(data):
        carried.append(len(data))
        return data if sum(carried) < 50_000 else None

    with (
        plugged_in(board, unplug_midway) as port,
        pytest.raises(InputError, match="run the same command again"),
    ):
        run_flash(site, port)
    assert list(board.rglob("*.mpy")) and not (board / "main.py").exists()

    (board / "crash.txt").write_text("ValueError: \x1b[2Jearlier")
    with plugged_in(board, uart=RADAR_FRAME) as port:
        said = run_flash(site, port)
    files = contents(board)
    assert "Self-test passed" in said and "sensor frames" in said and "ValueError: [2Jearlier" in said
    assert (files["main-2.bak"], files["main-1.bak"], files["boot.py"]) == tuple(own.values())
    key = read_key(site.with_name("site.key"))
    assert files["site.key"] == key and key.hex() not in said and "copy.part" not in files

    air = Air(ESP32, lambda *_: -60, 500)
    with contextlib.closing(air):
        air.power_on(1, board)
        air.run(20)
    assert air.transmissions, "the flashed node does not look for its network"

    with plugged_in(board) as port:
        with pytest.raises(InputError, match="the sensor sends nothing"):
            run_flash(site, port, node=2)
        assert "of which 0 had to be copied" in run_flash(site, port, "--no-self-test", node=2)


def test_modules_of_an_earlier_release_are_removed_and_nothing_of_the_users(site, tmp_path):
    board = tmp_path / "board"
    # The folder `settings` would hide the module of that name.
    stale = [
        "swarmtrack_firmware/duty.mpy",
        "swarmtrack_firmware/settings/old/a.mpy",
        "swarmtrack_protocol/b.mpy",
        "plugin_nearest_0123abcd.mpy",
    ]
    own = [
        "plugin_mine.mpy",
        "lib/lora/modem.mpy",
        "swarmtrack_notes/c.mpy",
        "swarmtrack_firmware/notes/wiring.txt",
    ]
    for name in stale + own:
        (board / name).parent.mkdir(parents=True, exist_ok=True)
        (board / name).write_bytes(b"M")
    with plugged_in(board, uart=RADAR_FRAME) as port:
        assert "Self-test passed" in run_flash(site, port)
    assert [name for name in stale + own if (board / name).exists()] == own
    assert (board / "main.py").exists()


def test_the_first_boards_times_are_saved_and_a_later_one_is_only_held_against_them(site, tmp_path):
    site.chmod(0o640)
    written, board = site.read_text(), tmp_path / "board"
    with plugged_in(board, work_us=6000, wake_ms=55) as port:
        said = run_flash(site, port, node=0)
    measured = load_site(site)
    assert re.search(r"this board +emulator\n.*\n.*\nWaking the radio, ms +[67]\d\.?\d* +30\n", said)
    assert site.read_text().startswith(written) and site.stat().st_mode & 0o777 == 0o640
    assert board_times(measured).packet_ms == pytest.approx(measured.hardware.times.packet_ms)
    assert board_times(measured).packet_ms > 6 and board_times(measured).wake_ms >= 55
    config = node_configs(measured, load_layout(measured), "esp32", 0)[0]
    assert json.loads((board / "node.json").read_text()) == json.loads(json.dumps(config))
    assert (board / "main.py").exists()

    written = site.read_text()
    with plugged_in(board, work_us=6000, wake_ms=150) as port:
        said = run_flash(site, port, node=0)
    assert re.search(r"much slower.* set wake_ms = 1\d\d in", said) and site.read_text() == written


def test_drift_in_sleep_is_timed_against_this_computer(site, tmp_path, monkeypatch):
    site.write_text(site.read_text().replace("[radio]", "[radio]\nbattery_mode = true"))
    timed_lines = Device.timed_lines

    def after_oversleeping(device, code):
        """By 50 ms in 5 s, on a line that jitters. The fake board's time passes at once."""
        for number, (_, line) in enumerate(timed_lines(device, code)):
            side, board_us = line.split()
            yield int(board_us) / 1e6 + 0.05 * (side == "after") + number % 7 / 1000, line

    monkeypatch.setattr(Device, "timed_lines", after_oversleeping)
    with plugged_in(tmp_path / "board") as port:
        run_flash(site, port, node=0)
    assert load_site(site).hardware.times.sleep_drift_ppm == pytest.approx(10_000, rel=0.02)


def test_a_byte_damaged_on_the_cable_is_noticed(site, tmp_path):
    board = plugged_in(tmp_path / "board", lambda data: data.replace(b"w(b'M", b"w(b'N"))
    with board as port, pytest.raises(InputError, match="damaged on its way"):
        run_flash(site, port)
    assert not list((tmp_path / "board").rglob("*.mpy"))


def test_lora_needs_a_region_and_its_driver_is_installed_where_missing(site, tmp_path, monkeypatch):
    site.write_text(site.read_text().replace('profile = "espnow"', 'profile = "lora"'))
    board = tmp_path / "board"
    board.mkdir()
    (board / "lora.py").write_text("")
    tools = []

    def note_and_stop(*command):
        tools.append(command)
        raise InputError("stopped")

    monkeypatch.setattr(flash, "_run_tool", note_and_stop)
    with plugged_in(board) as port:
        with pytest.raises(InputError, match="hardware.region"):
            run_flash(site, port)
        site.write_text(site.read_text().replace("[hardware]", '[hardware]\nregion = "EU868"'))
        with pytest.raises(InputError, match="stopped"):
            run_flash(site, port)
    assert tools == [("mpremote", "connect", port, "resume", "mip", "install", "lora-sync", "lora-sx127x")]


@pytest.mark.parametrize(("board", "offset"), [("esp32", 0x1000), ("esp32s3", 0), ("esp32c3", 0)])
@pytest.mark.parametrize("erase", [False, True])
def test_esptool_takes_the_command_for_an_image(tmp_path, monkeypatch, board, offset, erase):
    import esptool

    parsed = {}
    monkeypatch.setattr(
        esptool.cli.commands["write-flash"], "callback", lambda **options: parsed.update(options)
    )
    monkeypatch.setattr(esptool.cli, "callback", None)
    monkeypatch.setattr(flash, "_run_tool", lambda tool, *words: esptool.main(list(words)))
    image = tmp_path / "micropython.bin"
    image.write_bytes(b"\xe9" + bytes(99))
    flash.install_image(str(tmp_path / "port"), board, image, erase)
    [(address, file)] = parsed["addr_filename"]
    file.close()
    assert (address, file.name, parsed["erase_all"]) == (offset, str(image), erase)


def usb_port(name, product, location):
    port = ListPortInfo(str(name), True)
    port.vid, port.pid, port.serial_number, port.location = 0x303A, product, hex(product), location
    return port


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.setattr(flash, "_run_tool", lambda *_: None)
    monkeypatch.setattr(flash, "RECONNECT_S", 0)
    (tmp_path / "micropython.bin").write_bytes(b"\xe9")
    return tmp_path / "micropython.bin"


def test_a_board_that_comes_back_renamed_after_its_image_is_followed(site, tmp_path, image, monkeypatch):
    before, link = usb_port(tmp_path / "ttyACM0", 0x1001, "1-2:1.0"), tmp_path / "by-id"
    link.symlink_to(before.device)
    neighbour = usb_port(tmp_path / "ttyACM1", 0x4001, "1-3:1.0")
    with plugged_in(tmp_path / "board") as port:
        # It lingers, dead, then vanishes, then is another product under another name.
        listings = iter([[before, neighbour], [before, neighbour], [neighbour], [neighbour]])
        after = [neighbour, usb_port(port, 0x4001, "1-2:1.1")]
        monkeypatch.setattr(list_ports, "comports", lambda: next(listings, after))
        assert f"is starting on the esp32 at {port}" in run_flash(
            site, link, "--image", image, "--no-self-test"
        )


def test_a_board_that_stays_away_after_its_image_is_given_up(site, tmp_path, image, monkeypatch):
    monkeypatch.setattr(list_ports, "comports", list)
    monkeypatch.setattr(flash, "FIRST_BOOT_S", 0)
    with pytest.raises(InputError, match="image is installed.*reset button"):
        run_flash(site, tmp_path / "ttyACM0", "--image", image)


def test_mistakes_are_refused_before_a_board_is_touched(site, tmp_path):
    port = tmp_path / "no-such-port"
    for options, message in [
        ((), "no-such-port: cannot open it"),
        (("--erase",), "needs --image"),
        (("--image", site), "not an ESP32 image"),
        (("--node", 77), "no such node or tag"),
    ]:
        with pytest.raises(InputError, match=message):
            run_flash(site, port, *options)


@pytest.mark.parametrize(
    ("probe", "board"),
    [
        (("esp32", "Generic ESP32 module with ESP32", (1, 26, 1), 11014), "esp32"),
        (("esp32", "Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", (1, 23, 0), 11014), "esp32s3"),
        (("esp32", "ESP32C3 module with ESP32-C3", (1, 25, 0), 12038), "esp32c3"),
        (("LoPy4", "", (1, 11, 0), 0), "pycom"),
    ],
)
def test_a_board_is_known_by_what_it_says_of_itself(probe, board):
    device = Device(SimpleNamespace(exec=lambda code: repr(probe).encode()))
    assert (device.board, device.interpreter) == (board, INTERPRETERS[board])


def test_an_old_micropython_is_refused():
    device = Device(
        SimpleNamespace(exec=lambda code: b"('esp32', 'ESP32 module with ESP32', (1, 19, 1), 10246)")
    )
    with pytest.raises(InputError, match="1.19, which is too old"):
        _ = device.interpreter
