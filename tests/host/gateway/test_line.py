"""The real sink and the gateway's core, joined by a line that goes wrong."""

import random
from importlib.resources import files

import cbor2
import pycddl
import pytest

from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.line.items import Frame, checksum
from swarmtrack.gateway.storage import track_csv
from swarmtrack.schemes import built_in_schemes
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol import kinds
from swarmtrack_protocol.serial import frames, framing
from tests.host.gateway import damage
from tests.host.gateway.rig import Bench, ReleasedSink

BOOT_TEXT = b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n"


class Link:
    def __init__(self, recorded, **options):
        self.bench = Bench(recorded, **options)
        self.gateway = Gateway(recorded.site, recorded.layout)
        self.track, self.notices, self.sent = [], [], b""

    def feed(self, data, utc_s=None):
        update = self.gateway.feed(data, utc_s)
        self.track += update.track
        self.notices += update.notices
        reply = update.reply + self.gateway.stream.confirmation()
        self.sent += reply
        self.bench.sink.on_serial(reply)
        return update

    def run(self, periods, line=lambda data: data):
        for _ in range(periods):
            self.feed(line(self.bench.take(1)))
        return self

    def text(self, until_s):
        return track_csv.lines(track_csv.values_of(final for final in self.track if final.time_s <= until_s))


@pytest.fixture(scope="module")
def undisturbed(recorded):
    text = Link(recorded).run(70).text(60)
    assert text.count("\n") > 50
    return text


def test_every_frame_follows_the_cddl(recorded):
    schema = pycddl.Schema(files("swarmtrack_protocol.serial").joinpath("frames.cddl").read_text())
    link = Link(recorded)
    written = []
    link.run(3, lambda data: written.append(data) or b"").run(20, lambda data: written.append(data) or data)
    commands = link.sent + link.gateway.clock_frame(3.5)
    commands += link.gateway.stream.update_frame(b"packet")
    commands += link.gateway.stream.command(frames.DESCRIBE, 0, 0)
    link.bench.sink.on_serial(commands)
    description = link.bench.take()
    old = ReleasedSink(link.bench)
    link.feed(old.take(1))
    old_commands = link.gateway.set_frame({0: 1, 1: 2})
    old.on_serial(old_commands)
    lines = (b"".join(written) + old.take() + commands + old_commands + description).splitlines()
    items = [framing.unframe(line[1:]) for line in lines]
    for item in items:
        schema.validate_cbor(item)
    assert {cbor2.loads(item)[1] for item in items} == set(range(12))


@pytest.mark.parametrize("latency_s", [1, 2.5])
def test_a_row_is_final_at_its_tick(recorded, latency_s):
    gateway = Gateway(load_site(recorded.site_file, {"tracking.latency_s": latency_s}), recorded.layout)
    finals = 0
    for line in recorded.serial.splitlines(keepends=True):
        update = gateway.feed(line)
        for final in update.track:
            assert update.frames[0].type == frames.TICK
            assert 0 <= gateway.time_s - final.time_s - latency_s < 1
            finals += 1
    assert finals > 60


def test_a_line_that_adds_carriage_returns_changes_nothing(recorded, undisturbed):
    assert Link(recorded).run(70, lambda data: data.replace(b"\n", b"\r\n")).text(60) == undisturbed


@pytest.mark.parametrize("cook", [lambda data: data, lambda data: data.replace(b"\r", b"\n")])
def test_every_byte_value_reaches_the_sink_through_a_console(recorded, cook):
    link = Link(recorded)
    arrived = []
    link.bench.sink.updates.on_packet = arrived.append
    for value in range(256):
        command = link.gateway.stream.update_frame(bytes([value] * 3))
        assert not set(command) & {3, 6}
        link.bench.sink.on_serial(cook(command))
    assert [packet[:3] for packet in arrived] == [bytes([value] * 3) for value in range(256)]


@pytest.mark.parametrize("seed", range(4))
def test_writes_that_are_cut_or_dropped_are_made_good(recorded, undisturbed, seed):
    chance = random.Random(seed)
    link = Link(recorded).run(1)
    link.run(69, lambda data: data[: chance.randrange(len(data) + 1)] if chance.random() < 0.2 else data).run(
        5
    )
    assert link.gateway.stream.counts.damaged > 0 == link.gateway.stream.counts.lost
    assert link.text(60) == undisturbed


def test_a_short_outage_loses_nothing(recorded, undisturbed):
    link = Link(recorded).run(10).run(45, lambda data: b"").run(15)
    assert link.text(60) == undisturbed
    assert len(link.bench.sink.backlog.blocks) < 5


def test_a_long_outage_is_counted_and_the_backlog_bounded(recorded):
    link = Link(recorded).run(10).run(2000, lambda data: b"")
    assert sum(map(len, link.bench.sink.backlog.blocks)) <= 16384
    link.run(10)
    counts = link.gateway.stream.counts
    assert counts.lost > 1000
    assert counts.frames + counts.lost == link.bench.sink._sequence
    assert [notice.kind for notice in link.notices] == ["frames lost"]


def test_sequence_numbers_wrap(recorded, undisturbed):
    link = Link(recorded)
    link.bench.sink._sequence = frames.MAX_COUNT - 40
    link.bench.sink.backlog.__init__()
    link.bench.take()
    link.run(10).run(30, lambda data: b"").run(30)
    assert link.text(60) == undisturbed


def test_a_capture_with_a_hole_is_read_to_its_end(recorded):
    lines = recorded.serial.splitlines(keepends=True)
    gateway = Gateway(recorded.site, recorded.layout)
    gateway.feed(b"".join(lines[:-3] + lines[-2:]))
    assert len(gateway.finish().frames) == 2
    assert gateway.stream.counts.lost == 1


@pytest.mark.parametrize("cut", [1, 9, -1])
@pytest.mark.parametrize("host_answers", [True, False])
def test_a_reset_in_mid_frame_is_logged_and_time_goes_on(recorded, cut, host_answers):
    link = Link(recorded)
    for second in range(20):
        link.feed(link.bench.take(1), 1e9 + second)
    before_s = link.gateway.time_s
    link.feed(link.bench.take(1).splitlines()[0][:cut] + BOOT_TEXT, 1e9 + 20)
    link.bench.reboot(joined=False)
    booted_ms = link.bench.time_ms
    for _ in range(20):
        utc_s = 1e9 + 100 + (link.bench.time_ms - booted_ms) / 1000
        if link.feed(link.bench.take(), utc_s).hello and host_answers:
            link.bench.sink.on_serial(link.gateway.clock_frame(link.gateway.time_at(utc_s)))
        link.bench.step()
    assert link.gateway.time_s - before_s == pytest.approx(utc_s - 1e9 - 19, abs=1.01)
    times_s = [final.time_s for final in link.track]
    assert times_s == sorted(set(times_s))
    texts = [notice.text for notice in link.notices]
    assert texts[0].endswith("ets Jun  8 2016 00:22:57")
    assert texts[1:3] == ["rst:0x1 (POWERON_RESET),boot:0x13", "the sink has restarted"]
    assert (link.gateway.origin_period == kinds.ORIGIN_PERIOD) == host_answers


def test_console_text_cannot_drive_the_terminal(recorded):
    update = Gateway(recorded.site, recorded.layout).feed(b"\x1b[2JE (36810) ESPNOW: \xff\x07bad!\r\n")
    assert [notice.text for notice in update.notices] == [" [2JE (36810) ESPNOW: \ufffd bad!"]


@pytest.mark.parametrize(("field", "reason"), [(0, "serial format"), (2, "another site")])
def test_a_sink_of_another_version_or_site_is_reported_once_and_never_read(recorded, field, reason):
    gateway = Gateway(recorded.site, recorded.layout)
    data = b""
    for line in recorded.serial.splitlines()[-60:]:
        fields = cbor2.loads(framing.unframe(line[1:]))
        fields[field] += 1
        data += framing.frame(cbor2.dumps(fields), checksum)
    update = gateway.feed(data)
    assert not (update.frames or update.reply or gateway.finish().frames)
    assert [reason in notice.text for notice in update.notices] == [True]


def test_the_sink_ignores_a_gateway_of_another_site(recorded):
    bench = Bench(recorded)
    boot = Frame.stored(framing.unframe(bench.take(3).splitlines()[-1][1:])).boot
    other = Gateway(load_site(recorded.site_file, {"period_s": 2}), recorded.layout)
    bench.sink.on_serial(other.stream.command(frames.RESEND, boot, 0))
    assert bench.take() == b""
    bench.sink.on_serial(Gateway(recorded.site, recorded.layout).stream.command(frames.RESEND, boot, 0))
    assert bench.take()


def test_damaged_frames_change_nothing(recorded):
    assert damage.fuzz(recorded, 3000, seed=0)["rows"] > 50


@pytest.mark.parametrize("spec", list(built_in_schemes()), ids=lambda spec: spec.name)
def test_a_sound_frame_with_any_payload_cannot_stop_the_gateway(spec):
    site = load_site("walk" if "range-bearing" in spec.sensors else "csifp", scheme=spec.name)
    gateway, chance = Gateway(site, load_layout(site)), random.Random(0)
    for sequence in range(1000):
        payload = chance.choice([chance.randbytes, bytes, b"\xff".__mul__])(chance.randrange(30))
        fields = (1, sequence, kinds.ORIGIN_PERIOD + sequence // 3, chance.randrange(3, 13), payload)
        gateway.feed(gateway.stream.command(frames.REPORT, *fields))
    assert gateway.stream.counts.frames == 1000
    assert gateway.stream.counts.malformed > 0
