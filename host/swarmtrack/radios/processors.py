"""The kinds of board beside a radio: how fast each computes, and what it draws."""

from collections.abc import Sequence
from typing import NamedTuple

# An ESP32 at MicroPython's usual 160 MHz. No figure is published for the others, which run at the same rate.
PYSTONES_PER_S = 1800
IDLE_A = 0.025  # awake, with Wi-Fi off
COMPUTING_A = 0.044  # the top of the ESP32 data sheet's range at 160 MHz, with Wi-Fi off
SLEEP_DRIFT_PPM = 3300  # an RC oscillator keeps time in light sleep; ESP-IDF's users report 12 s in an hour
RESUME_S = 0.001  # to leave light sleep and return to it
DEEP_SLEEP_A = 10e-6  # of a board without a USB chip or a power LED
# From deep sleep to the firmware's start: as measured on an S3 up to main.py, and a guess for our imports.
IMPORT_S = 0.6
BOOT_S = 0.635 + IMPORT_S
BOOT_C = 0.042 + IMPORT_S * COMPUTING_A


class Processor(NamedTuple):
    light_sleep_a: float | None  # None: its port never sleeps
    waking_pins: Sequence[int] = ()  # those by which a modem can end light sleep
    has_viper: bool = True


PROCESSORS = {
    "esp32": Processor(0.0008, (0, 2, 4, *range(12, 16), *range(25, 28), *range(32, 40))),
    "esp32s3": Processor(0.00024, range(22)),  # nominal; some boards draw 2 mA
    "esp32c3": Processor(0.00035),  # a pin that wakes it cannot also give the modem's driver its interrupt
    "pycom": Processor(None, has_viper=False),
}
