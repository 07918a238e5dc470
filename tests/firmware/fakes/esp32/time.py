"""Ticks wrap at 2**30, ten seconds after the start. After deep sleep they start from 0."""

import world

_PERIOD = 1 << 30


def ticks_ms():
    world.now_us += 10  # so that a busy loop ends
    return (world.now_us + world.ticks_ahead_us) // 1000 & _PERIOD - 1


def ticks_us():
    """Computing takes no time here, so each stretch that is timed is given `work_us`."""
    world.now_us += world.faults.get("work_us", 1500)
    return world.now_us & _PERIOD - 1


def ticks_add(ticks, delta):
    if not -_PERIOD // 2 < delta < _PERIOD // 2:
        raise OverflowError("ticks interval overflow")
    return ticks + delta & _PERIOD - 1


def ticks_diff(end, start):
    return (end - start + _PERIOD // 2 & _PERIOD - 1) - _PERIOD // 2


def sleep_ms(milliseconds):
    """It idles from tick to tick while more than one is left, and spins through the rest."""
    sleep_us = 1000 * max(0, milliseconds)
    if sleep_us <= world.TICK_US:
        world.spun_us += sleep_us
    else:
        world.spun_us += (world.now_us + sleep_us) % world.TICK_US
    world.wait(sleep_us)
