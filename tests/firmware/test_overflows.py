"""A node whose table turns a target away tells the gateway."""

import pytest

from swarmtrack.run import Emulation
from swarmtrack.site import load_site
from swarmtrack_protocol import health, kinds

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
