import numpy as np
import pytest
from scipy.spatial import cKDTree

from swarmtrack_emulator.motion import Diverted, Fenced, Route, Wander
from swarmtrack_emulator.nearby import Nearby
from swarmtrack_emulator.sensing import SensorModel, Sensors


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_nearby_agrees_with_a_k_d_tree(random):
    nodes_m, points_m = random.uniform(0, 100, (3000, 2)), random.uniform(-10, 110, (500, 2))
    expected = cKDTree(nodes_m).query_ball_point(points_m, 7)
    nearby = Nearby(nodes_m)
    assert set(zip(*nearby.pairs(points_m, 7), strict=True)) == {
        (point, node) for point, nodes in enumerate(expected) for node in nodes
    }
    nodes, distances_m = nearby.around(*nodes_m[0], 7)
    assert nodes.tolist() == cKDTree(nodes_m).query(nodes_m[0], len(nodes))[1].tolist()
    assert distances_m[-1] <= 7


@pytest.mark.parametrize(
    ("width_m", "top_m_s", "step_s"), [(100, 6, 1), (3, 6, 0.1), (800, 25, 1), (100, 1, 0.5)]
)
def test_a_fenced_path_roams_the_field_smoothly_under_its_top_speed(width_m, top_m_s, step_s, random):
    wander = Wander((0, 0, width_m, width_m), top_m_s, 0.3, step_s=step_s)
    path = Fenced(wander, np.full(2, width_m / 2), np.array([wander.cruising_m_s, 0]), 3000, random)
    xy_m = path.at(np.arange(0, 3000, step_s)).round(9)
    assert 0 <= xy_m.min() < 0.2 * width_m and 0.8 * width_m < xy_m.max() <= width_m
    assert np.hypot(*np.diff(xy_m, axis=0).T).max() <= top_m_s * step_s + 1e-9
    assert np.abs(np.diff(xy_m, 2, axis=0)).max() / step_s**2 < 6 * wander.step_push_m_s2


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_free_path_has_the_stated_process_noise(diagonal, random):
    wander = Wander((-1e9, -1e9, 1e9, 1e9), 1, 0.5**0.5, diagonal)
    path = wander.free(np.zeros(2), np.zeros(2), 20_000, random)
    noise = [np.diff(path.xy_m[:, 0]) - path.velocity_m_s[:-1, 0], np.diff(path.velocity_m_s[:, 0])]
    expected = [[0.125, 0.25 * (not diagonal)], [0.25 * (not diagonal), 0.5]]
    assert np.cov(noise) == pytest.approx(np.array(expected), abs=0.015)
    assert wander.step_covariance() == pytest.approx(np.array(expected))


def test_a_path_that_must_leave_the_field_is_not_drawn(random):
    assert Wander((0, 0, 10, 10), 6, 0).free(np.zeros(2), np.ones(2), 11, random) is None


def test_a_route_waits_and_a_diversion_takes_over():
    route = Route([(0, 0), (4, 0), (4, 2)], 2, [0, 3])
    assert route.duration_s == 6
    assert route.at(np.array([1, 2, 5, 5.5, 9])).tolist() == [[2, 0], [4, 0], [4, 0], [4, 1], [4, 2]]
    diverted = Diverted.of(route, 1, Route([(2, 0), (2, 9)], 1, []))
    assert diverted.at(np.array([0.5, 3])).tolist() == [[1, 0], [2, 2]]


def one_sensor(above_m=0.0, heading_deg=0.0, **model):
    model = SensorModel(10, lambda distance_m: distance_m, 0.5, 0, bearing_sigma_deg=2, **model)
    return Sensors(model, np.array([0]), np.zeros((1, 2)), np.array([above_m]), np.array([heading_deg]))


def test_readings_have_the_stated_geometry_noise_and_detection(random):
    count = 20_000
    sensor = one_sensor(above_m=3, detection=0.9)
    read = sensor.read(np.arange(count), np.zeros(count, int), np.tile([0.0, 4.0], (count, 1)), random)
    assert len(read.node) / count == pytest.approx(0.9, abs=0.01)
    assert (read.value.mean(), read.value.std()) == pytest.approx((5, 0.5), abs=0.02)
    assert (read.bearing_deg.mean(), read.bearing_deg.std()) == pytest.approx((90, 2), abs=0.05)


def test_a_sensor_sees_within_its_reach_and_view_and_so_does_its_clutter(random):
    sensor = one_sensor(heading_deg=180, field_of_view_deg=100, false_alarms=0.1)
    assert sensor.sight(np.array([[-5, 5], [-5, -5], [-5, 7], [5, 0], [-10.1, 0]], float)).point.tolist() == [
        0,
        1,
    ]
    clutter = sensor.clutter(np.arange(50_000.0), random)
    assert len(clutter.node) == pytest.approx(5000, rel=0.05)
    assert np.abs(clutter.bearing_deg).min() > 120
    assert np.median(clutter.value) == pytest.approx(10 / 2**0.5, abs=0.2)


def test_one_readings_information_is_that_of_range_and_bearing():
    sensor = one_sensor()
    information = sensor.information(sensor.sight(np.array([[3.0, 4.0]])))[0]
    assert np.trace(np.linalg.inv(information)) == pytest.approx(0.5**2 + (5 * np.radians(2)) ** 2)
    assert np.array([0.6, 0.8]) @ information @ [0.6, 0.8] == pytest.approx(1 / 0.5**2)
