import math

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from swarmtrack.planning.coverage import settled_error_m
from swarmtrack.planning.links import find_routes
from swarmtrack.planning.picture import draw_survey
from swarmtrack.planning.starter import create_site
from swarmtrack.planning.survey import Survey
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_site


@pytest.fixture
def survey(small_site):
    def of(*rows, **changes):
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        if rows:
            changes["nodes.file"] = str(small_site.with_name("nodes.csv"))
            small_site.with_name("nodes.csv").write_text("\n".join(["node,x,y,z,heading_deg,name", *rows]))
        site = load_site(small_site, changes)
        return Survey.of(site, load_layout(site))

    return of


def test_expected_error_solves_the_riccati_equation():
    noise, period = 0.09, 0.7
    step = np.kron([[1, period], [0, 1]], np.eye(2))
    pushes = noise * np.kron([[period**3 / 3, period**2 / 2], [period**2 / 2, period]], np.eye(2))
    for root in np.random.default_rng(0).normal(size=(5, 2, 2)) * np.logspace(-1, 2, 5)[:, None, None]:
        information = root @ root.T
        predicted = solve_discrete_are(step.T, np.eye(4, 2), pushes, np.linalg.inv(information))
        filtered = np.linalg.inv(np.linalg.inv(predicted[:2, :2]) + information)
        assert settled_error_m(information[None], noise, period) == pytest.approx(math.sqrt(filtered.trace()))


def test_coverage_follows_height_heading_and_field_of_view(survey):
    # 5 m of reach from 3 m up is 4 m on the ground, and a quarter of that disc is in view.
    coverage = survey("1,10,10,3,45,", sensor__reach_m=5, sensor__field_of_view_deg=90).coverage
    [seen] = coverage.patches(coverage.in_view > 0)
    assert seen.area_m2 == pytest.approx(math.pi * 4**2 / 4, rel=0.03)
    assert min(seen.place_m) > 11


def test_bearings_from_one_spot_fix_no_place(survey):
    sensor = {"kind": "bearing", "reach_m": 30, "bearing_sigma_deg": 2}
    found = survey("1,5,5,0,0,", "2,5,5,0,0,", sensor=sensor)
    assert found.facts()["Error"] == "no place can be fixed"


def test_a_blind_spot_is_named_but_a_mask_is_not(survey):
    corners = [f"{n},{x},{y},0,0," for n, (x, y) in enumerate([(0, 0), (20, 0), (0, 20), (20, 20)], 1)]
    masks = [{"centre_m": [3, 3], "radius_m": 1}]
    [warning] = survey(*corners, sensor__reach_m=12, masks=masks).warnings()
    assert warning.startswith("blind spot: no sensor sees 20 m² around (")
    assert np.hypot(*np.subtract(named_place(warning), 10)) < 0.3


def named_place(text):
    return [float(number) for number in text.rpartition("(")[2].rstrip(")").split(",")]


def test_too_few_sensors_and_a_node_facing_away(survey):
    two_ranges = survey("1,0,0,0,0,", "2,20,0,0,0,", sensor__kind="range", sensor__reach_m=40)
    assert "weak spot" in two_ranges.warnings()[0] and "fix a position nowhere" in two_ranges.faults()[0]
    turned = survey("1,0,0,0,45,", "2,0,9,0,180,door", sensor__reach_m=40, sensor__field_of_view_deg=120)
    assert turned.warnings() == ["no part of the field is seen by node 2 (door); check heading_deg and z"]


def test_hops_agree_with_scipy():
    site = load_site("walk", {"radio.range_m": 10})
    layout = load_layout(site)
    hops = shortest_path(cdist(layout.xy_m, layout.xy_m) <= 10, unweighted=True, indices=0)
    assert np.isinf(hops).any()
    assert find_routes(site, layout).hops.tolist() == np.where(np.isinf(hops), -1, hops).tolist()


def test_unreachable_nodes_are_named(survey):
    [fault] = survey("1,10,25,0,0,", "2,10,50,0,0,shed").faults()
    assert fault.startswith(
        "node 2 (shed) is unreachable: the nearest board with a route is node 1, 25 m away"
    )
    chain = [f"{n},{10 + 15 * n},10,0,0," for n in range(1, 66)]
    assert survey(*chain).faults() == ["node 65 is unreachable: it is more than 64 hops from the sink"]


def test_a_period_that_the_radio_cannot_sustain(survey):
    assert survey(radio__profile="espnow").faults() == []
    slow = survey(radio__profile="lora")
    assert "cannot sustain a period of 1 s" in slow.faults()[0] and "duty cycle of 1.0%" in slow.faults()[0]
    assert survey(radio__profile="lora", period_s=slow.pace.least_period_s).faults() == []
    assert "share the channel" in survey(radio__profile="lora", radio__duty_cycle=1, period_s=0.2).faults()[0]


def test_the_least_period_holds_in_emulation(small_site):
    def site(period_s):
        changes = {"radio.profile": "lora", "radio.duty_cycle": 1, "nodes.count": 5, "sensor.reach_m": 30}
        return load_site(small_site, changes | {"period_s": period_s, "target.duration_s": 40}, "central")

    least_s = Survey.of(site(1), load_layout(site(1))).pace.least_period_s
    kept_up, fell_behind = (emulate(site(period_s)).summary for period_s in (least_s, round(least_s / 3, 2)))
    assert kept_up["coverage"] > 0.95
    assert fell_behind["coverage"] < 0.9 or fell_behind["rmse_m"] > 3 * kept_up["rmse_m"]


def test_a_site_that_sees_nothing_is_still_drawn(survey, tmp_path):
    draw_survey(survey("1,500,0,30,0,$x^$"), "$^$", tmp_path / "nothing.png")
    assert (tmp_path / "nothing.png").read_bytes()[1:4] == b"PNG"


def test_the_command_draws_and_fails_on_a_fault(swarmtrack, small_site, tmp_path):
    done = swarmtrack("check", small_site, "--set", "radio.range_m=3")
    assert done.returncode == 1 and "is unreachable" in done.stdout
    assert (tmp_path / "check.png").stat().st_size > 20_000
    assert "ends in .png" in swarmtrack("check", small_site, "--out", small_site).stderr


RANGES = {"kind": "range", "reach_m": 40, "range_sigma_m": 0.1}
DIAGONAL = [f"{n},{4 * n},{4 * n},0,0," for n in range(1, 5)]


@pytest.mark.parametrize(
    "sensor",
    [
        RANGES,
        {"kind": "acoustic", "reach_m": 40, "source": 4000, "energy_sigma": 0.1},
        {"kind": "rssi", "reach_m": 40, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 1},
    ],
)
def test_levels_in_a_line_leave_a_mirror_place(survey, sensor, tmp_path):
    found = survey(*DIAGONAL, sensor=sensor)
    place_m, mirror_m = found.coverage.mirror_pair()
    assert mirror_m == pytest.approx(place_m[::-1], abs=0.01)
    assert np.nanmedian(found.coverage.error_m) > 3
    assert any(f"({place_m[0]:.1f}, {place_m[1]:.1f}) and (" in text for text in found.warnings())


def test_a_mirror_is_gone_once_a_reading_or_a_silence_differs(survey, tmp_path):
    barely_bent = survey(*DIAGONAL, "5,10,10.02,0,0,", sensor=RANGES)
    assert barely_bent.coverage.ambiguous.mean() > 0.8
    draw_survey(barely_bent, "mirror", tmp_path / "mirror.png")
    assert survey(*DIAGONAL, "5,8,14,0,0,", sensor=RANGES).warnings() == []
    facing_one_side = [f"{n},{4 * n},{4 * n},0,135," for n in range(1, 5)]
    assert not survey(*facing_one_side, sensor=RANGES | {"field_of_view_deg": 180}).coverage.ambiguous.any()


def mixed(survey, small_site, rows, **changes):
    nodes = small_site.with_name("mixed.csv")
    nodes.write_text("\n".join(["node,x,y,sensor", *rows]))
    return survey(nodes__file=str(nodes), **changes)


def test_a_ray_that_crosses_a_ring_twice_leaves_a_mirror_place(survey, small_site):
    others = {"array": {"kind": "bearing", "reach_m": 40, "bearing_sigma_deg": 0.5}}
    found = mixed(survey, small_site, ["1,10,10,", "2,0,0,array"], sensor=RANGES, sensors=others)
    place_m, mirror_m = np.array(found.coverage.mirror_pair())
    assert math.dist(place_m, (10, 10)) == pytest.approx(math.dist(mirror_m, (10, 10)))
    assert math.atan2(*place_m) == pytest.approx(math.atan2(*mirror_m))


def test_anonymous_readings_are_not_credited_to_a_tag(survey, small_site):
    beacon = {"kind": "rssi", "reach_m": 40, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
    radar = RANGES | {"kind": "range-bearing", "bearing_sigma_deg": 2, "driver": {"name": "ld2450"}}
    corners = ["1,0,0,", "2,20,0,", "3,0,20,", "4,20,20,"]
    alone = mixed(survey, small_site, corners, sensor=beacon)
    beside = mixed(
        survey,
        small_site,
        [*corners, "5,9,9,radar"],
        sensor=beacon,
        sensors={"radar": radar},
    )
    np.testing.assert_array_equal(beside.coverage.error_m, alone.coverage.error_m)
    assert "[sensors.radar] is not counted" in beside.warnings()[-1]


def test_only_what_a_leader_asks_is_credited(survey):
    def error_m(scheme, **changes):
        found = survey(scheme=scheme, nodes__count=48, sensor__reach_m=30, **changes)
        return np.nanmedian(found.coverage.error_m)

    everyone_m = error_m("central")
    assert error_m("ctci") > 1.5 * error_m("frugal") > 1.5 * 1.05 * everyone_m
    assert error_m("frugal", radio__range_m=3) > 1.2 * error_m("frugal")
    assert error_m("dcttp") == pytest.approx(error_m("central", sensor__kind="range"))


@pytest.mark.parametrize("sensor", ["inmp441", "beacon", "u-connect-locate"])
def test_a_starter_site_has_no_mirror_places(tmp_path, sensor):
    create_site(tmp_path, sensor)
    site = load_site(tmp_path / "site.toml")
    assert Survey.of(site, load_layout(site)).coverage.mirror_pair() is None


def test_a_target_that_is_too_fast_is_named(survey, tmp_path):
    def warnings(**changes):
        return [text for text in survey(**changes).warnings() if "motion.max_speed_m_s is" in text]

    lap = {"waypoints_m": [[0, 0], [70, 0]], "speed_m_s": 14}
    assert "moves at 14 m/s" in warnings(target=lap)[0]
    assert not warnings(target=lap, motion__max_speed_m_s=14)

    recording = {"readings": str(tmp_path / "readings.csv"), "truth": str(tmp_path / "truth.csv")}
    assert not warnings(recording=recording)
    (tmp_path / "readings.csv").write_text("time,node,range,bearing\n0,1,1,0\n")
    (tmp_path / "truth.csv").write_text("time,x,y\n" + "".join(f"{t},{9 * t},0\n" for t in range(9)))
    assert "moves at 9 m/s" in warnings(recording=recording)[0]
    (tmp_path / "truth.csv").write_text(
        "time,x,y\n" + "".join(f"{t},{t},{30 * (t == 4)}\n" for t in range(9))
    )
    assert not warnings(recording=recording)


def home_survey(changes):
    site = load_site("home", changes)
    return Survey.of(site, load_layout(site))


def test_radar_covers_only_what_is_in_sight(tmp_path):
    (tmp_path / "nodes.csv").write_text("node,x,y,heading_deg,sensor\n1,0.1,0.1,45,radar\n")
    found = home_survey({"nodes.file": str(tmp_path / "nodes.csv")})
    upstairs, downstairs = found.floors
    assert upstairs.blind.all() and 0.25 < (downstairs.in_view > 0).mean() < 0.32  # the living room is 28%
    assert any(warning.startswith("no node is in kitchen, hall") for warning in found.warnings())
    assert any(text.startswith("blind spot") and " in landing" in text for text in found.warnings())


def test_a_floor_that_cuts_links_is_a_fault():
    found = home_survey({"building.floor_loss_db": 40})
    assert set(found.routes.unreachable) == set(np.flatnonzero(found.layout.floor))
    assert "once walls are allowed for" in found.faults()[0]
