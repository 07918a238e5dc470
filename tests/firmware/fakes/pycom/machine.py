import uselect
import world

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET = 0, 1, 2, 3
WDT = world.Watchdog
reset = world.reset


def reset_cause():
    return PWRON_RESET


class UART:
    """UART 0, on this process's standard input and output."""

    def __init__(self, number, baudrate):
        assert number == 0 and baudrate == 115200
        self._input = open(0, "rb")  # noqa: SIM115
        self.write = open(1, "wb").write  # noqa: SIM115
        self._poller = uselect.poll()
        self._poller.register(self._input, uselect.POLLIN)
        self._waiting = b""

    def any(self):
        while len(self._waiting) < 512 and self._poller.poll(0):
            self._waiting += self._input.read(1)
        return len(self._waiting)

    def read(self, size):
        data, self._waiting = self._waiting[:size], self._waiting[size:]
        return data or None


class ADC:
    ATTN_11DB = 3

    def channel(self, *, pin, attn):
        if not 13 <= int(pin[1:]) <= 20:
            raise ValueError("invalid argument(s) value")
        return self

    def voltage(self):
        return world.faults["pin_mv"]
