"""What a full table turns away, and what cannot be read, is an event, and not one for every frame."""

from pathlib import Path

import pytest

from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.line import stream
from swarmtrack.gateway.watch import WARN_AGAIN_S, Watch
from swarmtrack.run import emulate
from swarmtrack.schemes.central import inbox
from swarmtrack.schemes.central import tracker as central
from swarmtrack.schemes.csifp import trackers as csifp
from swarmtrack.schemes.ctci import fixes
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import health
from swarmtrack_protocol.serial import frames
from tests.host.gateway.timed import read_capture, texts, written

YARD = str(Path(__file__).parents[2] / "releases" / "0.1.0" / "yard" / "site.toml")
WALKS = ([[3, 4], [15, 4]], [[26, 26], [14, 26]], [[3, 26], [3, 14]])
ANONYMOUS = {"targets": [{"waypoints_m": walk, "speed_m_s": 1} for walk in WALKS]}
TAGGED = {"targets": [each | {"tag": tag} for tag, each in enumerate(ANONYMOUS["targets"], 1)]}
ACOUSTIC = {
    "nodes.count": 40,
    "nodes.field_m": [350, 350],
    "nodes.sink_m": [175, 175],
    "target.duration_s": 8,
}


def events_of(site, data, kind):
    layout = load_layout(site)
    events = Watch(site, layout).observe(Gateway(site, layout).feed(data))
    return [event for event in events if event.kind == kind]


@pytest.mark.parametrize(
    ("scenario", "scheme", "settings", "limit", "words"),
    [
        (YARD, "frugal", TAGGED | {"tracking.max_targets": 2}, None, "tracking.max_targets is 2"),
        (YARD, "central", ANONYMOUS | {"tracking.max_targets": 2}, None, "tracking.max_targets is 2"),
        (YARD, "central", TAGGED, (central, "MAX_TAGS"), "follows at most 1"),
        (YARD, "central", TAGGED, (inbox, "_MAX_PENDING"), "only 1 can wait"),
        (YARD, "dcttp", ANONYMOUS, (fixes, "_MAX_PARTS"), "at most 1 parts"),
        (YARD, "ctci", ANONYMOUS, (fixes, "_MAX_PERIODS"), "only 1 periods"),
        ("csifp", "csifp", ACOUSTIC, (csifp, "_MAX_REPORTS"), "only 1 can be kept"),
    ],
)
def test_a_trackers_full_table_is_one_event(scenario, scheme, settings, limit, words, monkeypatch):
    site = load_site(scenario, settings, scheme)
    serial = emulate(site).serial
    if limit:
        assert not events_of(site, serial, "limit reached")
        monkeypatch.setattr(*limit, 1)
    assert sum(words in event.text for event in events_of(site, serial, "limit reached")) == 1


def test_a_second_tag_under_a_scheme_for_one_is_counted():
    site = load_site(YARD, scheme="dcttp")
    tracker = Gateway(site, load_layout(site)).tracker
    for tag in (1, 2):
        tracker.add(9, tag, (tag, 100))
    assert [row.target for row in tracker.rows(9)] == [1]
    assert ["second tag" in text for text in tracker.overflows] == [True]


def test_too_many_frames_behind_a_gap_are_named(recorded, monkeypatch):
    monkeypatch.setattr(stream, "MAX_HELD_FRAMES", 5)
    gateway = Gateway(recorded.site, recorded.layout)
    first, _, *rest = written(gateway, [[]] * 9)
    notices = gateway.feed(first + b"".join(rest), 1e9).notices
    assert [notice.kind for notice in notices] == ["limit reached", "frames lost"]


def test_unreadable_reports_are_an_event_now_and_then_also_across_a_restart(recorded, out):
    lines = written(Gateway(recorded.site, recorded.layout), [[(kinds.HEALTH, b"x")]] * (WARN_AGAIN_S + 9))
    for count, events in ((20, 1), (40, 1), (len(lines), 2)):
        service = read_capture(recorded.site_file, b"".join(lines[:count]), out)
        assert len(texts(out, "unreadable report")) == events
        assert service.gateway.stream.counts.malformed == count // 2


def test_a_nodes_full_table_and_dropped_packets_name_the_node(recorded):
    def report(node, boots, dropped, overflows=0):
        return kinds.HEALTH, health.encode_health(node, 0, 1, 255, 0, boots, dropped, overflows)

    periods = [[report(7, 0, 0, health.TRACKS_FULL), report(8, 0, 300), report(9, 0, 4)]] * 3
    periods += [[]] * WARN_AGAIN_S + [[report(7, 0, 0), report(8, 0, 300), report(9, 1, 2)]]
    data = b"".join(written(Gateway(recorded.site, recorded.layout), periods))
    (full,) = events_of(recorded.site, data, "limit reached")
    assert full.node == 7 and full.text.startswith("node 7 ") and "tracks_per_node" in full.text
    assert [event.node for event in events_of(recorded.site, data, "packets dropped")] == [8, 9, 9]


def test_packets_that_the_sink_drops_are_an_event(recorded):
    command = Gateway(recorded.site, recorded.layout).stream.command
    data = b"".join(command(frames.TICK, 1, n, kinds.ORIGIN_PERIOD + n, 0, n // 3) for n in range(9))
    assert [event.time_s for event in events_of(recorded.site, data, "packets dropped")] == [3]
