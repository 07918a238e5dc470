import world

STA_IF = 0


class _Station:
    PM_NONE, PM_PERFORMANCE = 0, 1
    on = False
    starts = 0

    def active(self, on):
        if on and not self.on:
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
        self.channel = channel or self.channel
        self.pm = self.pm if pm is None else pm


station = _Station()


def WLAN(interface):  # noqa: N802
    return station
