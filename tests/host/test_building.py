import numpy as np
import pytest
import shapely
import tomli_w

from swarmtrack.errors import InputError
from swarmtrack.site import load_layout, load_recording, load_site, write_nodes, write_recording
from swarmtrack.site.building import Building
from swarmtrack.site.rooms import OUTSIDE, UNKNOWN, Door, Fabric, Room


def box(name, x0, y0, x1, y1, floor=0):
    return {"name": name, "floor": floor, "corners_m": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]}


HALL, DEN, KITCHEN, LOFT = range(4)
ROOMS = [
    box("hall", 0, 0, 8, 2),
    box("Den", 0, 2, 4, 6),
    box("kitchen", 4, 2, 8, 6),
    box("loft", 0, 0, 8, 6, 1),
]
DOORS = [
    {"between": ["hall", "den"], "at_m": [1, 2]},
    {"between": ["kitchen", "hall"]},
    {"between": ["hall", "loft"], "at_m": [7, 1]},
    {"between": ["outside", "hall"], "at_m": [0, 1]},
]
NAMES_ONLY = {"rooms": [{"name": "hall"}, {"name": "den"}], "doors": [], "nodes.sink_m": None}


def building(rooms=ROOMS, doors=DOORS):
    return Building([Room(**room) for room in rooms], [Door(**door) for door in doors], Fabric())


@pytest.fixture
def load(tmp_path):
    def load(nodes="node,x,y\n1,1,1\n", truth="time,x,y\n0,1,1\n", changes=()):
        site = {
            "period_s": 1,
            "nodes": {"file": "nodes.csv", "sink_m": [1, 1]},
            "radio": {"range_m": 30},
            "sensor": {
                "kind": "rssi",
                "reach_m": 15,
                "dbm_at_1m": -45,
                "path_exponent": 2,
                "rssi_sigma_db": 6,
            },
            "recording": {"readings": "readings.csv", "truth": "truth.csv"},
            "rooms": ROOMS,
            "doors": DOORS,
        }
        (tmp_path / "site.toml").write_text(tomli_w.dumps(site))
        (tmp_path / "nodes.csv").write_text(nodes)
        (tmp_path / "readings.csv").write_text("time,node,rssi\n0,1,-50\n")
        (tmp_path / "truth.csv").write_text(truth)
        site = load_site(tmp_path / "site.toml", dict(changes))
        layout = load_layout(site)
        return site, layout, load_recording(site, layout)

    return load


def test_the_room_at_a_place():
    places, floors = [[1, 1], [1, 3], [1, 3], [-0.2, 3], [-0.2, 3], [np.nan, 0]], [0, 0, 1, 0, 2, 0]
    assert building().room_at(places, floors).tolist() == [HALL, DEN, LOFT, OUTSIDE, OUTSIDE, OUTSIDE]
    assert building().room_at(places, floors, within_m=0.3)[3:].tolist() == [DEN, OUTSIDE, OUTSIDE]


@pytest.mark.parametrize(
    ("start", "end", "walls", "passable"),
    [
        ((1, 1, 0), (1, 3, 0), 0, True),  # through the doorway
        ((2, 1, 0), (2, 3, 0), 1, False),
        ((6, 1, 0), (6, 3, 0), 1, True),  # a door whose place is not given
        ((3, 4, 0), (9, 4, 0), 2, False),
        ((1, 1, 0), (-1, 1, 0), 0, True),
        ((7, 1, 0), (7, 1.2, 1), 0, True),
        ((3, 1, 0), (3, 1, 1), 0, False),
        ((3.5, 4, 0), (7, 4, 1), 1, False),  # the line meets the wall below the ceiling
        ((1, 4, 0), (5, 4, 1), 0, False),
    ],
)
def test_walls_and_steps(start, end, walls, passable):
    for here, there in ((start, end), (end, start)):
        line = (here[:2], here[2], there[:2], there[2])
        assert (building().walls_between(*line), building().passable(*line)) == (walls, passable)
        assert building().loss_db(*line) == 3 * walls + 10 * abs(here[2] - there[2])


def test_walls_are_counted_as_shapely_counts_them_in_a_turned_house():
    turn = np.array([[np.cos(0.5), np.sin(0.5)], [-np.sin(0.5), np.cos(0.5)]])
    rooms = [room | {"corners_m": (room["corners_m"] @ turn).round(2).tolist()} for room in ROOMS[:3]]
    starts, ends = np.random.default_rng(0).uniform(-1, 9, (2, 500, 2))
    walls = shapely.union_all([shapely.LinearRing(room["corners_m"]) for room in ROOMS[:3]])
    wanted = [
        len(shapely.get_coordinates(walls & shapely.LineString(line)))
        for line in zip(starts, ends, strict=True)
    ]
    assert (building(rooms, []).walls_between(starts @ turn, 0, ends @ turn, 0) == wanted).mean() > 0.99


@pytest.mark.parametrize("gap_m", [-0.05, 0.07, 0.15, 0.38])
def test_rooms_measured_on_the_inside_share_one_wall(gap_m):
    rooms = [box("hall", 0, 0, 8, 2 - gap_m), box("den", 0, 2, 4 - gap_m, 6), box("kitchen", 4, 2, 8, 6)]
    house = building(rooms, DOORS[:2])
    starts, ends = [[1, 1], [2, 1], [3, 4]], [[1, 3], [2, 3], [5, 4]]
    assert house.walls_between(starts, 0, ends, 0).tolist() == [0, 1, 1]
    assert house.passable(starts, 0, ends, 0).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("angle", "gap_m"), [(0.18, 0), (0.19, 0), (0.4, 0), (1.88, 0), (0.4, 0.06), (2.5, 0.15)]
)
def test_a_slanting_house_with_rounded_corners_has_the_same_walls(angle, gap_m):
    home = load_site("home")
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    inward_m = gap_m * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    rooms = [
        dict(room) | {"corners_m": ((room.corners_m + inward_m) @ turn).round(2).tolist()}
        for room in home.rooms
    ]
    doors = [dict(door) | {"at_m": (door.at_m @ turn).tolist()} for door in home.doors]
    starts, ends = np.random.default_rng(0).uniform(0.3, 7.7, (2, 400, 2))
    wanted = load_layout(home).building.walls_between(starts, 0, ends, 0)
    house = building(rooms, doors)
    assert (house.walls_between(starts @ turn, 0, ends @ turn, 0) == wanted).mean() > 0.95
    for way in house.ways:
        floor = house.room_floors[way.rooms[0]]
        assert house.in_sight(way.ends_m[0], floor, way.ends_m[1], floor)


def test_neighbours_connect_only_where_no_doors_join_them():
    assert not building().connected[DEN, KITCHEN] and building().connected[OUTSIDE, HALL]
    for doors in ([], DOORS[3:]):
        assert building(doors=doors).connected[DEN, [HALL, KITCHEN, LOFT]].all()


def test_a_ways_ends_lie_in_its_rooms():
    house = building()
    for way in house.ways:
        floors = [house.room_floors[way.rooms[0] if room == OUTSIDE else room] for room in way.rooms]
        assert tuple(house.room_at(way.ends_m, floors)) == way.rooms
        assert house.passable(way.ends_m[0], floors[0], way.ends_m[1], floors[1])


def test_a_height_is_above_the_nodes_floor_however_it_was_measured(load):
    _, layout, _ = load("node,x,y,z,floor\n1,1,1,2,1\n2,1,1,4.8,1\n3,1,1,4.8,0\n")
    assert layout.z_m[1:] == pytest.approx([2, 2, 4.8])


def test_nodes_get_a_room_and_a_floor(load):
    _, layout, _ = load("node,x,y,room,floor\n1,4,3,KITCHEN,\n2,4,3,den,\n3,1,1,,1\n4,1,1,loft,\n5,20,1,,\n")
    assert layout.room.tolist() == [HALL, KITCHEN, DEN, LOFT, LOFT, OUTSIDE]
    assert layout.floor.tolist() == [0, 0, 0, 1, 1, 0]
    assert layout.building.walls_between(layout.off_wall_m[1:3], 0, [6, 3], 0).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("nodes", "truth", "changes", "rooms"),
    [
        (
            "node,x,y\n1,1,1\n",
            "time,x,y,floor,room\n0,1,3,,\n1,1,3,1,\n2,,,,Away\n",
            {},
            [DEN, LOFT, OUTSIDE],
        ),
        ("node,room\n1,Den\n", "time,room\n0,den\n1,\n2,hall\n", NAMES_ONLY, [DEN, UNKNOWN, HALL]),
    ],
)
def test_rooms_are_read_and_written_back(load, tmp_path, nodes, truth, changes, rooms):
    site, layout, recorded = load(nodes, truth, changes)
    write_nodes(site, layout, tmp_path / "nodes.csv")
    write_recording(site, layout, recorded, tmp_path)
    assert load_layout(site).room.tolist() == layout.room.tolist()
    assert recorded.truth.room.tolist() == load_recording(site, layout).truth.room.tolist() == rooms
    assert site.has_positions == (not changes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"changes": {"rooms.1": box("den", 0, 1, 4, 6)}}, "'hall' and 'den' overlap"),
        ({"changes": {"rooms.3.floor": 0}}, "'hall' and 'loft' overlap"),
        ({"changes": {"rooms.1.corners_m": [[0, 2], [4, 6], [4, 2], [0, 6]]}}, "edges of 'Den' cross"),
        ({"changes": {"rooms.1.corners_m": [[0, 2], [1, 2], [4, 2]]}}, "enclose no room"),
        ({"changes": {"rooms.1.name": "HALL"}}, "2 rooms are named 'hall'"),
        ({"changes": {"rooms.1.name": "Away"}}, "'Away' is reserved"),
        ({"changes": {"rooms": [{"name": str(n)} for n in range(201)]}}, "at most 200"),
        ({"changes": {"doors.0.between": ["hall", "kichen"]}}, "did you mean 'kitchen'"),
        ({"changes": {"doors.0.between": ["hall", "Hall"]}}, "two different sides"),
        ({"changes": {"doors.0.at_m": [6, 2]}}, r"not on the wall between them; that is nearest at \(4, 2\)"),
        ({"changes": {"doors.2.at_m": [30, 2]}}, "stair between 'hall' and 'loft'"),
        ({"changes": {"rooms.1": box("den", 0, 3, 3, 6)}}, "share no wall"),
        ({"changes": {"nodes.sink_m": None}}, "needs nodes.sink_m"),
        ({"changes": {"nodes.sink_m": None, "rooms": [], "doors": []}}, "nodes.sink_m: is missing"),
        ({"nodes": "node,room\n1,den\n"}, "gives no x and y"),
        ({"nodes": "node,room\n1,\n", "changes": NAMES_ONLY}, "line 2: the node needs a room"),
        ({"nodes": "node,x,y,room\n1,7,5,den\n"}, "line 2: x and y are 3.. m outside the room 'Den'"),
        ({"nodes": "node,x,y,room,floor\n1,1,1,loft,0\n"}, "'loft' on floor 1"),
        ({"truth": "time,room\n0,hall\n1,attic\n"}, "line 3: no .*'attic'"),
        ({"truth": "time,x\n0,1\n"}, "x and y, or room"),
    ],
)
def test_a_mistake_is_named(load, given, message):
    with pytest.raises(InputError, match=message):
        load(**given)
