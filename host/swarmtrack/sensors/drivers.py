"""One description for each driver: the part that gives a node its readings.

`swarmtrack init --help` lists them, so this module imports nothing that is slow to load.
"""

import math
from dataclasses import dataclass, field

ESP32_ONLY_BUSES = ("i2s", "bluetooth")


@dataclass(frozen=True, kw_only=True)
class Part:
    name: str  # the value of `sensor.driver.name`
    kinds: tuple[str, ...]  # the sensor kinds that its readings can serve
    keys: tuple[str, ...]  # those of `[sensor.driver]` that it reads
    starter: str  # the `[sensor]` table that `init` writes

    # The firmware's modules. Without them a node opens no hardware.
    module: str | None = None  # in `drivers`
    bus: str | None = None  # in `drivers.buses`, less the port's name

    # Of a part on a serial line.
    baud: int = 0
    step_m: float = 0  # its unit of distance

    # Of a microphone, by port: the energy that one unit of the driver's mean square stands for.
    energy_per_square: dict[str, float] = field(default_factory=dict)

    # Of a part that knows tags by their addresses.
    example_address: str = ""
    needs_addresses: bool = False  # it also hears strangers
    takes_ibeacons: bool = False


_SERIAL_KEYS = ("rx_pin", "tx_pin", "baud", "mirrored")
_POLAR_KINDS = ("range-bearing", "range", "bearing")

LD2450 = Part(
    name="ld2450",
    kinds=_POLAR_KINDS,
    keys=_SERIAL_KEYS,
    module="ld2450",
    bus="uart",
    baud=256_000,
    step_m=0.001,
    starter="""\
kind = "range-bearing"
reach_m = 6
field_of_view_deg = 120
range_sigma_m = 0.2
bearing_sigma_deg = 5

[sensor.driver]
name = "ld2450"             # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
""",
)

MAKERFABS_UWB = Part(
    name="makerfabs-uwb",
    kinds=_POLAR_KINDS,
    keys=(*_SERIAL_KEYS, "addresses"),
    module="makerfabs",
    bus="uart",
    baud=115_200,
    step_m=0.01,
    example_address="2E5C",
    starter="""\
kind = "range-bearing"
reach_m = 30
field_of_view_deg = 120
range_sigma_m = 0.1
bearing_sigma_deg = 5

[sensor.driver]
name = "makerfabs-uwb"      # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
""",
)

U_CONNECT_LOCATE = Part(
    name="u-connect-locate",
    kinds=("bearing",),
    keys=(*_SERIAL_KEYS, "addresses"),
    module="ublox",
    bus="uart",
    baud=115_200,
    example_address="CCF9578E0D8A",
    needs_addresses=True,
    starter="""\
kind = "bearing"
reach_m = 15
field_of_view_deg = 160
bearing_sigma_deg = 5

[sensor.driver]
name = "u-connect-locate"   # its TX goes to rx_pin: 32 on an ESP32, 4 on an S3 or C3, P4 on a Pycom
addresses = { 1 = "CCF9578E0D8A" }  # put your tag's instance id here
""",
)

# A tone of 1 Pa RMS peaks at 420,426 of the INMP441's 24-bit steps; the driver drops two bits.
_INMP441_MPA_PER_STEP = 1000 * 4 * math.sqrt(2) / 420_426

INMP441 = Part(
    name="inmp441",
    kinds=("acoustic",),
    keys=("sck_pin", "ws_pin", "sd_pin", "window_share"),
    module="inmp441",
    bus="i2s",
    energy_per_square={"esp32": _INMP441_MPA_PER_STEP**2 / 256},  # in mPa²
    starter="""\
kind = "acoustic"
reach_m = 10
source = 4000               # the target's energy at 1 m, in mPa squared: 70 dB SPL
energy_sigma = 20

[sensor.driver]
name = "inmp441"            # SCK, WS, SD: pins 32, 33, 34 on an ESP32; 4, 5, 6 on an S3 or C3
""",
)

ADC_MICROPHONE = Part(
    name="adc-microphone",
    kinds=("acoustic",),
    keys=("adc_pin", "window_share"),
    module="adc_microphone",
    bus="adc",
    # In squared 12-bit steps. An ESP32 gives its samples as 16 bits.
    energy_per_square={"esp32": (1 / 16) ** 2 / 64, "pycom": 1 / 64},
    starter="""\
kind = "acoustic"
reach_m = 10
source = 10000              # the target's energy at 1 m, in ADC steps squared
energy_sigma = 50

[sensor.driver]
name = "adc-microphone"     # on pin 34 of an ESP32, 4 of an S3 or C3, P16 of a Pycom
""",
)

BEACON = Part(
    name="beacon",
    kinds=("rssi",),
    keys=("addresses", "window_share"),
    module="beacon",
    bus="bluetooth",
    example_address="C3:00:00:12:34:56",
    needs_addresses=True,
    takes_ibeacons=True,
    starter="""\
kind = "rssi"
reach_m = 15
dbm_at_1m = -59
path_exponent = 2.2         # 2 in the open, 3 or more through walls
rssi_sigma_db = 4

[sensor.driver]
name = "beacon"
addresses = { 1 = "C3:00:00:12:34:56" }  # put your beacon's here, or "UUID/major/minor" for an iBeacon
""",
)

TAG = Part(
    name="tag",
    kinds=("rssi",),
    keys=("tags",),
    starter="""\
kind = "rssi"
reach_m = 15
dbm_at_1m = -40
path_exponent = 2.2         # 2 in the open, 3 or more through walls
rssi_sigma_db = 4

[sensor.driver]
name = "tag"                # no sensor: the nodes hear one more board, which the target carries
tags = [101]                # flash that board with --node 101
""",
)

PARTS = {
    part.name: part
    for part in (LD2450, MAKERFABS_UWB, U_CONNECT_LOCATE, INMP441, ADC_MICROPHONE, BEACON, TAG)
}
