"""The tracker of sites with rooms, fed readings with no network between."""

import math
from contextlib import closing
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from swarmtrack.calibration import calibrate
from swarmtrack.calibration.outputs import calibrate_into
from swarmtrack.errors import InputError
from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.storage.recovery import recover, save
from swarmtrack.gateway.storage.store import Store
from swarmtrack.gateway.watch import Watch
from swarmtrack.run import emulate
from swarmtrack.schemes import find_scheme
from swarmtrack.schemes.rooms.floor_grid import FloorGrid
from swarmtrack.schemes.rooms.radio_map import Heard, RadioMap
from swarmtrack.schemes.rooms.verdict import Verdict
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.recording import Readings, RecordedRun, Truth
from swarmtrack.site.survey import load_survey
from swarmtrack.wire.format import WireFormat
from swarmtrack.wire.units import angle
from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import encode_readings
from swarmtrack_protocol.messages.rooms import HEARD, decode_heard, encode_heard

LIVING, KITCHEN, HALL, STUDY, BEDROOM = (2, 2.5, 0), (2.5, 6.5, 0), (5.5, 1.2, 0), (8.5, 1.5, 0), (2, 2, 1)
SOFA, ARMCHAIR, STREET = (1.5, 1.5, 0), (3.5, 3.5, 0), (5.5, -0.5, 0)
RADAR = 11
UWB = {"kind": "range", "reach_m": 15, "range_sigma_m": 0.05}


def walk(*stops):
    """A place for each second. A stop is a place to walk to at 1 m/s, or so many seconds to stay."""
    places = [stops[0]]
    for stop in stops[1:]:
        if isinstance(stop, int):
            places += [places[-1]] * stop
        else:
            places += map(
                tuple, np.linspace(places[-1], stop, 1 + math.ceil(math.dist(places[-1], stop)))[1:]
            )
    return places


class Home:
    """Readings follow the geometry of `home`, whatever the tracker's own site file leaves out."""

    def __init__(self, changes=(), scheme=None, world=None):
        self.site = load_site("home", changes, scheme)
        self.layout = load_layout(self.site)
        self.world = world or load_layout(load_site("home"))
        self.units = WireFormat.of(self.site, self.layout)
        self.tracker = find_scheme(self.site).tracker(self.site, self.layout, self.units)
        self.random = np.random.default_rng(0)
        self.gain_db = np.zeros(len(self.world.ids))
        self.period = 0

    def strengths(self, place):
        world, (*xy_m, floor) = self.world, place
        rise_m = world.building.height_m(world.z_m - 1, world.floor - floor)
        distance_m = np.hypot(np.linalg.norm(world.xy_m - xy_m, axis=1), rise_m)
        loss_db = world.building.loss_db(xy_m, floor, world.off_wall_m, world.floor)
        dbm = (
            self.gain_db
            - 65
            - 22 * np.log10(distance_m + 0.1)
            - loss_db
            + self.random.normal(0, 3, len(rise_m))
        )
        return [(node, dbm[node]) for node in np.flatnonzero((world.sensor == 0) & (dbm > -97)) if node]

    def tag(self, place, tag=1):
        return [(node, tag, dbm, 0) for node, dbm in self.strengths(place)]

    def radar(self, place):
        dx, dy = np.subtract(place[:2], self.world.xy_m[RADAR]) + self.random.normal(0, 0.1, 2)
        return [(RADAR, 0, math.hypot(dx, dy), math.degrees(math.atan2(dy, dx)))]

    def ranges(self, place):
        """As nodes give them: along the ground, were the tag on their own floor."""
        world, (*xy_m, floor) = self.world, place
        own_m, true_m = world.z_m - 1, world.building.height_m(world.z_m - 1, world.floor - floor)
        ground_m = np.sqrt(((world.xy_m - xy_m) ** 2).sum(axis=1) + true_m**2 - own_m**2)
        return [(node, 1, ground_m[node] + self.random.normal(0, 0.05), 0) for node in range(1, 11)]

    def step(self, readings=()):
        self.period += 1
        for node, tag, value, bearing_deg in readings:
            reading = (0, tag, self.units.sensors[self.layout.sensor[node]].level(value), angle(bearing_deg))
            payload = encode_readings(int(self.layout.ids[node]), self.period, [reading])
            self.tracker.on_report(READINGS, payload, self.period)
        return self.tracker.rows(self.period)

    def follow(self, places, sense=None):
        return [row for place in places for row in self.step((sense or self.tag)(place))]

    def record(self, places, with_places):
        rows = [
            (time_s, *reading) for time_s, place in enumerate(places) for reading in self.strengths(place)
        ]
        time_s, node, dbm = np.array(rows).T
        readings = Readings(time_s, node.astype(int), np.ones(len(dbm), int), dbm, np.full(len(dbm), np.nan))
        xy_m, floors = np.array(places)[:, :2], np.array(places)[:, 2].astype(int)
        rooms, count = self.world.building.room_at(xy_m, floors), len(places)
        given_m = xy_m if with_places else xy_m * np.nan
        return RecordedRun(
            readings, Truth(np.arange(count) * 1.0, np.zeros(count, int), given_m, rooms, floors)
        )


def rooms_of(rows):
    return [room for room, _ in groupby(row.room for row in rows)]


def errors_m(rows, places):
    return np.array([math.dist((row.x, row.y), place[:2]) for row, place in zip(rows, places, strict=True)])


def undrawn(folder, with_places):
    """The changes that leave `home` only the names of its rooms."""
    site = load_site("home")
    layout = load_layout(site)
    lines = ["node,room,sensor" + ",x,y" * with_places]
    for node in range(1, len(layout.ids)):
        cells = [node, site.rooms[layout.room[node]].name, "radar" * layout.sensor[node]]
        lines.append(",".join(map(str, cells + layout.xy_m[node].tolist() * with_places)))
    (folder / "nodes.csv").write_text("\n".join(lines))
    return {
        "nodes": {"file": str(folder / "nodes.csv")} | ({"sink_m": [5, 2]} if with_places else {}),
        "rooms": [{"name": room.name, "floor": room.floor} for room in site.rooms],
        "doors": [{"between": door.between} for door in site.doors],
    }


TOUR = walk(LIVING, 60, (4, 1.2, 0), HALL, STUDY, 60)


def test_a_site_with_rooms_needs_no_scheme():
    assert load_site("home").scheme == "rooms" and load_site("walk").scheme == "frugal"


def test_the_room_is_steady_and_follows_a_walk_through_the_doors():
    home = Home()
    rows = home.follow(TOUR)
    assert rooms_of(rows[5:]) == ["living room", "hall", "study"]
    assert rows[-55].room == "study" and rows[-1].room_probability > 0.9
    inside = home.layout.building.room_at([(row.x, row.y) for row in rows], [row.floor for row in rows])
    assert [home.site.rooms[room].name for room in inside] == [row.room for row in rows]
    assert errors_m(rows, TOUR).mean() < 1


def test_a_lasting_error_does_not_add_up_to_certainty():
    rows = Home().follow(walk(LIVING, 400))
    assert rows[-1].sxx + rows[-1].syy > 0.3 * (rows[10].sxx + rows[10].syy)


def test_a_narrow_lead_wins_if_it_lasts_and_a_flicker_never_does():
    def named(chances, since_walk_s):
        verdict = Verdict(np.array([1.0, 0.0]))
        for chance in chances:
            verdict.weigh(np.array([1 - chance, chance]), 1, since_walk_s)
        return verdict.room

    assert named([0.7], since_walk_s=0) == named([0.6] * 120, since_walk_s=600) == 1
    assert named(([0.99] * 5 + [0.1] * 10) * 20 + [0.99] * 5, since_walk_s=600) == 0


def test_keys_stay_in_the_hall_for_hours():
    home = Home({"period_s": 20})
    assert {row.room for row in home.follow(walk((6, 1.8, 0), 500))[5:]} == {"hall"}


@pytest.mark.parametrize("period_s", [20, 300])
def test_a_long_period_still_follows_a_tag(period_s):
    rows = Home({"period_s": period_s}).follow(walk(HALL, 8) + walk(BEDROOM, 8))
    assert all(row.has_place for row in rows) and rows[-1].room == "main bedroom"


def test_a_tag_is_found_again_where_no_walk_leads():
    rows = Home().follow(walk(LIVING, 30) + walk(BEDROOM, 15))
    assert (rows[-1].room, rows[-1].floor) == ("main bedroom", 1)


@pytest.mark.parametrize("with_places", [False, True])
def test_rooms_without_corners(tmp_path, with_places):
    rows = Home(undrawn(tmp_path, with_places)).follow(TOUR)
    assert rooms_of(rows[5:]) in (["living room", "study"], ["living room", "hall", "study"])
    assert {row.has_place for row in rows} == {with_places}


def test_only_the_scheme_of_rooms_does_without_positions(tmp_path):
    with pytest.raises(InputError, match="needs the nodes' positions"):
        Home(undrawn(tmp_path, False), "frugal")


def test_a_radar_counts_people_without_positions(tmp_path):
    home = Home(undrawn(tmp_path, False))
    for _ in range(15):
        rows = home.step(home.radar(SOFA) + home.radar(ARMCHAIR) + home.tag(SOFA))
    assert [(row.tagged, row.room, row.has_place) for row in rows] == [
        (True, "living room", False),
        (False, "living room", False),
    ]


@pytest.mark.parametrize(("last", "has_left"), [((HALL, STREET), True), ((HALL, 60), False), ((30,), False)])
def test_going_out_is_told_from_going_quiet(last, has_left):
    home = Home()
    home.follow(walk(LIVING, 30, *[(4, 1.2, 0)] * (len(last) > 1), *last))
    rows = [row for _ in range(20) for row in home.step()]
    assert rows[-1].gone_out == has_left and rows[-1].unheard_s <= 6


def test_a_radar_sharpens_a_tag_and_counts_a_guest_also_while_it_drops_them():
    home, seen = Home(), []
    for second in range(70):
        echoes = [] if 20 <= second < 60 else home.radar(SOFA) + home.radar((3.8, 4.5, 0))
        seen.append(home.step(home.tag(SOFA) + echoes))
    assert {tuple((row.target, row.tagged) for row in rows) for rows in seen[8:]} == {
        ((1, True), (seen[8][1].target, False))
    }
    assert max(math.dist(rows[0][1:3], SOFA[:2]) for rows in seen[8:]) < 0.4
    assert {rows[1].room for rows in seen[8:]} == {"living room"}


def test_a_guest_does_not_take_the_name_of_a_tag_in_another_room():
    home = Home()
    for _ in range(20):
        rows = home.step(home.tag(STUDY) + home.radar(SOFA))
    assert [(row.tagged, row.room) for row in rows] == [(True, "study"), (False, "living room")]


def test_a_guest_who_passes_does_not_take_a_sitter_along():
    home, rows = Home(), []
    home.follow(walk((4, 3.5, 0), 90))
    for guest in walk((2.2, 2, 0), (4, 2.5, 0), (2.2, 4.5, 0), (2.9, 6.5, 0), 3):
        rows += home.step(home.tag((4, 3.5, 0)) + home.radar(guest))
    assert {row.room for row in rows if row.tagged} == {"living room"}
    assert "kitchen" in {row.room for row in rows}


def test_a_reflection_outside_the_walls_is_nobody():
    home = Home()
    assert not home.follow([(-2, 3, 0)] * 15, home.radar)


def test_ranges_lose_nothing_to_the_grid_and_tell_the_floor():
    home, places = Home({"sensor": UWB}), walk(LIVING, 3, (4, 1.2, 0), HALL) + walk((5.5, 1.2, 1), 8)
    rows = home.follow(places, home.ranges)
    assert rooms_of(rows) == ["living room", "hall", "landing"]
    assert np.median(errors_m(rows, places)) < 0.06


def test_a_named_scheme_gives_rooms_from_its_track():
    home = Home({"sensor": UWB}, "central")
    rows = home.follow(TOUR[55:75], lambda place: home.ranges(place)[:5])
    assert rooms_of(rows) == ["living room", "hall", "study"]


def test_a_tag_is_followed_through_a_building_that_no_filter_holds_whole(tmp_path):
    corners = [[[5 * n, 0], [5 * n + 5, 0], [5 * n + 5, 5], [5 * n, 5]] for n in range(24)]
    (tmp_path / "nodes.csv").write_text("node,x,y\n" + "".join(f"{n + 1},{5 * n + 2},1\n" for n in range(24)))
    changes = {"rooms": [{"name": n, "corners_m": each} for n, each in enumerate(corners)], "doors": []}
    changes |= {"nodes.file": str(tmp_path / "nodes.csv"), "targets": []}
    home = Home(changes, world=load_layout(load_site("home", changes)))
    places = walk((2, 2, 0), (62, 2, 0), 10)
    rows = home.follow(places)
    assert rows[-1].room == "12" and errors_m(rows, places).mean() < 2


def test_links_show_thick_walls_and_a_weak_node():
    site, thick = load_site("home"), load_layout(load_site("home", {"building.wall_loss_db": 8}))
    space = FloorGrid(site, load_layout(site))
    senders, hearers = 1 + np.array(np.nonzero(1 - np.eye(12)))
    places, gain_db = space.nodes.take(senders), -6.0 * (np.arange(13) == 4)
    loss_db = thick.building.loss_db(
        places.xy_m, places.floor, thick.off_wall_m[hearers], thick.floor[hearers]
    )
    dbm = (
        -20 - 22 * np.log10(space.distance_m(places, hearers)) - loss_db + gain_db[senders] + gain_db[hearers]
    )
    learnt = RadioMap(site, space, Heard.of_links(space, senders, hearers, dbm))
    assert learnt.wall_loss_db.mean() == pytest.approx(8, abs=1.5)
    assert learnt.gain_db[4] == pytest.approx(-6, abs=2.5)


def test_a_report_of_links_reads_back():
    for count in (0, 1, 2, 3, 16):
        heard = [(16382 - n, -30 - 5 * n) for n in range(count)]
        assert decode_heard(encode_heard(9, heard)) == (9, heard)
    with pytest.raises(ValueError, match="not in the node list"):
        Home().tracker.on_report(HEARD, encode_heard(999, []), 0)


def test_nodes_report_their_links_and_the_gateway_keeps_them(tmp_path):
    run = emulate(site := load_site("home", {"target.duration_s": 3}))
    gateway = Gateway(site, run.layout)
    gateway.feed(run.serial)
    assert len(gateway.learnt) > 100
    with closing(Store(tmp_path)) as store:
        save(store, gateway, Watch(site, run.layout))
        assert recover(store, site, run.layout)[0].learnt == gateway.learnt


@pytest.mark.parametrize("truth", ["places", "rooms", "rooms without positions"])
def test_a_walk_corrects_a_loud_node_and_spares_the_rooms_that_it_missed(tmp_path, truth):
    changes = undrawn(tmp_path, False) if truth == "rooms without positions" else {}
    home = Home(changes)
    home.gain_db[2] = 18  # the kitchen's
    places = walk((3, 4, 0), 30, LIVING, 20, (2.2, 5.2, 0), KITCHEN, 40) + walk(HALL, 20, STUDY, 20)
    outcome = calibrate_into(home.site, home.layout, home.record(places, truth == "places"), tmp_path / "new")
    assert outcome.after.right_room > outcome.before.right_room + 0.1
    assert "Not visited" in outcome.text and "main bedroom" in outcome.text

    calibrated = Home(changes | {"tracking.survey": str(outcome.site_file.with_name("survey.csv"))})
    calibrated.gain_db = home.gain_db
    assert rooms_of(calibrated.follow(walk(BEDROOM, 20))[5:]) == ["main bedroom"]
    again = calibrate(calibrated.site, home.layout, home.record(walk(BEDROOM, 20), False))
    assert set(again.survey.room) == {*load_survey(calibrated.site, home.layout).room, 5}


def test_a_survey_needs_truth():
    home = Home()
    with pytest.raises(InputError, match="give --truth with time and room"):
        calibrate(home.site, home.layout, replace(home.record(walk(LIVING, 5), False), truth=None))
