import itertools
import math

import numpy as np
import pytest

from swarmtrack.run.bound import position_variances, run_bound_m
from swarmtrack.run.scoring import gospa, score
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.recording import Truth
from swarmtrack_emulator.motion import Wander


def gospa_by_definition(first_m, second_m, cutoff_m=5):
    """Definition 1 of the paper, over all permutations."""
    few, many = sorted((first_m, second_m), key=len)
    least = min(
        sum(min(math.dist(a, b), cutoff_m) ** 2 for a, b in zip(few, chosen, strict=True))
        for chosen in itertools.permutations(many, len(few))
    )
    return math.sqrt(least + cutoff_m**2 / 2 * (len(many) - len(few)))


def random_sets(count):
    random = np.random.default_rng(0)
    return [[random.uniform(0, 15, (size, 2)) for size in random.integers(0, 5, 2)] for _ in range(count)]


def test_gospa_follows_its_definition():
    for true_m, estimated_m in random_sets(200):
        assert gospa(true_m, estimated_m)[0] == pytest.approx(gospa_by_definition(true_m, estimated_m))


def test_gospa_agrees_with_stone_soup():
    metrics = pytest.importorskip("stonesoup.metricgenerator.ospametric")
    from datetime import UTC, datetime

    from stonesoup.types.state import State

    now = datetime(2000, 1, 1, tzinfo=UTC)
    for true_m, estimated_m in random_sets(40):
        if len(true_m) and len(estimated_m):
            states = [[State(point, timestamp=now) for point in points] for points in (estimated_m, true_m)]
            expected = metrics.GOSPAMetric(c=5, p=2).compute_gospa_metric(*states)[0].value["distance"]
            assert gospa(true_m, estimated_m)[0] == pytest.approx(expected)


def rows(name, times_s, y_m):
    return [(time_s, name, time_s, y_m, 1, 0, 0.04, 0, 0.04) for time_s in times_s]


def scored(track, targets, tags=(0,)):
    """Targets move along x, each on the line y = 20 times its name."""
    table = np.array([(t, name, t, 20 * name) for t in (0, 14) for name in targets], float)
    truth = Truth(table[:, 0], table[:, 1].astype(int), table[:, 2:])
    return score(np.array(sorted(track), float).reshape(-1, 9), truth, 1.0, np.array(tags))


def test_a_lone_target_answers_for_every_row_after_settling():
    result = scored(rows(1, range(13), 0.3) + rows(2, [2, 6], 30), [0])
    expected = {"rmse_m": math.sqrt((8 * 0.09 + 900) / 9), "coverage": 0.8, "inside_95": 8 / 9, "rows": 9}
    assert {key: result.figures()[key] for key in expected} == pytest.approx(expected)
    assert result.false_tracks == 1


def test_tagged_targets_answer_for_their_own_rows_and_coverage_is_the_worst():
    result = scored(rows(1, range(15), 40) + rows(2, range(10), 40.5), [1, 2], tags=[1, 2])
    assert [result.figures(target)["rmse_m"] for target in (1, 2)] == [20, 0.5]
    assert result.figures()["coverage"] == 0.5


def test_anonymous_targets_take_the_nearest_rows_and_switches_are_counted():
    track = (
        rows(8, range(10), 21)
        + rows(9, range(10), 41)
        + rows(9, range(10, 15), 21)
        + rows(8, range(12, 15), 41)
    )
    result = scored(track, [1, 2])
    assert (result.id_switches, result.false_tracks, result.figures()["rmse_m"]) == (2, 0, 1)
    assert result.gospa_m == pytest.approx((8 * math.sqrt(2) + 2 * math.sqrt(1 + 12.5)) / 10)


def test_no_track_scores_as_no_coverage():
    assert scored([], [0]).figures() == dict.fromkeys(scored([], [0]).figures()) | {"coverage": 0, "rows": 0}


def test_the_bound_settles_at_the_riccati_solution():
    from scipy.linalg import solve_discrete_are

    wander = Wander((0, 0, 1, 1), 6, 0.3)
    before = solve_discrete_are(
        np.array([[1, 0], [1, 1]]), np.array([[1], [0]]), wander.step_covariance(), [[4]]
    )
    after_m2 = 1 / (1 / before[0, 0] + 1 / 4)
    assert position_variances(np.tile(np.eye(2) / 4, (100, 1, 1)), wander, 1)[0][-1] == pytest.approx(
        2 * after_m2
    )


@pytest.mark.parametrize(("scenario", "median_m"), [("ctci", 0.08), ("walk", 0.15), ("csifp", 0.45)])
def test_the_built_in_worlds_have_the_bounds_of_an_independent_model(scenario, median_m):
    site = load_site(scenario)
    bounds_m = [run_bound_m(make_world(site, load_layout(site, seed), seed), 1) for seed in range(40)]
    assert np.median(bounds_m) == pytest.approx(median_m, rel=0.15)


def test_targets_that_pass_within_the_noise_keep_their_tracks():
    table = np.array([(t, name, t, name / 5) for t in (0, 14) for name in (1, 2)], float)
    truth = Truth(table[:, 0], table[:, 1].astype(int), table[:, 2:])
    track = [
        (t, name, t, (3 - name if t == 9 else name) / 5, 1, 0, 1, 0, 1) for t in range(15) for name in (1, 2)
    ]
    assert score(np.array(track, float), truth, 1.0, np.array([0])).id_switches == 0


@pytest.mark.parametrize(("second_id", "switches"), [(1, 1), (2, 0)])
def test_one_id_for_two_targets_in_turn_is_a_switch(second_id, switches):
    time_s = np.r_[0:10, 17:27].astype(float)
    is_second = time_s > 10
    xy_m = np.column_stack([12.0 * is_second, np.zeros(20)])
    rest = np.tile([0, 0, 1, 0, 1], (20, 1))
    track = np.column_stack([time_s, np.where(is_second, second_id, 1), xy_m, rest])
    assert score(track, Truth(time_s, 1 + is_second, xy_m), 1.0, np.array([0])).id_switches == switches
