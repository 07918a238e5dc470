"""ESP-NOW's limits: 20 peers, 250 bytes, a small ring that drops the newest, waits that end on a tick."""

import time

import world
from network import station

_OVERHEAD_BYTES = 14


def _error(code, name):
    return OSError(code, "ESP_ERR_ESPNOW_" + name)


class ESPNow:
    def __init__(self):
        self.peers_table = {}
        self._size = 528
        self._ring = None
        self._shared = [None, bytearray()]
        world.radio = self

    def is_on(self):
        return station.on

    def config(self, *, rxbuf):
        self._size = rxbuf

    def active(self, on):
        if not on:
            self._ring = None
        elif self._ring is None:
            self._ring, self._room, self._peers = [], self._size, []

    def _check_active(self):
        if self._ring is None:
            raise _error(-12389, "NOT_INIT")

    def add_peer(self, mac):
        self._check_active()
        if mac in self._peers:
            raise _error(-12395, "EXIST")
        if len(self._peers) == 20:
            raise _error(-12392, "FULL")
        self._peers.append(mac)

    def send(self, mac, message, sync):
        self._check_active()
        if not station.on:
            raise _error(-12396, "IF")
        if not 0 < len(message) <= 250:
            print("E (36810) ESPNOW: Invalid argument!")
            raise _error(-12390, "ARG")
        if mac not in self._peers:
            raise _error(-12393, "NOT_FOUND")
        station.sends += 1
        if station.sends > world.faults.get("leak_after", station.sends):
            world.wait(2000000)
            raise _error(-12391, "NO_MEM")
        world.raise_fault("send_errors")
        if not world.is_dead():
            end_us = world.transmit(message, 192 + 8 * (43 + len(message)), True)
            if sync:
                world.wait(end_us - world.now_us)
        return True

    def hear(self, start_us, end_us, sender, dbm, packet):
        if self._ring is None or not station.on or station.started_us > start_us:
            return
        saves_power = station.pm != station.PM_NONE and not world.faults.get("stays_awake")
        dozing = saves_power and end_us % 307200 > 30000
        if dozing or world.is_deaf(station.started_us) or len(packet) + _OVERHEAD_BYTES > self._room:
            return
        self._room -= len(packet) + _OVERHEAD_BYTES
        heard_ms = time.ticks_ms() - (world.now_us - end_us) // 1000 | 1 << 30  # these ticks have 32 bits
        self._ring.append((sender.to_bytes(6, "big"), packet, dbm, heard_ms))

    def irecv(self, timeout_ms=300000):
        self._check_active()
        world.raise_fault("receive_errors")
        world.wait(0)
        until_us = world.now_us + 1000 * timeout_ms
        while not self._ring and world.now_us < until_us:
            world.wait(until_us - world.now_us, True)
            world.wait(-world.now_us % world.TICK_US)
        if not self._ring:
            return None, None
        mac, packet, dbm, heard_ms = self._ring.pop(0)
        self._room += len(packet) + _OVERHEAD_BYTES
        self.peers_table[mac] = [dbm, heard_ms]
        self._shared[0] = mac
        self._shared[1][:] = packet
        return self._shared
