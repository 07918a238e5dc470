"""ESP-NOW: an ESP32's own Wi-Fi radio, broadcasting at 1 Mbit/s."""

from .base import SUPPLY_V, BoardRadio, RadioProfile

PREAMBLE_S = 192e-6  # 802.11b's long one
BYTE_S = 8e-6
FRAME_BYTES = 43  # of the action frame round a packet


class EspNow(RadioProfile):
    name = "espnow"
    backoff_s = 670e-6
    detection_s = 20e-6
    send_w = 0.210 * SUPPLY_V
    listen_w = 0.085 * SUPPLY_V
    wake_s = 30e-3

    def airtime_s(self, size_bytes: int) -> float:
        return PREAMBLE_S + BYTE_S * (FRAME_BYTES + size_bytes)

    def on_board(self, board: str, uses_bluetooth: bool = False) -> BoardRadio:
        return BoardRadio("espnow_radio", {"channel": self.hardware.channel, "bluetooth": uses_bluetooth})

    def describe(self) -> str:
        return f"ESP-NOW on channel {self.hardware.channel}"
