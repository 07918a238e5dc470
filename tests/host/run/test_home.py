"""The emulated world of a site with rooms."""

from unittest.mock import patch

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.run.emulation import Emulation, emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.run.packet_strengths import BOARD_DBM_AT_1M
from swarmtrack.run.stage import stage
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.rooms import OUTSIDE, find_room

EXACT = {"faults": {"noise": {"white_sigmas": 0}}, "sensor.detection": 1, "sensors.radar.false_alarms": 0}
LIVING_NODE, BEDROOM_NODE, LIVING_RADAR = 1, 6, 11


def world_of(changes, seed=0):
    site = load_site("home", changes)
    layout = load_layout(site)
    return site, layout, make_world(site, layout, seed)


def standing(place_m, floor=0, **more):
    person = {"waypoints_m": [place_m], "floors": [floor], "speed_m_s": 1, "duration_s": 3} | more
    return EXACT | {"targets": [person]}


def rooms_alone(folder):
    site = load_site("home")
    names = [room.name for room in site.rooms]
    (folder / "nodes.csv").write_text(
        "node,room\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names, 1))
    )
    return {
        "nodes": {"file": str(folder / "nodes.csv")},
        "rooms": [{"name": name} for name in names],
        "doors": [{"between": door.between} for door in site.doors],
    }


@pytest.mark.parametrize("seed", range(3))
def test_people_keep_to_doors_and_stairs_and_go_out(seed):
    site, layout, world = world_of({"target.duration_s": 2400}, seed)
    for mover in world.movers:
        times_s = np.arange(0, 2400, 0.25)
        xy_m, floors = mover.path.at(times_s), mover.floors(times_s)
        moves = np.flatnonzero(np.diff(xy_m, axis=0).any(axis=1) | (np.diff(floors) != 0))
        assert layout.building.passable(xy_m[moves], floors[moves], xy_m[moves + 1], floors[moves + 1]).all()
        assert np.hypot(*np.diff(xy_m, axis=0).T).max() <= 0.25 * site.motion.max_speed_m_s
        assert 0.02 < len(moves) / len(times_s) < 0.25
        rooms = world.truth.room[world.truth.target == mover.name]
        assert {OUTSIDE, find_room(site.rooms, site.targets[mover.tag - 1].sleeps_in)} < set(rooms)
        heard_s = world.readings.time_s[world.readings.tag == mover.tag]
        assert np.diff(heard_s, append=2400).max() > 100


def test_waypoints_are_joined_through_doors_and_round_corners():
    ell = {"name": "ell", "corners_m": [[0, 0], [10, 0], [10, 8], [8, 8], [8, 2], [0, 2]]}
    route = {"tag": 1, "waypoints_m": [[1, 1], [9, 7], [1, 7]], "speed_m_s": 1}
    changes = {"nodes": {"count": 2, "field_m": [10, 8], "sink_m": [1, 1]}, "rooms": [ell], "target": None}
    door = {"between": ["ell", "outside"], "at_m": [10, 1]}
    _, layout, world = world_of(changes | {"targets": [route], "doors": [door]})
    xy_m = world.movers[0].path.at(np.arange(0, 60, 0.1))
    assert layout.building.passable(xy_m[:-1], 0, xy_m[1:], 0).all() and xy_m[-1].tolist() == [1, 7]
    with pytest.raises(InputError, match=r"cannot walk from \(9, 7\) on floor 0 to \(1, 7\)"):
        world_of(changes | {"targets": [route], "doors": []})


@pytest.mark.parametrize(
    ("place_m", "floor", "loss_db", "radar_sees"),
    [
        ([3, 2.8], 0, 0, True),
        ([5, 2.8], 0, 3, False),
        ([8, 2.8], 0, 6, False),
        ([2, 2.8], 1, 10, False),
        ([5, 1.3], 0, 0, True),
    ],
)
def test_walls_and_floors_weaken_signals_and_block_radar(place_m, floor, loss_db, radar_sees):
    site, layout, world = world_of(standing(place_m, floor, tag=1))
    readings = world.readings
    apart_m = np.linalg.norm(
        [*(layout.xy_m[LIVING_NODE] - place_m), layout.z_m[LIVING_NODE] - 1 - 2.8 * floor]
    )
    assert readings.value[readings.node == LIVING_NODE] == pytest.approx(
        [site.sensor.level(apart_m) - loss_db] * 4, abs=0.01
    )
    assert readings.tag[readings.node == LIVING_RADAR].tolist() == [0] * 4 * radar_sees


def test_each_wall_has_a_loss_of_its_own():
    worlds = [world_of(standing([5, 2.8], tag=1) | {"faults.wall_spread": 0.3}, seed)[2] for seed in (0, 1)]
    first, second = (world.readings.value[world.readings.node == LIVING_NODE] for world in worlds)
    assert np.ptp(first) == 0 and first[0] != second[0]


def test_only_radar_senses_a_person_with_no_tag():
    assert set(world_of(standing([4, 1]))[2].readings.node) == {LIVING_RADAR}


def test_a_floor_cuts_links():
    def joined(loss_db):
        emulation = Emulation(load_site("home", standing([3, 3]) | {"building.floor_loss_db": loss_db}))
        emulation.advance(0.1)
        return emulation.joined

    assert (joined(10), joined(40)) == (12, 7)


def test_a_site_of_rooms_alone_is_emulated_in_a_made_up_house(tmp_path):
    site, layout, world = world_of(rooms_alone(tmp_path))
    assert np.isnan(world.truth.xy_m).all() and not layout.xy_m.any()
    assert stage(site, layout).building.is_drawn.all()
    for mover in world.movers:
        since_s = np.arange(0, 1800, 0.1)
        rooms = stage(site, layout).building.room_at(mover.path.at(since_s), mover.floors(since_s))
        changes = np.flatnonzero(np.diff(rooms))
        assert len(changes) > 10 and layout.building.connected[rooms[changes], rooms[changes + 1]].all()


@pytest.mark.parametrize("has_positions", [True, False])
def test_a_run_scores_and_draws_its_rooms_and_replays_alike(tmp_path, has_positions):
    changes = {"target.duration_s": 12} | ({} if has_positions else rooms_alone(tmp_path))
    run = emulate(load_site("home", changes))
    write_run(run, tmp_path / "run")
    assert {"right", "median_delay_s", "strongest_node"} < run.summary["rooms"].keys()
    assert (tmp_path / "run/report.png").stat().st_size > 10_000
    assert emulate(load_site(tmp_path / "run/scenario.toml")).serial == run.serial


def test_nodes_hear_each_other_through_walls_and_floors():
    emulation = Emulation(load_site("home", standing([3, 3])))
    layout, scale = emulation.layout, emulation.units.sensors[0]
    places_m = np.column_stack([layout.xy_m, layout.building.height_m(layout.z_m, layout.floor)])
    for sender, loss_db in ((LIVING_RADAR, 0), (BEDROOM_NODE, 10), (4, 6)):
        with patch("swarmtrack.run.packet_strengths.header.sender", return_value=sender):
            level = emulation.network.boards[LIVING_NODE].signal()
        free_dbm = BOARD_DBM_AT_1M - 22 * np.log10(np.linalg.norm(places_m[sender] - places_m[LIVING_NODE]))
        assert level == scale.level(free_dbm - loss_db)
