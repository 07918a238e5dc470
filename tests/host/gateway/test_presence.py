import json
import random

import pytest
from matplotlib.path import Path as Polygon

from swarmtrack.gateway.core import Final
from swarmtrack.gateway.presence.state import Target
from swarmtrack.gateway.presence.targets import Presence
from swarmtrack.gateway.presence.zones import Edge
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.outputs import Zone
from swarmtrack.tracking.rows import Row


def square(left, right):
    return [[left, 10], [right, 10], [right, 20], [left, 20]]


ZONES = [{"name": "west", "corners_m": square(10, 20)}, {"name": "east", "corners_m": square(20, 30)}]
HOUSE = {
    "rooms": [{"name": "hall", "corners_m": square(10, 20)}, {"name": "den", "corners_m": square(20, 30)}],
    "tags": [{"id": 7, "name": "Ann"}],
    "zones": [],
}


def presence_with(settings=(), *tables):
    site = load_site("walk", {"nodes.count": 2, "zones": ZONES, "presence.away_s": 10, **dict(settings)})
    return Presence(site, load_layout(site), *tables)


def at(x, target=1, sigma_m=0.1, vx=0, **more):
    return Row(target, x, 15, vx, 0, sigma_m**2, 0, sigma_m**2, **{"tagged": target == 7} | more)


def follow(presence, periods, first_s=0):
    """Each period is a list of rows."""
    finals = (Final(time_s, rows, 1e9 + time_s) for time_s, rows in enumerate(periods, first_s))
    return [(event.time_s, event.text) for final in finals for event in presence.follow(final)]


def in_zone(presence, zone):
    return [number for number, target in presence.present.items() if zone in target.zones]


def test_inside_agrees_with_matplotlib_on_a_concave_zone():
    corners = [(0, 0), (8, 0), (8, 8), (4, 2), (0, 8), (0, 8)]
    edge, chance = Edge(Zone(name="z", corners_m=corners), 1), random.Random(0)
    for point in [(chance.uniform(-1, 9), chance.uniform(-1, 9)) for _ in range(500)]:
        assert (edge.depth_m(*point) > 0) == Polygon(corners).contains_point(point)
    assert edge.depth_m(11, 12) == -5
    assert Edge(Zone(name="z", centre_m=(1, 1), radius_m=2), 1).depth_m(4, 5) == -3


def test_a_sharp_track_crosses_within_the_dwell_and_is_kept_while_quiet():
    walk = [[at(x)] for x in (8, 11, 12, 13, 21, 22, 23)] + [[]] * 11
    assert follow(presence_with(), walk) == [
        (0, "target 1 found"),
        (3, "target 1 entered west"),
        (6, "target 1 left west"),
        (6, "target 1 entered east"),
        (16, "target 1 left east"),
        (16, "target 1 lost"),
    ]


def test_an_outlier_or_a_pause_is_no_event():
    periods = [[at(x)] for x in (15, 15, 15, 50, 15)] + [[]] * 9 + [[at(15)]]
    assert len(follow(presence_with(), periods)) == 2


@pytest.mark.parametrize("sigma_m", [0.05, 0.5, 2])
def test_a_target_on_the_edge_does_not_flap(sigma_m):
    chance = random.Random(0)
    periods = [[at(15, sigma_m=sigma_m)]] * 5 + [
        [at(chance.gauss(10, sigma_m), sigma_m=sigma_m)] for _ in range(600)
    ]
    assert len(follow(presence_with(), periods)) <= 3


def test_a_vague_still_target_near_an_edge_is_on_its_own_side():
    presence, chance, error_m, counts = presence_with(), random.Random(0), 0, {"west": 0, "east": 0}
    for time_s in range(3000):
        error_m = 0.8 * error_m + chance.gauss(0, 0.6 * 1.2)
        follow(presence, [[at(19 + error_m, sigma_m=1.2)]], time_s)
        for zone in counts:
            counts[zone] += len(in_zone(presence, zone))
    assert counts["west"] > 2700 and counts["east"] < 300


@pytest.mark.parametrize(
    "zone",
    [
        {"centre_m": [15, 15], "radius_m": 0.2},
        {"corners_m": [[14.9, -1], [30, -1], [30, 101], [14.9, 101]], "margin_m": 0, "dwell_s": 0},
    ],
    ids=["smaller than the error and the margin", "large"],
)
def test_a_vague_target_enters_a_small_zone_but_not_by_a_hair(zone):
    presence = presence_with({"zones": [zone | {"name": "z"}]})
    follow(presence, [[at(15, sigma_m=2)]] * 10)
    assert bool(in_zone(presence, "z")) == ("radius_m" in zone)


def test_a_side_along_the_fields_edge_casts_no_doubt():
    presence = presence_with({"zones": [{"name": "z", "corners_m": square(0, 20)}]})
    follow(presence, [[at(0.1, sigma_m=1.5)]] * 4)
    assert in_zone(presence, "z")


def test_a_zone_with_a_floor_is_not_entered_from_above():
    presence = presence_with({"zones": [ZONES[0] | {"floor": 0}]})
    follow(presence, [[at(15, 1), at(15, 2, floor=1)]] * 4)
    assert in_zone(presence, "west") == [1]


@pytest.mark.parametrize(
    ("returning", "after"),
    [(at(15.2, 2), [2]), (at(18, 2, vx=1), [2]), (at(18, 2, vx=-1), [1, 2]), (at(15.2, 7), [1, 7])],
    ids=["in the same seat", "walking away", "someone who comes in", "a tag"],
)
def test_a_track_that_returns_does_not_count_twice(returning, after):
    presence = presence_with()
    follow(presence, [[at(15)]] * 4 + [[]] * 5)
    for time_s in range(9, 12):
        follow(presence, [[returning]], time_s)
        assert 0 < len(in_zone(presence, "west")) <= len(after)
    assert in_zone(presence, "west") == after


def test_a_track_that_merges_into_a_tags_is_not_kept():
    presence = presence_with()
    follow(presence, [[at(15), at(17, 7)]] * 4 + [[at(15.1, 7)]])
    assert in_zone(presence, "west") == [7]


def test_going_out_is_told_apart_from_going_quiet():
    presence, hall, den = presence_with(HOUSE), [at(15, 7, room="hall")], [at(25, 7, room="den")]
    assert presence.whereabouts()[7].state == "away"
    events = follow(presence, [den, hall, [at(10, 7, gone_out=True)], [at(10, 7, gone_out=True)], []])
    assert presence.whereabouts()[7].state == "out"
    events += follow(presence, [hall, *[[]] * 11], 5)
    assert presence.whereabouts()[7][:3] == ("Ann", True, "away")
    assert events == [
        (0, "Ann found"), (0, "Ann entered den"), (1, "Ann left den"), (1, "Ann entered hall"),
        (2, "Ann left hall"), (2, "Ann went out"), (5, "Ann found"), (5, "Ann entered hall"),
        (15, "Ann left hall"), (15, "Ann lost"),
    ]  # fmt: skip
    rooms = [room for _, _, room in presence.take_room_rows()]
    assert rooms == ["den", "hall", *["away"] * 3, *["hall"] * 10, "away", "away"]


def test_the_wait_counts_from_the_last_reading_and_an_anonymous_target_is_away_once():
    presence = presence_with(HOUSE)
    events = follow(presence, [[at(15, room="hall", unheard_s=time_s)] for time_s in range(15)])
    assert events[2:] == [(10, "target 1 left hall"), (10, "target 1 lost")]
    assert [room for _, _, room in presence.take_room_rows()] == ["hall"] * 10 + ["away"]


def test_across_a_gap_a_target_is_lost_when_its_time_ran_out():
    presence = presence_with(HOUSE)
    follow(presence, [[at(15, 7, room="hall")]])
    events = presence.follow(Final(5000, [at(15, 7, room="hall")], 1e9 + 5000))
    assert [(event.time_s, event.utc_s - 1e9, event.kind) for event in events[1:3]] == [
        (10, 10, "target lost"),
        (5000, 5000, "target found"),
    ]


def test_a_restart_at_any_moment_changes_nothing():
    periods = [[at(x, sigma_m=1)] for x in (11, 11, 11, 12, 12, 13, 21, 22, 22, 22, 22)]
    periods += [[]] * 3 + [[at(22, 2)]] * 2 + [[]] * 12
    events, present = [], {}
    for time_s, rows in enumerate(periods):
        present = {
            number: Target.of(json.loads(json.dumps(each.plain()))) for number, each in present.items()
        }
        events += follow(presence_with((), present), [rows], time_s)
    assert events == follow(presence_with(), periods)
    assert len(events) == 10
