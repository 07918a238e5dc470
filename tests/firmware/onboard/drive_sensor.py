"""Runs sensor drivers against fake hardware, on any interpreter.

Reads JSON lines of [config, polls] and prints, for each, the frame count and the readings with the time of
the poll that pushed them. A poll is [time_ms, what the hardware has received before it].
"""

import json
import struct
import sys
from binascii import unhexlify


class Pin:
    def __init__(self, number):
        assert isinstance(number, int)


class UART:
    def __init__(self, number, baudrate, **pins):
        assert number == 1 and baudrate >= 9600
        assert sorted(pins) in (["rx", "rxbuf", "tx"], ["pins", "rx_buffer_size"])
        self.room = pins.get("rxbuf") or pins["rx_buffer_size"]
        self.waiting = b""
        machine.part = self

    def receive(self, digits):
        self.waiting = (self.waiting + unhexlify(digits))[: self.room]

    def any(self):
        return len(self.waiting)

    def read(self, size):
        assert size <= len(self.waiting), "this read would wait"
        data, self.waiting = self.waiting[:size], self.waiting[size:]
        return data

    def deinit(self):
        machine.part = None


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin=None, atten=None):
        assert pin is None or atten == 3
        self.at = 0
        machine.part = self

    def channel(self, pin, attn):
        assert pin[0] == "P" and attn == 3
        return self

    def receive(self, samples):
        self.samples = samples

    def value(self):
        self.at += 1
        return self.samples[self.at % len(self.samples)]

    def read_u16(self):
        sample = self.value()
        return sample << 4 | sample >> 8


class I2S:
    RX = MONO = 0

    def __init__(self, number, sck, ws, sd, mode, bits, format, rate, ibuf):  # noqa: A002
        assert bits == 32 and 7800 <= rate <= 50000
        self.handler = self.buffer = None
        machine.part = self

    def irq(self, handler):
        self.handler = handler

    def readinto(self, buffer):
        assert self.handler, "this read would wait"
        assert self.buffer is None, "the last read is not over"
        self.buffer = buffer

    def receive(self, samples):
        if self.buffer is not None and samples:
            for i in range(len(self.buffer)):
                struct.pack_into("<i", self.buffer, 4 * i, samples[i % len(samples)] << 8)
            self.buffer = None
            self.handler(self)

    def deinit(self):
        machine.part = None


class BLE:
    scanning = on = False

    def active(self, on):
        self.on = on
        machine.part = self if on else None

    def irq(self, handler):
        self.handler = handler

    def gap_scan(self, duration_ms, interval_us=1280000, window_us=11250):
        assert self.on and window_us <= interval_us and duration_ms != 0
        if self.scanning and duration_ms:
            raise OSError(120)
        self.scanning = duration_ms is not None
        if not self.scanning:
            self.handler(6, (0,))

    def receive(self, advertisements):
        for address, dbm, data in advertisements if self.scanning else ():
            self.handler(5, (1, memoryview(unhexlify(address)), 3, dbm, memoryview(unhexlify(data))))


class machine:  # noqa: N801
    Pin, UART, ADC, I2S, BLE = Pin, UART, ADC, I2S, BLE
    part = None


class Unjoined:
    class clock:  # noqa: N801
        known = False


def load(module, name):
    return getattr(__import__(module, None, None, (name,)), name)


def drive(config, polls):
    readings = []
    now = [0]
    bus = load(config["bus"], "connect")(config)
    driver = load(config["module"], "Device")(
        bus, config, lambda *reading: readings.append(now + list(reading))
    )
    driver.node = Unjoined
    for now[0], received in polls:
        machine.part.receive(received)
        driver.poll(now[0])
    driver.close()
    assert machine.part is None or isinstance(machine.part, ADC)
    return driver.frames, readings


sys.modules["machine"] = sys.modules["bluetooth"] = machine
with open(sys.argv[1]) as file:
    for line in file:  # one at a time, since an old interpreter's heap may not hold them all
        print(json.dumps(drive(*json.loads(line))))
