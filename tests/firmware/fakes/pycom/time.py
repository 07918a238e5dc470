"""Pycom's ticks wrap at 2**32, here ten seconds after the start."""

import world

_PERIOD = 1 << 32


def ticks_ms():
    world.now_us += 10  # so that a busy loop ends
    return ticks_add(world.now_us // 1000, -10000)


def ticks_us():
    """Computing takes no time here, so each stretch that is timed is given `work_us`."""
    world.now_us += world.faults.get("work_us", 1500)
    return world.now_us & _PERIOD - 1


def ticks_add(ticks, delta):
    return ticks + delta & _PERIOD - 1


def ticks_diff(end, start):
    return ticks_add(end - start, _PERIOD // 2) - _PERIOD // 2


def sleep_ms(milliseconds):
    world.wait(1000 * milliseconds)
