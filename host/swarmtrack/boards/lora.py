"""A LoRa radio's settings: its band, the prices that keep the duty cycle, and the modem's wiring."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from ..radios.profile import radio_profile
from ..site.hardware import ModemPins
from ..site.model import Site

HOUR_S = 3600
BURST_S = 360  # how much waiting time a quiet node may save up
MAX_PACKET_BYTES = 250
HALF_CHANNEL_MHZ = 0.0625
ASSUMED_REGION = "EU868"


class Band(NamedTuple):
    low_mhz: float
    high_mhz: float
    duty_cycle: float
    max_power_dbm: int = 20
    usual_mhz: float | None = None


BANDS = {
    "EU868": (
        Band(865, 868.6, 0.01, 14, 868.1),
        Band(869.4, 869.65, 0.1, 20, 869.525),
        Band(863, 865, 0.001, 14),
        Band(868.7, 869.2, 0.001, 14),
        Band(869.7, 870, 0.01, 14),
    ),
    "US915": (Band(902, 928, 1, usual_mhz=915),),
    "AU915": (Band(915, 928, 1, usual_mhz=916.8),),
    "AS923": (Band(915, 928, 0.01, 14, 923.2),),
    "IN865": (Band(865, 867, 1, usual_mhz=865.4025),),
}

# The modem and its wiring where the site file names none.
MODEMS = {
    "esp32": ("sx1276", ModemPins(sck=5, mosi=27, miso=19, cs=18, reset=23, irq=26, busy=25)),
    "esp32s3": ("sx1262", ModemPins(sck=9, mosi=10, miso=11, cs=8, reset=12, irq=14, busy=13)),
    "esp32c3": ("sx1262", ModemPins(sck=10, mosi=7, miso=2, cs=8, reset=0, irq=3, busy=1)),
}
MIP_PACKAGES = {"SX1262": ("lora-sync", "lora-sx126x"), "SX1276": ("lora-sync", "lora-sx127x")}


@dataclass(frozen=True)
class Channel:
    region: str
    frequency_mhz: float
    duty_cycle: float

    def __str__(self) -> str:
        return f"LoRa in {self.region} at {self.frequency_mhz:g} MHz, duty cycle {100 * self.duty_cycle:g}%"


def channel(site: Site) -> Channel:
    """The duty cycle is the site's, or the band's where that is less and the site names none."""
    hardware, wanted = site.hardware, site.radio.duty_cycle
    region = hardware.region or ASSUMED_REGION
    bands = BANDS[region]
    usual = [band for band in bands if band.usual_mhz]
    frequency_mhz = hardware.frequency_mhz or (
        next((band for band in usual if band.duty_cycle >= wanted), usual[-1]).usual_mhz
    )
    assert frequency_mhz
    for band in bands:
        if band.low_mhz + HALF_CHANNEL_MHZ <= frequency_mhz <= band.high_mhz - HALF_CHANNEL_MHZ:
            break
    else:
        listed = ", ".join(f"{band.low_mhz:g}-{band.high_mhz:g}" for band in sorted(bands))
        raise InputError(
            f"hardware.frequency_mhz: in {region} the 125 kHz channel must lie within {listed} MHz"
        )
    place = f"{region} at {frequency_mhz:g} MHz"
    if wanted > band.duty_cycle and "duty_cycle" in site.radio.model_fields_set:
        raise InputError(f"radio.duty_cycle: {place} allows at most {band.duty_cycle:g}")
    if hardware.power_dbm > band.max_power_dbm:
        raise InputError(f"hardware.power_dbm: {place} allows at most {band.max_power_dbm}")
    return Channel(region, frequency_mhz, min(wanted, band.duty_cycle))


def lora_settings(site: Site, board: str) -> dict[str, Any]:
    """What the board's LoRa radio is made with."""
    chosen = channel(site)
    frequency_khz = round(1000 * chosen.frequency_mhz)
    values = _prices(site, chosen.duty_cycle)
    if board != "pycom":
        return values | _modem(site, board, frequency_khz)
    return values | {
        "region": chosen.region,
        "frequency_khz": frequency_khz,
        "power_dbm": site.hardware.power_dbm,
        "spreading_factor": site.radio.spreading_factor,
    }


def _prices(site: Site, duty_cycle: float) -> dict[str, int]:
    """In any hour a node pays at most that hour, its savings and one packet on credit."""
    profile = radio_profile(site)
    longest_s = profile.airtime_s(MAX_PACKET_BYTES)
    spare_s = HOUR_S * duty_cycle - longest_s
    if spare_s < longest_s:
        raise InputError(
            f"radio.spreading_factor: a full packet takes {longest_s:.1f} s, "
            f"too much of the {HOUR_S * duty_cycle:.1f} s an hour that the duty cycle allows"
        )
    price = (HOUR_S + BURST_S) / spare_s if duty_cycle < 1 else 0
    # Airtime grows in steps; this line lies above them all.
    byte_s = (longest_s - profile.airtime_s(10)) / (MAX_PACKET_BYTES - 10)
    packet_s = max(profile.airtime_s(size) - byte_s * size for size in range(1, MAX_PACKET_BYTES + 1))
    return {
        "packet_us": math.ceil(1e6 * packet_s),
        "byte_us": math.ceil(1e6 * byte_s),
        "packet_price_ms": math.ceil(1000 * price * packet_s),
        "byte_price_ms": math.ceil(1000 * price * byte_s),
        "burst_ms": 1000 * BURST_S,
        "backoff_ms": round(1000 * profile.backoff_s),
    }


def _modem(site: Site, board: str, frequency_khz: int) -> dict[str, Any]:
    hardware = site.hardware
    modem, pins = hardware.modem or MODEMS[board][0], hardware.modem_pins or MODEMS[board][1]
    radio: dict[str, Any] = {
        "freq_khz": frequency_khz,
        "sf": site.radio.spreading_factor,
        "bw": "125",
        "coding_rate": 5,
        "preamble_len": 8,
        "output_power": hardware.power_dbm,
    }
    options: dict[str, Any] = {"lora_cfg": radio}
    if modem == "sx1276":
        radio["tx_ant"] = "PA_BOOST"  # the output that the common modules wire to the antenna
        lines = {"reset": pins.reset, "dio0": pins.irq}
    elif pins.busy is None:
        raise InputError("hardware.modem_pins: an sx1262 needs `busy` too")
    else:
        lines = {"reset": pins.reset, "dio1": pins.irq, "busy": pins.busy}
        if hardware.tcxo_v:
            options["dio3_tcxo_millivolts"] = round(1000 * hardware.tcxo_v)
    spi = [pins.sck, pins.mosi, pins.miso, pins.cs]
    return {"chip": modem.upper(), "spi": spi, "pins": lines, "options": options}
