"""The polled interface of micropython-lib's driver: one packet of buffer, half duplex, no carrier sense."""

import time

import world


class RxPacket(bytearray):
    pass


_KEYS = {"freq_khz", "sf", "bw", "coding_rate", "preamble_len", "output_power", "tx_ant", "crc_en"}


class _Modem:
    sends_crc = True

    def __init__(self, cs, config):
        if set(config) - _KEYS:
            raise ValueError("Invalid lora_cfg")
        self._cs = cs
        self._factor = config["sf"]
        self._started_us = world.now_us
        self._receiving = self._prepared = self._packet = self._sent_at_us = self._hearing_from_us = None
        world.radio = self

    def is_on(self):
        return self._receiving or self._sent_at_us

    def interrupt_in_us(self):
        """Until the end of the packet being sent."""
        is_sending = self._sent_at_us and self._sent_at_us > world.now_us
        return self._sent_at_us - world.now_us if is_sending else 1 << 60

    def start_recv(self, timeout_ms=None, continuous=False, rx_length=255):
        assert continuous and timeout_ms is None
        self._receiving = True
        self._listen()

    def _listen(self):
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
        self._listen()  # only this call resumes receiving
        return time.ticks_ms()

    def poll_recv(self):
        world.raise_fault("receive_errors")
        if not self._receiving or self._sent_at_us:
            return bool(self._receiving)
        packet, self._packet = self._packet, None
        return self._read(packet) if packet else True

    def _read(self, packet):
        return packet

    def _keep(self, packet):
        self._packet = packet

    def hear(self, start_us, end_us, sender, dbm, packet):
        # A receiver can still lock on during the first half of the preamble.
        in_time = self._receiving and self._hearing_from_us <= start_us + (32 << self._factor)
        if in_time and not self._sent_at_us and not world.is_deaf(self._started_us):
            self._keep(RxPacket(packet))
            self._packet.rssi = dbm
            self._packet.ticks_ms = time.ticks_add(time.ticks_ms(), (end_us - world.now_us) // 1000)

    def _channel_dbm(self):
        assert not self._cs.level, "the modem is not selected"
        return -120 if world.channel_is_clear() else -60


class SX1262(_Modem):
    def __init__(self, spi, cs, busy, dio1=None, dio3_tcxo_millivolts=None, reset=None, lora_cfg=None):
        super().__init__(cs, lora_cfg)
        self.power_dbm = lambda: lora_cfg["output_power"]
        self._callback = lambda: None

    def set_irq_callback(self, callback):
        self._callback = callback

    def hear(self, start_us, end_us, *rest):
        super().hear(start_us, end_us, *rest)
        now_us, world.now_us = world.now_us, end_us  # when the interrupt would have come
        self._callback()
        world.now_us = now_us

    def _read(self, packet):
        packet.ticks_ms = time.ticks_ms()  # the driver has just forgotten its interrupt's time
        return packet

    def exchange(self, out, into):
        assert out[0] == 0x15 and len(out) == 3
        into[2] = -2 * self._channel_dbm()


_PA_CONFIG, _OCP, _FIFO_POINTER, _CURRENT_PACKET, _IRQ_FLAGS, _RSSI, _PA_DAC = 9, 11, 13, 16, 18, 27, 77


class SX1276(_Modem):
    """With its driver's faults: no CRC unless asked, 0x15 for 15 at 20 dBm, and a pointer never moved."""

    def __init__(self, spi, cs, dio0=None, dio1=None, reset=None, lora_cfg=None):
        super().__init__(cs, lora_cfg)
        self.sends_crc = lora_cfg.get("crc_en", False)
        dbm = lora_cfg["output_power"]
        level, dac = (0x15, 0x87) if dbm >= 20 else (min(dbm, 17) - 2, 0x84)
        self._registers = {_PA_CONFIG: 0x80 | level, _PA_DAC: dac, _OCP: 0x2B}
        self._fifo = bytearray(256)

    def power_dbm(self):
        registers = self._registers
        assert registers[_PA_CONFIG] & 0x80, "no antenna is on that output"
        dbm = (registers[_PA_CONFIG] & 15) + (5 if registers[_PA_DAC] == 0x87 else 2)
        return dbm if registers[_OCP] & 31 > 15 else min(dbm, 17)  # more takes up to 120 mA

    def _listen(self):
        super()._listen()
        self._registers[_FIFO_POINTER] = self._written = 0

    def _keep(self, packet):
        super()._keep(packet)
        self._registers[_CURRENT_PACKET] = self._written
        for byte in packet:
            self._fifo[self._written] = byte
            self._written = self._written + 1 & 255

    def _read(self, packet):
        start = self._registers[_FIFO_POINTER]
        for index in range(len(packet)):
            packet[index] = self._fifo[start + index & 255]
        self._registers[_FIFO_POINTER] = start + len(packet) & 255
        return packet

    def exchange(self, out, into):
        assert not self._cs.level and len(out) == 2
        register = out[0] & 0x7F
        if out[0] & 0x80:
            assert register == _FIFO_POINTER or not self.is_on(), "settings are written in standby"
            self._registers[register] = out[1]
        elif register == _RSSI:
            into[1] = self._channel_dbm() + 157
        elif register == _IRQ_FLAGS:
            world.raise_fault("receive_errors")
            into[1] = 0x50 if self._packet else 0
        else:
            into[1] = self._registers[register]
