"""LoRa: an SX1276 at 13 dBm, beside an ESP32. In battery mode that sleeps until the modem wakes it."""

import math
from typing import TYPE_CHECKING

from ...errors import InputError
from ..base import ESP32_BOARDS, SUPPLY_V, BoardRadio, RadioProfile, Receiver
from ..processors import IDLE_A
from .bands import BANDS, Channel
from .modems import BANDWIDTH_KHZ, PREAMBLE_SYMBOLS, SYMBOLS_PER_BLOCK, pycom_modem, spi_modem, waking_pin

if TYPE_CHECKING:
    from ..table import Radio, RadioHardware

# The terms of the time on air, from section 4.1.1.7 of the SX1276's data sheet.
SYNC_SYMBOLS = 4.25
FIRST_BLOCK_SYMBOLS = 8
HEADER_AND_CRC_BITS = 28 + 16
LOW_DATA_RATE_FACTOR = 11  # from this spreading factor on, a symbol carries two bits fewer

SEND_A = 0.029
LISTEN_A = 0.0115
DETECTION_SYMBOLS = 2
BACKOFF_SYMBOLS = 32  # about half of a short packet
HOUR_S = 3600  # the span over which the law measures a duty cycle
BURST_S = 360  # how much waiting time a quiet node may save up
SLEEPING_CLOCK_ERROR = 0.01  # allowed for a board that counts its waiting time by an RC oscillator
MAX_PACKET_BYTES = 250


class LoRa(RadioProfile):
    name = "lora"
    boards = (*ESP32_BOARDS, "pycom")
    wake_s = 2e-3

    def __init__(self, radio: "Radio", hardware: "RadioHardware") -> None:
        super().__init__(radio, hardware)
        if hardware.board == "pycom":
            self.receiver = Receiver(self.receiver.tick_ms, room=7, stamps_arrival=False)
        self.sleeps_listening = self.sleeps and waking_pin(hardware, hardware.board) is not None
        processor_w = self.sleep_w if self.sleeps_listening else IDLE_A * SUPPLY_V
        self.send_w = SEND_A * SUPPLY_V + processor_w
        self.listen_w = LISTEN_A * SUPPLY_V + processor_w
        self.channel = Channel(radio, hardware)
        self.duty_cycle = self.channel.duty_cycle
        self.symbol_s = (1 << radio.spreading_factor) / (1000 * BANDWIDTH_KHZ)
        self.detection_s = DETECTION_SYMBOLS * self.symbol_s
        self.backoff_s = BACKOFF_SYMBOLS * self.symbol_s
        self.head_s = self.symbol_s * (PREAMBLE_SYMBOLS + SYNC_SYMBOLS + FIRST_BLOCK_SYMBOLS)
        self.block_s = self.symbol_s * SYMBOLS_PER_BLOCK
        factor = radio.spreading_factor
        self.block_bits = 4 * (factor - 2 if factor >= LOW_DATA_RATE_FACTOR else factor)
        self.extra_bits = HEADER_AND_CRC_BITS - 4 * factor

    def airtime_s(self, size_bytes: int) -> float:
        return self.head_s + self.block_s * math.ceil((8 * size_bytes + self.extra_bits) / self.block_bits)

    def duty_prices(self) -> dict[str, int]:
        """In any hour a node pays at most that hour, its savings and one packet on credit."""
        allowed_s, longest_s = HOUR_S * self.duty_cycle, self.airtime_s(MAX_PACKET_BYTES)
        if allowed_s < 2 * longest_s:
            raise InputError(
                f"radio.spreading_factor: a full packet takes {longest_s:.1f} s, "
                f"too much of the {allowed_s:.1f} s an hour that the duty cycle allows"
            )
        hour_s = HOUR_S * (1 + SLEEPING_CLOCK_ERROR) if self.radio.battery_mode else HOUR_S
        wait_per_airtime = (hour_s + BURST_S) / (allowed_s - longest_s) if self.duty_cycle < 1 else 0
        return {
            "packet_price_ms": math.ceil(1000 * wait_per_airtime * self.head_s),
            "block_price_ms": math.ceil(1000 * wait_per_airtime * self.block_s),
            "block_bits": self.block_bits,
            "extra_bits": self.extra_bits,
            "burst_ms": 1000 * BURST_S,
        }

    def on_board(self, board: str, uses_bluetooth: bool = False) -> BoardRadio:
        self.channel.check()
        timing = {
            "packet_us": round(1e6 * self.head_s),
            "block_us": round(1e6 * self.block_s),
            **self.duty_prices(),
            "backoff_ms": round(1000 * self.backoff_s),
        }
        modem = pycom_modem(self.channel) if board == "pycom" else spi_modem(self.channel, board)
        return modem._replace(settings=timing | modem.settings)

    def check_before_flashing(self) -> None:
        if not self.hardware.region:
            raise InputError(
                f"hardware.region: LoRa's bands differ by country; set one of {', '.join(BANDS)}"
            )

    def describe(self) -> str:
        return f"LoRa in {self.channel}, duty cycle {100 * self.duty_cycle:g}%"
