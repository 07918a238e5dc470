"""ESP-NOW: an ESP32's own Wi-Fi radio, broadcasting at 1 Mbit/s."""

from .base import SUPPLY_V, BoardRadio, RadioProfile, Receiver

PREAMBLE_S = 192e-6  # 802.11b's long one
BYTE_S = 8e-6
FRAME_BYTES = 43  # of the action frame round a packet


class EspNow(RadioProfile):
    name = "espnow"
    backoff_s = 670e-6
    detection_s = 20e-6
    send_w = 0.233 * SUPPLY_V
    listen_w = 0.110 * SUPPLY_V
    wake_s = 30e-3
    receiver = Receiver(tick_ms=10, room=1024, frame_bytes=14)  # as `ports.espnow_radio` sets it up

    def airtime_s(self, size_bytes: int) -> float:
        return PREAMBLE_S + BYTE_S * (FRAME_BYTES + size_bytes)

    def blocking_s(self, size_bytes: int) -> float:
        """The port waits for the outcome; this is the mean on a free channel."""
        return self.backoff_s / 2 + self.airtime_s(size_bytes)

    def on_board(self, board: str, uses_bluetooth: bool = False) -> BoardRadio:
        return BoardRadio("espnow_radio", {"channel": self.hardware.channel, "bluetooth": uses_bluetooth})

    def describe(self) -> str:
        return f"ESP-NOW on channel {self.hardware.channel}"
