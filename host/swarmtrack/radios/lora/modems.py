"""The LoRa modems that boards carry: their wiring, and their drivers' settings."""

from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt

from ...errors import InputError
from ...inputs.section import Section
from ..base import BoardRadio, Library
from ..processors import PROCESSORS

if TYPE_CHECKING:
    from ..table import RadioHardware
    from .bands import Channel

# The modulation, the same on every board. These are a Pycom's defaults.
BANDWIDTH_KHZ = 125
SYMBOLS_PER_BLOCK = 5  # coding rate 4/5
PREAMBLE_SYMBOLS = 8


class ModemPins(Section):
    sck: NonNegativeInt
    mosi: NonNegativeInt
    miso: NonNegativeInt
    cs: NonNegativeInt
    reset: NonNegativeInt
    irq: NonNegativeInt  # DIO1 of an SX1262, DIO0 of an SX1276
    busy: NonNegativeInt | None = None  # an SX1262's


# The modem and its wiring where the site file names none.
MODEMS = {
    "esp32": ("sx1276", ModemPins(sck=5, mosi=27, miso=19, cs=18, reset=23, irq=26, busy=25)),
    "esp32s3": ("sx1262", ModemPins(sck=9, mosi=10, miso=11, cs=8, reset=12, irq=14, busy=13)),
    "esp32c3": ("sx1262", ModemPins(sck=10, mosi=7, miso=2, cs=8, reset=0, irq=3, busy=1)),
}
MIP_PACKAGES = {"sx1262": ("lora-sync", "lora-sx126x"), "sx1276": ("lora-sync", "lora-sx127x")}
# Above this an SX1276 is in its high-power mode, which section 5.4.3 of its data sheet limits in time.
SX1276_STEADY_DBM = 17
SX1276_HIGH_POWER_DUTY_CYCLE = 0.01


def waking_pin(hardware: "RadioHardware", board: str) -> int | None:
    """The modem's interrupt line, if that can wake this kind of board."""
    if board not in MODEMS:
        return None
    pin = (hardware.modem_pins or MODEMS[board][1]).irq
    return pin if pin in PROCESSORS[board].waking_pins else None


def pycom_modem(channel: "Channel") -> BoardRadio:
    settings = {
        "region": channel.region,
        "frequency_khz": channel.frequency_khz,
        "power_dbm": channel.hardware.power_dbm,
        "spreading_factor": channel.radio.spreading_factor,
    }
    return BoardRadio("pycom_radio", settings)


def spi_modem(channel: "Channel", board: str) -> BoardRadio:
    """Beside an ESP32. The options are those of micropython-lib's `lora`."""
    hardware = channel.hardware
    usual_modem, usual_pins = MODEMS[board]
    modem, pins = hardware.modem or usual_modem, hardware.modem_pins or usual_pins
    lora_cfg = {
        "freq_khz": channel.frequency_khz,
        "sf": channel.radio.spreading_factor,
        "bw": str(BANDWIDTH_KHZ),
        "coding_rate": SYMBOLS_PER_BLOCK,
        "preamble_len": PREAMBLE_SYMBOLS,
        "crc_en": True,  # an SX1276 starts without, and its driver leaves it so
        "output_power": hardware.power_dbm,
    }
    options: dict[str, Any] = {"lora_cfg": lora_cfg}
    settings: dict[str, Any] = {}
    if modem == "sx1276":
        settings["high_power_dbm"] = _high_power_dbm(channel)
        lora_cfg["tx_ant"] = "PA_BOOST"  # the output that the common modules wire to the antenna
        lines = {"reset": pins.reset, "dio0": pins.irq}
    elif pins.busy is None:
        raise InputError("hardware.modem_pins: an sx1262 needs `busy` too")
    else:
        lines = {"reset": pins.reset, "dio1": pins.irq, "busy": pins.busy}
        if hardware.tcxo_v:
            options["dio3_tcxo_millivolts"] = round(1000 * hardware.tcxo_v)
    chip, spi = modem.upper(), [pins.sck, pins.mosi, pins.miso, pins.cs]
    settings |= {"chip": chip, "spi": spi, "pins": lines, "options": options}
    library = Library("lora", chip, MIP_PACKAGES[modem])
    return BoardRadio(
        f"{modem}_radio", settings, [*spi, *lines.values()], library, waking_pin(hardware, board)
    )


def _high_power_dbm(channel: "Channel") -> int | None:
    power_dbm = channel.hardware.power_dbm
    if power_dbm <= SX1276_STEADY_DBM:
        return None
    if channel.duty_cycle > SX1276_HIGH_POWER_DUTY_CYCLE:
        raise InputError(
            f"hardware.power_dbm: above {SX1276_STEADY_DBM} an sx1276 may send for only "
            f"{SX1276_HIGH_POWER_DUTY_CYCLE:.0%} of the time. Lower it, or radio.duty_cycle"
        )
    return power_dbm
