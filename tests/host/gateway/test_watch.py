import pytest

from swarmtrack.gateway.core import Final, Health, Update
from swarmtrack.gateway.watch import Watch
from swarmtrack.site import load_layout, load_site


@pytest.fixture
def watch():
    site = load_site("walk", {"nodes.count": 2, "nodes.health_s": 100})
    return Watch(site, load_layout(site))


def reports(watch, until_s, health, outages_s=()):
    track = [Final(time_s, []) for time_s in range(until_s)]
    health = [Health(time_s, None, node, 0, 1, battery, 0, 0, 0) for time_s, node, battery in health]
    events = watch.observe(Update(track=track, health=sorted(health), outages_s=list(outages_s)))
    return [(event.kind, event.node) for event in events]


def test_a_node_is_silent_after_two_missed_reports_and_not_after_one(watch):
    health = [(time_s, 1, 1) for time_s in (0, 220, 330, 550)] + [(0, 2, 1), (500, 2, 1)]
    assert reports(watch, 600, health, [(-1e9, 0)]) == [("node silent", 2), ("node back", 2)]


def test_nodes_are_not_blamed_for_an_outage_of_the_sink(watch):
    assert reports(watch, 600, [(0, 1, 1), (0, 2, 1)], [(10, 500)]) == []


def test_a_battery_that_wavers_is_reported_once(watch):
    levels = [0.5, 0.14, 0.16, 0.13, 0.2, 0.1, 0.9]
    health = [(time_s, node, level) for time_s, level in enumerate(levels) for node in (1, 99)]
    assert reports(watch, 10, health, [(-1e9, 0)]) == [("battery low", 1), ("battery good", 1)]
