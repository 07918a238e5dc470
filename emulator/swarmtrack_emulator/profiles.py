"""What a radio costs in time and energy. docs/emulator.md gives the source of each figure."""

import math
from typing import Any

ELECTRONICS_J_BIT = 50e-9
FREE_SPACE_J_BIT_M2 = 10e-12
MULTIPATH_J_BIT_M4 = 0.0013e-12
CROSSOVER_M = 87.7
SUPPLY_V = 3.3
ESP32_IDLE_A = 0.025
ESP32_LIGHT_SLEEP_A = 0.0008
DUTY_MARGIN = 1.1
MAX_CREDIT_S = 360.0


def first_order_send_j(size_bytes: Any, reach_m: Any) -> Any:
    """Heinzelman's model, for numbers or arrays."""
    near = (reach_m < CROSSOVER_M) * FREE_SPACE_J_BIT_M2 * reach_m**2
    far = (reach_m >= CROSSOVER_M) * MULTIPATH_J_BIT_M4 * reach_m**4
    return 8 * size_bytes * (ELECTRONICS_J_BIT + near + far)


def first_order_receive_j(size_bytes: Any) -> Any:
    return 8 * size_bytes * ELECTRONICS_J_BIT


class Profile:
    """A real radio: it sends at full power, and draws the same current whether or not a packet arrives."""

    name: str
    follows_reach = False
    backoff_s: float  # a sender waits up to this long, at random, before each look at the channel
    detection_s: float  # a packet must have been on air this long to be sensed
    reaction_s = 0.0  # allowed for a board to act on a packet
    queue_packets = 8
    drops_late = True  # a packet that cannot go out soon would carry a stale time
    send_w = 0.0
    listen_w = 0.0
    sleep_w = 0.0
    wake_s = 0.0  # spent at `listen_w` each time that the radio is switched on

    @property
    def turnaround_s(self) -> float:
        """From the end of a packet to the start of its answer, on a free channel."""
        return self.backoff_s + self.reaction_s

    def airtime_s(self, size_bytes: int) -> float:
        raise NotImplementedError

    def price_s(self, size_bytes: int) -> float:
        """The waiting that pays for a packet under a duty cycle; up to `MAX_CREDIT_S` of it may be saved."""
        return 0.0

    def send_j(self, size_bytes: int, reach_m: float) -> float:
        """On top of what the radio draws for being on."""
        return (self.send_w - self.listen_w) * self.airtime_s(size_bytes)

    def receive_j(self, size_bytes: int) -> float:
        return 0.0


class FirstOrder(Profile):
    """The papers' radio: it pays for bits and distance, and listens for free."""

    name = "first-order"
    follows_reach = True
    queue_packets = 16
    drops_late = False

    def __init__(self, bit_rate: float = 250_000) -> None:
        self.bit_s = 1 / bit_rate
        self.backoff_s = 256 * self.bit_s
        self.detection_s = 4 * self.bit_s

    def airtime_s(self, size_bytes: int) -> float:
        return 8 * size_bytes * self.bit_s

    def send_j(self, size_bytes: int, reach_m: float) -> float:
        return float(first_order_send_j(size_bytes, reach_m))

    def receive_j(self, size_bytes: int) -> float:
        return float(first_order_receive_j(size_bytes))


class EspNow(Profile):
    """An ESP32 at 1 Mbit/s."""

    name = "espnow"
    backoff_s = 670e-6
    detection_s = 20e-6
    reaction_s = 2e-3
    send_w = 0.210 * SUPPLY_V
    listen_w = 0.085 * SUPPLY_V
    wake_s = 30e-3

    def __init__(self, light_sleep: bool = False) -> None:
        self.sleep_w = _esp32_rest_w(light_sleep)

    def airtime_s(self, size_bytes: int) -> float:
        return 192e-6 + 8e-6 * (43 + size_bytes)


class LoRa(Profile):
    """An SX1276 at 125 kHz, coding rate 4/5 and 13 dBm, beside an ESP32 that is awake while it is on."""

    name = "lora"
    reaction_s = 2e-3
    send_w = (0.029 + ESP32_IDLE_A) * SUPPLY_V
    listen_w = (0.0115 + ESP32_IDLE_A) * SUPPLY_V
    wake_s = 2e-3

    def __init__(
        self, spreading_factor: int = 7, duty_cycle: float = 0.01, light_sleep: bool = False
    ) -> None:
        self.sleep_w = _esp32_rest_w(light_sleep)
        self.spreading_factor = spreading_factor
        self.duty_cycle = duty_cycle
        self.symbol_s = (1 << spreading_factor) / 125_000
        self.detection_s = 2 * self.symbol_s
        self.backoff_s = 32 * self.symbol_s

    def airtime_s(self, size_bytes: int) -> float:
        factor = self.spreading_factor
        bits_per_block = 4 * (factor - 2 if factor >= 11 else factor)
        blocks = max(0, math.ceil((8 * size_bytes - 4 * factor + 44) / bits_per_block))
        return self.symbol_s * (8 + 12.25 + 5 * blocks)

    def price_s(self, size_bytes: int) -> float:
        if self.duty_cycle == 1:
            return 0.0
        return min(DUTY_MARGIN * self.airtime_s(size_bytes) / self.duty_cycle, MAX_CREDIT_S)


def _esp32_rest_w(light_sleep: bool) -> float:
    return SUPPLY_V * (ESP32_LIGHT_SLEEP_A if light_sleep else ESP32_IDLE_A)
