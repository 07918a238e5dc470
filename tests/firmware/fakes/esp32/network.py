import world

STA_IF = 0


class _Station:
    PM_NONE, PM_PERFORMANCE = 0, 1
    on = False
    starts = 0

    def active(self, on):
        if on and not self.on:
            # The radio is deaf until the driver has started, which the call notices at a tick.
            world.wait(1000 * world.faults.get("wake_ms", 25))
            world.wait(-world.now_us % world.TICK_US)
            self.starts += 1
            self.started_us = world.now_us
            self.sends = 0
            self.channel = 1
            self.pm = self.PM_PERFORMANCE
        self.on = on

    def disconnect(self):
        self.config()

    def config(self, *, channel=None, pm=None):
        if not self.on:
            raise OSError("Wifi Not Started")
        if channel and channel > 11:  # the last of ESP-IDF's default country
            raise RuntimeError("Wifi Unknown Error 0x0102")
        self.channel = channel or self.channel
        self.pm = self.pm if pm is None else pm


station = _Station()


def WLAN(interface):  # noqa: N802
    if not station.starts and world.has_heap_grown():
        raise OSError("WiFi Out of Memory")
    return station
