"""Pycom's raw LoRa: seven packets queue each way, and sending listens first."""

import pycom
import world

QUEUE_PACKETS = 7


class Server:
    def deinit(self):
        pycom.flags["server"] = False


class _Stats:
    rssi = 0


class LoRa:
    LORA = 0
    ALWAYS_ON, TX_ONLY, SLEEP = range(3)
    AS923, AU915, EU868, IN865, US915 = 0, 1, 5, 7, 8

    def __init__(self, *, mode, region, frequency, tx_power, sf, public=True):
        if region == self.EU868 and not 863000000 <= frequency <= 870000000:
            raise ValueError("frequency %d out of range" % frequency)
        self._factor = sf
        self._started_us = world.now_us
        self._mode = self.ALWAYS_ON
        self._stats = _Stats()
        self._ends_us = []
        self.received = []
        world.radio = self

    def is_on(self):
        return self._mode == self.ALWAYS_ON

    def power_mode(self, mode):
        self._mode = mode

    def stats(self):
        return self._stats

    def send(self, packet):
        if len(packet) > 255:
            raise OSError(90)
        world.raise_fault("send_errors")
        self._ends_us = [end for end in self._ends_us if end > world.now_us]
        if len(self._ends_us) >= QUEUE_PACKETS:
            raise OSError(11)
        self._ends_us.append(world.transmit(packet, world.lora_airtime_us(len(packet), self._factor), True))

    def hear(self, start_us, end_us, sender, dbm, packet):
        if self.is_on() and not world.is_deaf(self._started_us):
            self._stats.rssi = dbm
            if len(self.received) < QUEUE_PACKETS:
                self.received.append(packet)
