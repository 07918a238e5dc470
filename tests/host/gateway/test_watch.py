import random

import pytest
from matplotlib.path import Path as Polygon

from swarmtrack.gateway.core import Final, Health, Update
from swarmtrack.gateway.watch import Watch, distance_outside_m
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.outputs import Zone
from swarmtrack.tracking.rows import Row


@pytest.fixture
def watch():
    zones = [{"name": "room", "corners_m": [[0, 0], [10, 0], [10, 10], [0, 10]]}]
    site = load_site("walk", {"nodes.count": 2, "nodes.health_s": 100, "zones": zones})
    return Watch(site, load_layout(site))


def walk(watch, *paths, sigma_m=0.1):
    """Each path gives a target's x at each second, or None."""
    track = [
        Final(
            time_s, [Row(n, x, 5, 0, 0, sigma_m**2, 0, sigma_m**2) for n, x in enumerate(xs) if x is not None]
        )
        for time_s, xs in enumerate(zip(*paths, strict=True))
    ]
    return [(event.time_s, event.text) for event in watch.observe(Update(track=track)) if event.node is None]


def reports(watch, until_s, health, outages_s=()):
    track = [Final(time_s, []) for time_s in range(until_s)]
    health = [Health(time_s, None, node, 0, 1, battery, 0, 0, 0) for time_s, node, battery in health]
    events = watch.observe(Update(track=track, health=sorted(health), outages_s=list(outages_s)))
    return [(event.kind, event.node) for event in events]


def test_inside_agrees_with_matplotlib_on_a_concave_zone():
    corners = [(0, 0), (8, 0), (8, 8), (4, 2), (0, 8), (0, 8)]
    zone, chance = Zone(name="z", corners_m=corners), random.Random(0)
    for point in [(chance.uniform(-1, 9), chance.uniform(-1, 9)) for _ in range(500)]:
        assert (distance_outside_m(zone, *point) == 0) == Polygon(corners).contains_point(point)
    assert distance_outside_m(zone, 11, 12) == 5
    assert distance_outside_m(Zone(name="z", centre_m=(1, 1), radius_m=2), 4, 5) == 3


def test_each_target_enters_and_leaves_by_itself(watch):
    assert walk(watch, [12, 9, 8, 8, 11, 12, 13, 13], [None, None, 5, 5, 5, None, None, None]) == [
        (0, "target 0 found"),
        (2, "target 1 found"),
        (3, "target 0 entered room"),
        (4, "target 1 entered room"),
        (6, "target 0 left room"),
        (7, "target 1 left room"),
        (7, "target 1 lost"),
    ]


def test_an_outlier_or_a_short_gap_is_no_event(watch):
    assert len(walk(watch, [5, 5, 5, 50, 5, None, None, 5, 5])) == 2


@pytest.mark.parametrize("sigma_m", [0.05, 0.5, 2])
def test_a_target_on_the_edge_does_not_flap(watch, sigma_m):
    chance = random.Random(0)
    events = walk(watch, [chance.gauss(10, sigma_m) for _ in range(600)], sigma_m=sigma_m)
    assert [text for _, text in events] == ["target 0 found", "target 0 entered room"]


def test_a_node_is_silent_after_two_missed_reports_and_not_after_one(watch):
    health = [(time_s, 1, 1) for time_s in (0, 220, 330, 550)] + [(0, 2, 1), (500, 2, 1)]
    assert reports(watch, 600, health, [(-1e9, 0)]) == [("node silent", 2), ("node back", 2)]


def test_nodes_are_not_blamed_for_an_outage_of_the_sink(watch):
    assert reports(watch, 600, [(0, 1, 1), (0, 2, 1)], [(10, 500)]) == []


def test_a_battery_that_wavers_is_reported_once(watch):
    levels = [0.5, 0.14, 0.16, 0.13, 0.2, 0.1, 0.9]
    health = [(time_s, node, level) for time_s, level in enumerate(levels) for node in (1, 99)]
    assert reports(watch, 10, health, [(-1e9, 0)]) == [("battery low", 1), ("battery good", 1)]
