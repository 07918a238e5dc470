"""LoRa: an SX1276 at 13 dBm, beside an ESP32 that is awake while it is on."""

import math
from typing import TYPE_CHECKING

from ...errors import InputError
from ..base import ESP32_BOARDS, SUPPLY_V, BoardRadio, RadioProfile, Receiver
from ..processors import IDLE_A
from .bands import BANDS, Channel
from .modems import BANDWIDTH_KHZ, PREAMBLE_SYMBOLS, SYMBOLS_PER_BLOCK, pycom_modem, spi_modem

if TYPE_CHECKING:
    from ..table import Radio, RadioHardware

# The terms of the time on air, from section 4.1.1.7 of the SX1276's data sheet.
SYNC_SYMBOLS = 4.25
FIRST_BLOCK_SYMBOLS = 8
HEADER_AND_CRC_BITS = 28 + 16
LOW_DATA_RATE_FACTOR = 11  # from this spreading factor on, a symbol carries two bits fewer

DETECTION_SYMBOLS = 2
BACKOFF_SYMBOLS = 32  # about half of a short packet
HOUR_S = 3600  # the span over which the law measures a duty cycle
BURST_S = 360  # how much waiting time a quiet node may save up
LEAST_PACKET_BYTES = 10  # below this, airtime hardly grows with size
MAX_PACKET_BYTES = 250


class LoRa(RadioProfile):
    name = "lora"
    boards = (*ESP32_BOARDS, "pycom")
    send_w = (0.029 + IDLE_A) * SUPPLY_V
    listen_w = (0.0115 + IDLE_A) * SUPPLY_V
    wake_s = 2e-3

    def __init__(self, radio: "Radio", hardware: "RadioHardware") -> None:
        super().__init__(radio, hardware)
        if hardware.board == "pycom":
            self.receiver = Receiver(self.receiver.tick_ms, room=7, stamps_arrival=False)
        self.channel = Channel(radio, hardware)
        self.duty_cycle = self.channel.duty_cycle
        self.symbol_s = (1 << radio.spreading_factor) / (1000 * BANDWIDTH_KHZ)
        self.detection_s = DETECTION_SYMBOLS * self.symbol_s
        self.backoff_s = BACKOFF_SYMBOLS * self.symbol_s

    def airtime_s(self, size_bytes: int) -> float:
        factor = self.radio.spreading_factor
        bits_per_block = 4 * (factor - 2 if factor >= LOW_DATA_RATE_FACTOR else factor)
        blocks = max(0, math.ceil((8 * size_bytes - 4 * factor + HEADER_AND_CRC_BITS) / bits_per_block))
        fixed_symbols = PREAMBLE_SYMBOLS + SYNC_SYMBOLS + FIRST_BLOCK_SYMBOLS
        return self.symbol_s * (fixed_symbols + SYMBOLS_PER_BLOCK * blocks)

    def duty_prices(self) -> dict[str, int]:
        """In any hour a node pays at most that hour, its savings and one packet on credit."""
        allowed_s, longest_s = HOUR_S * self.duty_cycle, self.airtime_s(MAX_PACKET_BYTES)
        if allowed_s < 2 * longest_s:
            raise InputError(
                f"radio.spreading_factor: a full packet takes {longest_s:.1f} s, "
                f"too much of the {allowed_s:.1f} s an hour that the duty cycle allows"
            )
        wait_per_airtime = (HOUR_S + BURST_S) / (allowed_s - longest_s) if self.duty_cycle < 1 else 0
        packet_s, byte_s = self._airtime_line_s()
        return {
            "packet_price_ms": math.ceil(1000 * wait_per_airtime * packet_s),
            "byte_price_ms": math.ceil(1000 * wait_per_airtime * byte_s),
            "burst_ms": 1000 * BURST_S,
        }

    def _airtime_line_s(self) -> tuple[float, float]:
        """Airtime grows in steps. This line, of so much for a packet and for a byte, lies above them all."""
        growth_s = self.airtime_s(MAX_PACKET_BYTES) - self.airtime_s(LEAST_PACKET_BYTES)
        byte_s = growth_s / (MAX_PACKET_BYTES - LEAST_PACKET_BYTES)
        return max(self.airtime_s(size) - byte_s * size for size in range(1, MAX_PACKET_BYTES + 1)), byte_s

    def on_board(self, board: str, uses_bluetooth: bool = False) -> BoardRadio:
        self.channel.check()
        packet_s, byte_s = self._airtime_line_s()
        timing = {
            "packet_us": math.ceil(1e6 * packet_s),
            "byte_us": math.ceil(1e6 * byte_s),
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
