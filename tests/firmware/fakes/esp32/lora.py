"""The polled interface of micropython-lib's driver: one packet of buffer, half duplex, no carrier sense."""

import time

import world


class RxPacket(bytearray):
    pass


class _Modem:
    def __init__(self, cs, config):
        if set(config) - {"freq_khz", "sf", "bw", "coding_rate", "preamble_len", "output_power", "tx_ant"}:
            raise ValueError("Invalid lora_cfg")
        self._cs = cs
        self._factor = config["sf"]
        self._started_us = world.now_us
        self._receiving = self._prepared = self._packet = self._sent_at_us = self._hearing_from_us = None
        world.radio = self

    def is_on(self):
        return self._receiving or self._sent_at_us

    def start_recv(self, timeout_ms=None, continuous=False, rx_length=255):
        assert continuous and timeout_ms is None
        self._receiving = True
        self._hearing_from_us = world.now_us

    def sleep(self):
        assert not self._sent_at_us or world.now_us >= self._sent_at_us, "a packet was cut short"
        self._receiving = self._sent_at_us = self._packet = None

    def prepare_send(self, packet):
        assert not self._sent_at_us, "a packet was cut short"
        if len(packet) > 255:
            raise ValueError("packet too long")
        world.raise_fault("send_errors")
        self._prepared, self._packet = packet, None

    def start_send(self):
        airtime_us = world.lora_airtime_us(len(self._prepared), self._factor)
        world.transmit(self._prepared, airtime_us, False)
        self._sent_at_us = world.now_us + (1 << 60 if world.faults.pop("send_hangs", 0) else airtime_us)

    def poll_send(self):
        if not self._sent_at_us:
            return False
        if world.now_us < self._sent_at_us:
            return True
        self._sent_at_us = None
        self._hearing_from_us = world.now_us  # only this call resumes receiving
        return time.ticks_ms()

    def poll_recv(self):
        world.raise_fault("receive_errors")
        if not self._receiving or self._sent_at_us:
            return bool(self._receiving)
        packet, self._packet = self._packet, None
        return packet or True

    def hear(self, start_us, end_us, sender, dbm, packet):
        # A receiver can still lock on during the first half of the preamble.
        in_time = self._receiving and self._hearing_from_us <= start_us + (32 << self._factor)
        if in_time and not self._sent_at_us and not world.is_deaf(self._started_us):
            self._packet = RxPacket(packet)
            self._packet.rssi = dbm
            self._packet.ticks_ms = time.ticks_add(time.ticks_ms(), (end_us - world.now_us) // 1000)

    def _channel_dbm(self):
        assert not self._cs.level, "the modem is not selected"
        return -120 if world.channel_is_clear() else -60


class SX1262(_Modem):
    def __init__(self, spi, cs, busy, dio1=None, dio3_tcxo_millivolts=None, reset=None, lora_cfg=None):
        super().__init__(cs, lora_cfg)

    def exchange(self, out, into):
        assert out[0] == 0x15 and len(out) == 3
        into[2] = -2 * self._channel_dbm()


class SX1276(_Modem):
    def __init__(self, spi, cs, dio0=None, dio1=None, reset=None, lora_cfg=None):
        super().__init__(cs, lora_cfg)

    def exchange(self, out, into):
        assert out[0] == 0x1B and len(out) == 2
        into[1] = self._channel_dbm() + 157
