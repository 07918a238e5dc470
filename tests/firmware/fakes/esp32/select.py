"""The real module, but a poll of nothing idles until a tick or a pin's interrupt, as on an ESP32."""

import uselect
import world
from uselect import POLLIN  # noqa: F401


class poll:  # noqa: N801
    def __init__(self):
        real = uselect.poll()
        self.register, self.poll = real.register, real.poll

    def ipoll(self, timeout_ms):
        until_us = world.now_us + 1000 * timeout_ms
        while world.now_us < until_us:
            tick_us = world.TICK_US - world.now_us % world.TICK_US
            world.wait(min(tick_us, world.radio.interrupt_in_us()), True)
        return ()
