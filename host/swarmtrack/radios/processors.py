"""The kinds of board beside a radio: how fast each computes, and what it draws."""

from typing import NamedTuple

# An ESP32 at MicroPython's usual 160 MHz. No figure is published for the others, which run at the same rate.
PYSTONES_PER_S = 1800
IDLE_A = 0.025  # awake, with Wi-Fi off
COMPUTING_A = 0.044  # the top of the ESP32 data sheet's range at 160 MHz, with Wi-Fi off
SLEEP_DRIFT_PPM = 3300  # an RC oscillator keeps time in light sleep; ESP-IDF's users report 12 s in an hour


class Processor(NamedTuple):
    light_sleep_a: float
    has_viper: bool = True


PROCESSORS = {
    "esp32": Processor(light_sleep_a=0.0008),
    "esp32s3": Processor(light_sleep_a=0.00024),  # nominal; some boards draw 2 mA
    "esp32c3": Processor(light_sleep_a=0.00035),
    "pycom": Processor(light_sleep_a=IDLE_A, has_viper=False),  # its port never sleeps
}
