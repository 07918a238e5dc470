"""The ESTIMATE report, and the gateway's tracker of it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtrack.site import load_layout, load_site
from swarmtrack.tracking.estimates import EstimateTracker
from swarmtrack.tracking.motion import State, predict, smooth
from swarmtrack.wire.format import NAME_BITS, WireFormat
from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.estimate import EstimateCodec
from swarmtrack_protocol.kinds import ESTIMATE

SITE = load_site("walk", scheme="frugal")
LAYOUT = load_layout(SITE)
UNITS = WireFormat.of(SITE, LAYOUT)
CODEC = EstimateCodec(UNITS.position_bits, UNITS.speed(6), NAME_BITS)
NOW = 70_000


def fine(metres):
    return round(16 * metres / UNITS.unit_m)


def report(name, period, x_m=20.0, y_m=30.0, vx=1.0, sigma_m=0.1, shear=0.0, codec=CODEC):
    writer = Writer()
    mean = [fine(x_m - UNITS.origin_m[0]), fine(y_m - UNITS.origin_m[1]), fine(vx), 0]
    codec.put(writer, name, period, mean, fine(sigma_m), fine(shear * sigma_m), fine(sigma_m), fine(0.2))
    return writer.finish()


def end(name, period, codec=CODEC):
    writer = Writer()
    codec.put_end(writer, name, period)
    return writer.finish()


def play(arrivals, periods, site=SITE):
    """Each period's rows, given the payloads that arrive in it."""
    tracker, rows = EstimateTracker(site, LAYOUT, WireFormat.of(site, LAYOUT)), []
    for step in range(periods):
        for payload in arrivals.get(step, ()):
            tracker.on_report(ESTIMATE, payload, NOW + step)
        rows.append(tracker.rows(NOW + step))
    return rows


@given(st.floats(0, 100), st.floats(-6, 6), st.floats(0.01, 5), st.floats(-1, 1))
def test_a_report_loses_far_less_than_its_own_uncertainty(x_m, vx, sigma_m, shear):
    payload = report(5, NOW, x_m, 30, vx, sigma_m, shear)
    [[row]] = play({0: [payload]}, 1)
    assert len(payload) <= 13
    assert (row.target, row.x, row.vx) == (
        5,
        pytest.approx(x_m, abs=sigma_m / 4),
        pytest.approx(vx, abs=0.15),
    )
    expected = sigma_m**2 * np.array([1, shear, 1 + shear**2])
    assert [row.sxx, row.sxy, row.syy] == pytest.approx(expected, abs=0.4 * sigma_m**2)


def test_late_and_repeated_reports_change_nothing_that_is_newer():
    plain = {0: [report(-3, NOW)], 2: [report(-3, NOW + 2, 22)]}
    assert play(plain | {3: [report(-3, NOW + 1, 25), report(-3, NOW + 2, 22)]}, 5) == play(plain, 5)


def test_a_report_from_a_clock_that_is_ahead_waits_for_its_period():
    assert [len(rows) for rows in play({0: [report(-3, NOW + 1)]}, 2)] == [0, 1]


def test_silence_is_predicted_over_and_then_ends_the_track():
    rows = play({0: [report(-3, NOW)]}, 10)
    assert rows[3][0].x == pytest.approx(23, abs=0.3)
    assert rows[3][0].sxx > rows[1][0].sxx > rows[0][0].sxx
    assert rows[8:] == [[], []]


def test_an_end_counts_unless_another_leader_still_reports():
    assert play({0: [report(-3, NOW)], 1: [end(-3, NOW + 1)]}, 2)[1] == []
    assert play({0: [report(-3, NOW)], 1: [report(-3, NOW + 1, 21), end(-3, NOW + 1)]}, 2)[1]


def test_two_tracks_of_one_target_merge_and_two_of_one_name_do_not():
    twins = play(
        {0: [report(-3, NOW)], 1: [report(-9, NOW + 1, 21.2, sigma_m=0.5), report(-3, NOW + 1, 21)]}, 2
    )
    assert [(row.target, round(row.x, 1)) for row in twins[1]] == [(1, 21)]
    assert len(play({0: [report(-3, NOW), report(-3, NOW, 70)]}, 1)[0]) == 2


def test_a_leader_that_corrects_its_course_leaves_no_track_on_the_old_one():
    top_m_s = SITE.motion.max_speed_m_s
    turned = report(-3, NOW + 2, 50 - 1.8 * top_m_s, vx=-0.9 * top_m_s)
    rows = play({0: [report(-3, NOW, 50, vx=0.9 * top_m_s)], 2: [turned]}, 3)[2]
    assert [(row.target, row.x) for row in rows] == [(1, pytest.approx(50 - 1.8 * top_m_s, abs=0.1))]


@pytest.mark.parametrize(("vx", "count"), [(1, 1), (-1, 2)])
def test_a_vague_track_that_joins_a_sharp_one_is_hidden_unless_it_only_crosses(vx, count):
    arrivals = {
        step: [
            report(-3, NOW + step, 20 + step),
            report(-9, NOW + step, 24 + vx * (step - 4), 30 + 2 * max(0, 4 - step), vx, sigma_m=0.5),
        ]
        for step in range(7)
    }
    rows = play(arrivals, 7)
    assert [len(rows[0]), len(rows[5])] == [2, count]


def test_an_anonymous_track_is_told_from_a_tag_of_its_number():
    rows = play({0: [report(-3, NOW)], 1: [report(1, NOW + 1, 70)]}, 2)[1]
    assert [(row.target, row.tagged, round(row.x)) for row in rows] == [(1, False, 21), (1, True, 70)]


def test_a_cut_report_changes_nothing():
    tracker = EstimateTracker(SITE, LAYOUT, UNITS)
    with pytest.raises(IndexError):
        tracker.on_report(ESTIMATE, report(5, NOW)[:-2], NOW)
    assert tracker.rows(NOW) == []


def test_prediction_and_smoothing_agree_with_matrix_algebra():
    motion, noise = np.array([[1, 1], [0, 1]]), 0.09 * np.array([[1 / 3, 1 / 2], [1 / 2, 1]])
    now, later = np.array([1.0, 0.5]), np.array([1.7, 0.7])
    covariance = np.array([[0.04, 0.02], [0.02, 0.06]])
    expected = motion @ covariance @ motion.T + noise
    states = [State(x, 0, vx, 0, 0.04, 0, 0.04, 0.5, 0.06) for x, vx in (now, later)]
    assert predict(states[0], 1, 0.09).sxx == pytest.approx(expected[0, 0])
    x, _, vx, *_ = smooth(states, 0.09)
    gain = covariance @ motion.T @ np.linalg.inv(expected)
    assert [x, vx] == pytest.approx(now + gain @ (later - motion @ now))


def test_a_full_table_keeps_its_tracks_and_counts_the_rest():
    tracker = EstimateTracker(load_site("walk", {"tracking.max_targets": 2}), LAYOUT, UNITS)
    for tag in (1, 2, 3):
        tracker.on_report(ESTIMATE, report(tag, NOW, 20 * tag), NOW)
    assert [row.target for row in tracker.rows(NOW)] == [1, 2]
    assert tracker.overflows.total() == 1


@pytest.mark.parametrize(
    ("kind", "says_end"), [("range-bearing", True), ("range-bearing", False), ("range", True)]
)
@pytest.mark.parametrize(
    ("gap", "place_m", "is_same"),
    [
        (7, (20, 42), False),
        (7, (12, 39), False),
        (7, (30, 31), True),
        (7, (18, 30), True),
        (2, (20, 33), True),
    ],
)
def test_a_lost_track_is_taken_up_only_near_its_place_or_its_course(kind, says_end, gap, place_m, is_same):
    site = load_site("walk", {"sensor.kind": kind})
    units = WireFormat.of(site, LAYOUT)
    codec = EstimateCodec(units.position_bits, units.max_speed, units.name_bits)
    first, second = (-3, -9) if units.name_bits else (0, 0)
    arrivals = {
        0: [report(first, NOW, vx=1.5, codec=codec)],
        1: [end(first, NOW + 1, codec)] * says_end,
        gap: [report(second, NOW + gap, *place_m, codec=codec)],
    }
    row = play(arrivals, gap + 1, site)[gap][-1]
    assert (row.target, (row.x, row.y)) == (1 if is_same else 2, pytest.approx(place_m, abs=0.5))
