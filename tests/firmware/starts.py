"""Boards that get their power one by one, and how far their clocks then stray."""

import math
from random import Random
from typing import NamedTuple
from unittest import mock

from swarmtrack.planning.starter import create_site
from swarmtrack.run import Emulation
from swarmtrack.run.board_timing import board_timing
from swarmtrack.site import load_site
from swarmtrack.wire.timing import board_times

WATCHED_S = 30  # after the last board
LOOK_EVERY_S = 5


class Start(NamedTuple):
    tracking_after_s: float  # from the last board's power until the track has no further gap
    clock_error_ms: int  # the worst seen


def starter_site(folder, duration_s, changes=()):
    """The site that `init` writes, with its tag."""
    if not (folder / "site.toml").exists():
        create_site(folder, "tag")
    return load_site(folder / "site.toml", {"target": {"tag": 101, "duration_s": duration_s}} | dict(changes))


def clock_errors_ms(emulation):
    """Of each board that has the sink's time: how far its clock is ahead."""
    sink, *others = (board.node and board.node.clock for board in emulation.network.boards)
    if not (sink and sink.known):
        return []
    sink.update()
    errors_ms = []
    for clock in others:
        if clock and clock.known:
            clock.update()
            errors_ms.append((clock.period - sink.period) * sink.period_ms + clock.phase_ms - sink.phase_ms)
    return errors_ms


def worst_clock_error_ms(emulation, until_s):
    worst_ms = 0
    while emulation.now_s < min(until_s, emulation.end_s):
        emulation.advance(emulation.now_s + LOOK_EVERY_S)
        worst_ms = max([worst_ms, *map(abs, clock_errors_ms(emulation))])
    return worst_ms


def power_at(emulation, times_s):
    """The sink's time is first, then the nodes' and the tags'."""
    network = emulation.network
    for board, time_s in zip(network.boards, times_s, strict=True):
        network.cut_power(board)
        network.loop.call_at(time_s, network.restore_power, board)


def start(folder, times_s, seed, changes=()):
    end_s = math.ceil(max(times_s)) + WATCHED_S
    emulation = Emulation(starter_site(folder, end_s, changes), seed)
    power_at(emulation, times_s)
    clock_error_ms = worst_clock_error_ms(emulation, end_s)
    last_gap_s = max(set(range(end_s + 1)) - set(emulation.finish().track[:, 0].tolist()))
    return Start(max(0, last_gap_s + 1 - max(times_s)), clock_error_ms)


def random_start(folder, seed, within_s=1800):
    """The starter site's sink, five nodes and tag."""
    random = Random(seed)
    return start(folder, [random.uniform(0, within_s) for _ in range(7)], seed)


def slower_than_assumed(factor):
    """An `Emulation` made within this has slower boards than its nodes' settings were made for."""

    def slow_timing(site):
        times = site.hardware.times
        slow = {"scale": factor * times.scale, "wake_ms": factor * board_times(site).wake_ms}
        hardware = site.hardware.model_copy(update={"times": times.model_copy(update=slow)})
        return board_timing(site.model_copy(update={"hardware": hardware}))

    return mock.patch("swarmtrack.run.emulation.board_timing", slow_timing)
