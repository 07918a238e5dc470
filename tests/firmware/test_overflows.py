"""The nodes' tables hold a room full of tags, and a node that must turn a target away tells the gateway."""

import pytest

from swarmtrack.run import Emulation
from swarmtrack.site import load_site
from swarmtrack_firmware.schemes.frugal.asking import Inquiry
from swarmtrack_firmware.schemes.frugal.track import Track
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link import health
from swarmtrack_protocol.messages.frugal import ANSWER, ASK, Answer, Question
from tests.firmware.sites import small, starter_room

ONE_NODE = {"nodes.count": 1, "nodes.field_m": [8, 8], "nodes.sink_m": [0, 0], "motion.max_speed_m_s": 1.5}


def overflow_reports(site):
    """The run, and the time, dropped count and overflows of each health report from time 0 on."""
    emulation = Emulation(site, 0)
    emulation.advance(0)
    sink, reports = emulation.network.boards[0].node, []
    deliver = sink.deliver

    def note(kind, payload):
        if kind == kinds.HEALTH:
            reports.append((sink.clock.period - kinds.ORIGIN_PERIOD, *health.decode_health(payload)[-2:]))
        deliver(kind, payload)

    sink.deliver = note
    return emulation.finish(), reports


def tags(count, duration_s=10):
    return {"target": {"count": count, "tag": 1, "duration_s": duration_s, "push_m_s2": 0.05}}


def test_a_full_table_keeps_its_tracks_and_says_so_once_a_minute():
    site = load_site("walk", ONE_NODE | tags(3, 100) | {"tracking.tracks_per_node": 2}, "frugal")
    run, reports = overflow_reports(site)
    assert sorted(run.score.coverages.values()) == [0, 1, 1]
    times_s, dropped, overflows = zip(*reports, strict=True)
    assert overflows == (health.TRACKS_FULL, health.TRACKS_FULL) and dropped == (0, 0)
    assert times_s[0] < 15 and times_s[1] - times_s[0] == 60


def test_a_tag_too_many_in_earshot_is_reported():
    _, reports = overflow_reports(load_site("walk", ONE_NODE | tags(33), "frugal"))
    assert reports[0][2] & health.SIGHTINGS_FULL


@pytest.mark.parametrize(("scenario", "scheme"), [("walk", "ctci"), ("walk", "dcttp"), ("csifp", "csifp")])
@pytest.mark.parametrize("count", [1, 2])
def test_a_scheme_for_one_target_reports_a_second_tag(scenario, scheme, count):
    _, reports = overflow_reports(load_site(scenario, ONE_NODE | tags(count), scheme))
    assert [report[2] for report in reports if report[2]] == [health.SECOND_TAG] * (count - 1)


@pytest.mark.parametrize(
    ("sensor", "scheme"),
    [
        pytest.param("tag", "frugal", marks=pytest.mark.soak),
        ("makerfabs-uwb", "frugal"),
        ("beacon", "central"),
    ],
)
def test_all_32_tags_are_tracked_in_the_starter_room(tmp_path, sensor, scheme):
    run, reports = overflow_reports(starter_room(tmp_path, sensor, scheme))
    assert len(run.score.coverages) == 32 and min(run.score.coverages.values()) > 0.9
    assert not any(dropped or overflows for _, dropped, overflows in reports)


def test_an_answer_serves_only_the_tag_that_it_names():
    emulation = Emulation(small(duration_s=1, count=0), 0)
    emulation.advance(0)
    node = emulation.network.boards[1].node
    member = next(other for other in node.neighbours if other.id)
    first, second = (Inquiry(Track(tag, 0, node.scheme.leader.filter.guess(0, 0, 1))) for tag in (101, 102))
    assert node.scheme.leader.add(first.track) and node.scheme.leader.add(second.track)
    node.scheme.leader.asker.pending = [first, second]
    first.asked, second.asked = [member], [member]
    # For another leader with the same low bits, which asked about another tag first.
    payload = node.scheme.codec.put_answers(
        node.id + 16, node.sensor, [(103, Answer(1000)), (102, Answer(1000))]
    )
    node.scheme.on_message(ANSWER, member.id, kinds.EVERYONE, payload)
    assert [len(inquiry.readings) for inquiry in (first, second)] == [0, 1]


def test_word_that_a_reading_is_taken_goes_to_its_leader_alone():
    emulation = Emulation(small(duration_s=1, count=0), 0)
    emulation.advance(0.015)
    node = emulation.network.boards[1].node
    node.on_reading(101, 1000, 0)
    ask = node.scheme.codec.put_ask(31, [Question(101, None, 0, True, [node.id])])
    for leader in (3, 19):
        node.scheme.on_message(ASK, leader, kinds.EVERYONE, ask)
    air = emulation.finish().air
    assert air.to[air.kind == ANSWER].tolist() == [kinds.EVERYONE, 19]


def test_an_estimate_is_dropped_before_its_period_could_be_misread():
    changes = ONE_NODE | tags(0) | {"period_s": 0.05, "radio.bit_rate": 10_000}
    emulation = Emulation(load_site("walk", changes, "frugal"), 0)
    emulation.advance(1)
    node = emulation.network.boards[1].node
    emulation.network.boards[0].listen(False)
    node.clock.update()
    node.tree.report(kinds.ESTIMATE, b"late")
    emulation.advance(1 + 14 * 0.05)
    assert kinds.ESTIMATE not in [kind for kind, _, _ in node.tree.queue] and node.link.dropped == 1
