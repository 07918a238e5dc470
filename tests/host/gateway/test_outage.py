"""The real sink, with flash, and a gateway that stays away for longer than the sink's RAM lasts."""

import dataclasses

import pytest

from swarmtrack.gateway.core import Gateway
from swarmtrack_emulator.files import FREE_BYTES
from swarmtrack_protocol.serial import frames
from tests.host.gateway.rig import CYCLE_PERIODS, Bench

CROWD_BYTES_PER_S = 650  # a little more than `crowd` writes with all its ten targets present
LINE_BYTES_PER_S = 11520
SMALL_FLASH_BYTES = 128 * 1024
STEP_MS = 100


@pytest.fixture(scope="module")
def crowded(recorded):
    """One target's reports, each so many times over that they fill the line as a crowd's do."""
    busy = [reports for reports in recorded.reports.values() if reports]
    reports = {period: (busy[period % len(busy)] * 17)[:17] for period in range(CYCLE_PERIODS)}
    reports |= {period: (some * 17)[:17] for period, some in recorded.reports.items()}
    return dataclasses.replace(recorded, reports=reports)


class CountingBench(Bench):
    appends = 0

    def append_file(self, number, blocks):
        self.appends += 1
        return super().append_file(number, blocks)


class Line:
    def __init__(self, recorded, room_bytes, has_clock=True):
        self.bench = CountingBench(recorded, room_bytes=room_bytes)
        self.gateway = Gateway(recorded.site, recorded.layout)
        self.counts = self.gateway.stream.counts
        self.has_clock = has_clock
        self.track, self.sequences = [], []
        self.written = bytearray()  # also while the gateway is away
        self.connected(2)

    def connected(self, seconds, line=lambda data: data):
        bench = self.bench
        for _ in range(seconds * 1000 // STEP_MS):
            period = bench.sink.clock.period
            bench.run(STEP_MS)
            if bench.sink.clock.period != period:
                for report in bench.reports.get(bench.sink.clock.period % CYCLE_PERIODS, ()):
                    bench.sink.deliver(*report)
            data = bench.take()
            self.written += data
            update = self.gateway.feed(line(data), 1e9 + bench.time_ms / 1000 if self.has_clock else None)
            self.track += [(final.time_s, final.rows) for final in update.track]
            self.sequences += [frame.sequence for frame in update.frames]
            bench.sink.on_serial(update.reply + self.gateway.stream.confirmation())
        return self

    def away(self, seconds):
        self.written += self.bench.take(seconds)
        return self

    def is_all_counted(self):
        return self.counts.frames + self.counts.lost == self.bench.sink._sequence


def test_half_an_hour_of_a_crowd_loses_nothing_and_is_resent_at_the_lines_speed(crowded):
    line = Line(crowded, FREE_BYTES).away(1800)
    missed = bytes(line.written)
    assert len(missed) > 1800 * CROWD_BYTES_PER_S
    line.connected(145)
    assert line.counts.lost == 0 and line.is_all_counted()
    assert len(line.written) - len(missed) < 145 * LINE_BYTES_PER_S
    undisturbed = Gateway(crowded.site, crowded.layout).feed(missed).track
    assert sum(bool(final.rows) for final in undisturbed) > 500
    assert line.track[: len(undisturbed)] == [(final.time_s, final.rows) for final in undisturbed]
    assert not line.connected(10).bench.files


def test_flash_is_not_written_while_the_gateway_confirms_or_ram_suffices(crowded):
    line = Line(crowded, FREE_BYTES).connected(40).away(15).connected(5)
    assert (line.bench.appends, line.counts.lost) == (0, 0) and line.is_all_counted()


@pytest.mark.parametrize("has_clock", [True, False])
def test_an_outage_of_any_length_fills_the_flash_once_and_its_middle_is_counted_as_lost(crowded, has_clock):
    line = Line(crowded, SMALL_FLASH_BYTES, has_clock).away(130)
    appends = line.bench.appends
    assert line.away(100).bench.appends == appends > 10
    assert line.bench.free_bytes() >= 60 * 1024
    line.connected(15)
    assert line.counts.lost > 0 and line.is_all_counted()
    assert line.sequences[:1500] == list(range(1500)) and line.counts.frames > 2000

    lost = line.counts.lost
    assert line.away(80).connected(10).counts.lost == lost and line.is_all_counted()


def test_a_line_that_fails_again_during_the_resend_loses_nothing(crowded):
    line = Line(crowded, FREE_BYTES).away(150).connected(3).connected(1, lambda data: data[:-40])
    line.connected(3).away(30)
    line.gateway.stream.reset_line()  # as when the cable is plugged in again
    line.connected(15)
    assert line.counts.damaged > 0 == line.counts.lost and line.is_all_counted()


def test_sequence_numbers_wrap_on_flash(crowded):
    line = Line(crowded, FREE_BYTES)
    sink, stream = line.bench.sink, line.gateway.stream
    sink.backlog.drop_oldest(len(sink.backlog.blocks))
    sink._sequence = stream.expected = stream.confirmed = frames.MAX_COUNT - 700
    line.away(100).connected(10)
    assert line.counts.lost == 0 and stream.expected == sink._sequence > 1000


def test_frames_so_old_that_their_numbers_would_seem_new_are_dropped(crowded):
    line = Line(crowded, SMALL_FLASH_BYTES).away(130)
    assert line.bench.files
    line.bench.sink._sequence += 1 << 28
    assert not line.away(40).bench.files


@pytest.mark.parametrize("fault", ["refused", "torn", "unreadable", "cut short", "garbled"])
def test_a_failing_flash_costs_only_frames_and_they_are_counted(crowded, fault):
    line = Line(crowded, FREE_BYTES).away(60)
    bench = line.bench
    append, attempts = bench.append_file, []
    if fault == "refused":
        bench.append_file = lambda number, blocks: attempts.append(number) or False
    elif fault == "torn":
        bench.append_file = lambda number, blocks: not append(number, [blocks[0], blocks[1][:50]])
    elif fault == "unreadable":
        del bench.files[0]
    elif fault == "cut short":
        bench.files[0] = bench.files[0][:5000]
    else:
        bench.files[0] = bench.files[0][:5000] + bytes(range(256)) + bench.files[0][5256:]
    line.away(60).connected(20)
    assert line.counts.lost > 0 and line.is_all_counted()
    assert line.sequences == sorted(set(line.sequences)) and len(attempts) < 10


def test_a_reset_erases_the_files_of_the_boot_before_and_sends_none_of_them(crowded):
    line = Line(crowded, SMALL_FLASH_BYTES).away(130)
    line.bench.reboot()
    line.connected(2).away(80).connected(10)
    assert line.gateway.stream.boots.life_count == 2 and not line.bench.files
    assert line.sequences[-1500:] == list(range(line.bench.sink._sequence))[-1500:]


def test_a_line_that_falls_silent_in_mid_resend_loses_nothing(crowded):
    line = Line(crowded, FREE_BYTES).away(120).connected(2).connected(12, lambda data: b"").connected(20)
    assert line.counts.lost == 0 and line.is_all_counted()


def test_a_frame_that_is_damaged_whenever_it_is_resent_costs_only_itself(crowded):
    line = Line(crowded, FREE_BYTES).away(300)
    doomed = bytes(line.written).splitlines(keepends=True)[200]
    line.connected(60, lambda data: data.replace(doomed, b""))
    assert line.counts.lost == 1 and line.is_all_counted()
