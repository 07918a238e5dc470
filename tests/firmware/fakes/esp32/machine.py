import world

PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET = 1, 2, 3, 4
WDT = world.Watchdog
reset = world.reset


def reset_cause():
    return world.faults.get("reset_cause", PWRON_RESET)


def _true_us(milliseconds):
    """A sleep is timed by an oscillator that runs fast by `sleep_drift_ppm`."""
    return 10**9 * milliseconds // (10**6 + world.faults.get("sleep_drift_ppm", 0))


def lightsleep(milliseconds):
    is_on = bool(world.radio and world.radio.is_on())
    if is_on and not (world.waking_pin and hasattr(world.radio, "interrupt_in_us")):
        raise AssertionError("asleep with the radio on")
    start_us = world.now_us
    world.wait(min(_true_us(milliseconds), world.radio.interrupt_in_us() if is_on else 1 << 60), is_on)
    slept_us = world.now_us - start_us
    world.faults["slept_ms"] = world.faults.get("slept_ms", 0) + slept_us // 1000
    world.ticks_ahead_us += slept_us * world.faults.get("sleep_drift_ppm", 0) // 10**6


def deepsleep(milliseconds):
    if world.radio and world.radio.is_on():
        raise AssertionError("asleep with the radio on")
    world.radio = world.watchdog = None
    world.wait(_true_us(milliseconds))
    world.restart(RTC().memory())


class RTC:
    def memory(self, data=None):
        if data is not None:
            world.faults["rtc"] = bytes(data).hex()
        return bytes.fromhex(world.faults.get("rtc", ""))


class Pin:
    IN, OUT = 1, 3

    def __init__(self, number, mode=None, value=0):
        if not 0 <= number <= 48:
            raise ValueError("invalid pin")
        self.level = value

    def __call__(self, level):
        self.level = level


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin, atten=0):
        self.limit_mv = 3100 if atten == self.ATTN_11DB else 950

    def read_uv(self):
        return 1000 * min(world.faults["pin_mv"], self.limit_mv)


class SPI:
    def __init__(self, bus, *, baudrate, sck, mosi, miso):
        if bus not in (1, 2):
            raise ValueError("SPI(%d) doesn't exist" % bus)

    def write_readinto(self, out, into):
        world.radio.exchange(out, into)


class UART:
    """Gives the bytes of `faults["uart"]`, in hexadecimal, whenever it is read."""

    def __init__(self, number, *arguments, **options):
        self.data = bytes.fromhex(world.faults.get("uart", ""))

    def any(self):
        return len(self.data)

    def read(self, size=None):
        return self.data[:size] or None

    def deinit(self):
        pass
