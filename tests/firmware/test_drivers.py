"""Each driver on its vendor's examples, with the host's own constants, on every interpreter."""

import json
import math
import random
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from swarmtrack.boards.bundle import bundle
from swarmtrack.boards.compiler import INTERPRETERS, compile_files
from swarmtrack.boards.strip import strip_viper
from swarmtrack.provision.driver_settings import driver_settings
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.format import WireFormat
from swarmtrack.wire.units import angle_deg
from swarmtrack_firmware.drivers.serial import azimuth
from swarmtrack_protocol.bits import signed
from tests.toolchain import ROOT, run_micropython

ONBOARD = Path(__file__).with_name("onboard")
FIRMWARE = ROOT / "firmware"
MODULES = [
    ".".join(path.relative_to(FIRMWARE).with_suffix("").parts)
    for path in (FIRMWARE / "swarmtrack_firmware/drivers").rglob("[a-z]*.py")
]

# Hi-Link's manual: x -782 mm, y 1713 mm.
RADAR = bytes.fromhex("AAFF0300 0E03B186 10004001") + bytes(16) + b"\x55\xcc"
# u-blox UBX-21004616: revision R10 ends a line with a sequence number, R02 does not.
UUDF = (
    b'\r\n+UUDF:CCF9578E0D8A,-42,20,0,-43,37,"CCF9578E0D89","",15869,23\r\n'
    b'\r\n+UUDF:CCF9578E0D8B,-41,10,4,-42,38,"CCF9578E0D89","",15892,24\r\n'
    b'\r\n+UUDF:CCF9578E0D8A,-42,-10,2,-43,39,"CCF9578E0D89","",15921\r\n'
)
# The example in the anchor's json_2pc.c.
TWR = '{"TWR": {"a16":"2E5C","R":3,"T":8605,"D":343,"P":1695,"Xcm":165,"Ycm":165,"O":14,"V":1,"X":53015,'
TWR += '"Y":60972,"Z":10797}}'
UUID = "E2C56DB5-DFFB-48D2-B060-D0F5A71096E0"
IBEACON = "02011a1aff4c000215" + UUID.replace("-", "") + "00010102c5"

ACOUSTIC = {"kind": "acoustic", "source": 4000, "energy_sigma": 1}
RSSI = {"kind": "rssi", "dbm_at_1m": -59, "path_exponent": 2, "rssi_sigma_db": 4}


def uwb_line(report):
    return f"JS{len(report):04X}{report}\r\n".encode()


def radar_frame(*targets_mm):
    words = [abs(mm) | (mm > 0) << 15 for x, y in targets_mm for mm in (x, y, 0, -360)]
    return RADAR[:4] + struct.pack("<12H", *words, *[0] * (12 - len(words))) + RADAR[-2:]


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stripped")
    for place, source in bundle(MODULES).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_text(strip_viper(source.read_text()))
    return folder


@pytest.fixture(params=["cpython", "micropython", "micropython-old", "wasm"])
def drive(request, tmp_path, stripped):
    """For each list of polls: the frame count, and (time_ms, tag, value, degrees) for each reading."""

    def run(driver, *sessions, board="esp32", **keys):
        overrides = {f"sensor.{key}": value for key, value in keys.items()}
        site = load_site("walk", overrides | {"sensor.driver": driver, "nodes.count": 1})
        layout = load_layout(site)
        config = driver_settings(site, layout, 1, board)
        job = tmp_path / "job.jsonl"
        job.write_text("".join(json.dumps((config, polls)) + "\n" for polls in sessions))
        script = ONBOARD / "drive_sensor.py"
        if request.param == "cpython":
            printed = subprocess.run([sys.executable, script, job], stdout=subprocess.PIPE, check=True).stdout
        else:
            path = None if request.param == "micropython" else [stripped]
            printed = run_micropython(request.param, script, job, path=path)
        outcomes = [json.loads(line) for line in printed.splitlines()]
        assert len(outcomes) == len(sessions)
        scale = WireFormat.of(site, layout).sensors[0]
        return [
            (
                frames,
                [
                    (time_ms, tag, scale.value(level), angle_deg(signed(bearing, 16)))
                    for time_ms, tag, level, bearing in readings
                ],
            )
            for frames, readings in outcomes
        ]

    return run


def polls(*pieces):
    return [(0, piece.hex()) for piece in pieces]


def every_split(data):
    """Whole, cut once anywhere, and byte by byte."""
    cuts = [polls(data[:cut], data[cut:]) for cut in range(len(data))]
    return [*cuts, polls(*(data[i : i + 1] for i in range(len(data))))]


def polar(x_right, y_ahead):
    return pytest.approx(math.hypot(x_right, y_ahead), abs=0.003), degrees(math.atan2(-x_right, y_ahead))


def degrees(radians):
    return pytest.approx(math.degrees(radians), abs=0.1)


@pytest.mark.parametrize("board", ["esp32", "pycom"])
def test_radar_example_split_anywhere(drive, board):
    for outcome in drive({"name": "ld2450"}, *every_split(b"\xaa\xff\x03" + RADAR + b"\xaa"), board=board):
        assert outcome == (1, [(0, 0, *polar(-0.782, 1.713))])


def test_radar_pushes_three_targets_at_once_and_only_the_newest_frame(drive):
    three = radar_frame((2750, 3655), (0, 500), (-5000, 3000))
    [(frames, readings)] = drive(
        {"name": "ld2450"}, [(100, (RADAR + three).hex()), (200, radar_frame().hex())]
    )
    assert frames == 3
    assert readings == [(100, 0, *polar(x, y)) for x, y in [(2.75, 3.655), (0, 0.5), (-5, 3)]]


def test_radar_frame_that_lost_bytes_gives_nothing_and_spares_the_next(drive):
    # With its x reading 55 CC, the next frame supplies a tail just where a cut one expects it.
    following = RADAR[:4] + b"\x55\xcc" + RADAR[6:]
    sessions = [polls(RADAR[:kept], following[:15], following[15:]) for kept in range(29)]
    for outcome in drive({"name": "ld2450"}, *sessions):
        assert outcome == (1, [(0, 0, *polar(0x4C55 / 1000, 1.713))])


def test_mirroring_and_unused_parts(drive):
    distance, _ = polar(-0.782, 1.713)
    mirrored = drive({"name": "ld2450", "mirrored": True}, polls(RADAR), kind="bearing")
    assert mirrored == [(1, [(0, 0, 0, degrees(math.atan2(-0.782, 1.713)))])]
    assert drive({"name": "ld2450"}, polls(RADAR), kind="range") == [(1, [(0, 0, distance, 0)])]


def test_uwb_example_split_anywhere(drive):
    data = uwb_line('{"NewTag":"1122334455667788"}') + b"boot" + uwb_line(TWR)
    for outcome in drive({"name": "makerfabs-uwb"}, *every_split(data)):
        assert outcome == (1, [(0, 0x2E5C, pytest.approx(3.43, abs=0.002), degrees(-math.pi / 4))])


def test_uwb_line_that_lost_a_byte_gives_nothing(drive):
    line = uwb_line(TWR)
    sessions = [polls(line[:at] + line[at + 1 :], line) for at in range(len(line) - 2)]
    assert {len(readings) for _, readings in drive({"name": "makerfabs-uwb"}, *sessions)} == {1}


def test_uwb_follows_only_listed_addresses(drive):
    data = uwb_line(TWR) + uwb_line(
        TWR.replace("2E5C", "0000").replace(":343", ":-4").replace(":165", ":-9", 1)
    )
    [outcome] = drive({"name": "makerfabs-uwb", "addresses": {"7": "0x0000"}}, polls(data))
    assert outcome == (2, [(0, 7, 0, degrees(math.atan2(9, 165)))])


def test_ublox_examples_split_anywhere(drive):
    driver = {"name": "u-connect-locate", "addresses": {"1": "cc:f9:57:8e:0d:8a", "2": "CCF9578E0D8B"}}
    expected = [(0, tag, 0, pytest.approx(deg, abs=0.01)) for tag, deg in [(1, -20), (2, -10), (1, 10)]]
    for outcome in drive(driver, *every_split(b"+STARTUP\r\n" + UUDF), kind="bearing"):
        assert outcome == (3, expected)


@pytest.mark.parametrize(
    ("driver", "sound"),
    [
        ({"name": "ld2450"}, RADAR),
        ({"name": "makerfabs-uwb"}, uwb_line(TWR)),
        ({"name": "u-connect-locate", "addresses": {"1": "CCF9578E0D8A"}}, UUDF[:65]),
    ],
    ids=["ld2450", "uwb", "ublox"],
)
def test_damage_never_raises_and_the_next_frame_is_read(drive, driver, sound):
    draw = random.Random(1)
    sessions = []
    for _ in range(150):
        damaged = bytearray(sound)
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(damaged))
            damaged[at : at + draw.randint(0, 2)] = draw.randbytes(draw.choice([0, 1, 1, 300]))
        sessions.append([(0, damaged.hex()), (0, "0a"), (1, sound.hex())])
    clean, *outcomes = drive(driver, [(1, sound.hex())], *sessions, kind="bearing")
    assert len(clean[1]) == 1
    assert all(readings[-1:] == clean[1] for _, readings in outcomes)


def tone(peak, offset=0):
    """1 kHz, sampled at 16 kHz."""
    return [round(offset + peak * math.sin(2 * math.pi * (i + 0.3) / 16)) for i in range(16)]


def two_periods(received):
    return [(time_ms, received(time_ms)) for time_ms in range(0, 2000, 20)]


def test_inmp441_reads_the_datasheets_tone_as_one_pascal(drive):
    peaks = [420_426, 420_426 / 100, (1 << 23) - 1]
    sessions = [two_periods(lambda _, peak=peak: tone(peak, -peak // 1e7)) for peak in peaks]
    loud, quiet, full = drive({"name": "inmp441"}, *sessions, **ACOUSTIC | {"source": 10_000})
    assert loud[1] == [(time_ms, 0, pytest.approx(1e6, rel=0.002), 0) for time_ms in (960, 1960)]
    assert quiet[1] == [(time_ms, 0, pytest.approx(100, rel=0.002), 0) for time_ms in (960, 1960)]
    assert full[1][0][2] == pytest.approx(((1 << 29) - 1) / 4096 * 10_000 / 15**2)  # saturated


def test_inmp441_hears_only_its_window_and_is_silent_beyond_reach(drive):
    def outside_the_window(time_ms):
        return tone(400_000 if not 660 < time_ms % 1000 < 960 else 1000, offset=50_000)

    faint, missing, stalled = drive(
        {"name": "inmp441"},
        two_periods(outside_the_window),
        two_periods(lambda _: [0]),
        two_periods(lambda _: []),
        **ACOUSTIC,
    )
    assert faint[0] > 20 and faint[1] == []
    assert missing == stalled == (0, [])


@pytest.mark.parametrize("board", ["esp32", "pycom"])
def test_adc_microphone_gives_the_variance_of_its_samples(drive, board):
    noise = np.random.default_rng(2).normal(1900, 300, 64).round()
    [(_, readings)] = drive(
        {"name": "adc-microphone"}, two_periods(lambda _: noise.astype(int).tolist()), board=board, **ACOUSTIC
    )
    assert readings == [(time_ms, 0, pytest.approx(noise.var(), rel=0.003), 0) for time_ms in (960, 1960)]


def test_beacons_are_averaged_over_a_scan_window(drive):
    def advertisements(time_ms):
        return [
            ("c30000123456", -60 - time_ms // 20 % 3, "020106"),
            ("c30000123456", 127, "020106"),
            (f"{time_ms:012x}", -75 if time_ms < 1000 else -80, IBEACON),
            ("0a0b0c0d0e0f", -30, IBEACON.replace("0102c5", "0103c5")),
            *[("0a0b0c0d0e0f", -30, IBEACON[:cut]) for cut in range(0, len(IBEACON), 2)],
        ]

    driver = {"name": "beacon", "addresses": {"5": "C3:00:00:12:34:56", "6": f"{UUID}/1/258"}}
    [(_, readings)] = drive(driver, two_periods(advertisements), **RSSI)
    assert readings == [(960, 5, -61, 0), (960, 6, -75, 0), (1960, 5, -61, 0), (1960, 6, -80, 0)]


@pytest.mark.parametrize("interval_ms", [1000, 1005, 1030])
def test_a_beacon_that_advertises_once_a_period_is_heard_outside_the_window(drive, interval_ms):
    polls_ms = {time_ms // 20 * 20 for time_ms in range(100, 40_000, interval_ms)}
    polls = [
        (time_ms % 1000, [("c30000123456", -60, "")] * (time_ms in polls_ms))
        for time_ms in range(0, 40_000, 20)
    ]
    [(_, readings)] = drive({"name": "beacon", "addresses": {"5": "C3:00:00:12:34:56"}}, polls, **RSSI)
    assert len(readings) >= (40 - 10) // 3 + 1


def test_azimuth_against_atan2():
    for right, ahead in np.random.default_rng(3).integers(-32767, 32768, (3000, 2)).tolist():
        error_deg = angle_deg(azimuth(right, ahead)) - math.degrees(math.atan2(-right, ahead))
        assert abs(error_deg) < 0.1


def test_arithmetic_stays_within_31_bits(stripped):
    assert run_micropython("wasm", ONBOARD / "driver_extremes.py", path=[stripped]).strip() == "840"


@pytest.mark.parametrize("board", ["esp32", "esp32c3", "pycom"])
def test_drivers_compile_for(board):
    sources = bundle(
        [*MODULES, "swarmtrack_firmware.roles.tag", "swarmtrack_firmware.schemes.central.stream"]
    )
    assert all(code[:1] == b"M" for code in compile_files(sources, INTERPRETERS[board]).values())
