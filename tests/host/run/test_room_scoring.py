from dataclasses import replace

import numpy as np
import pytest

from swarmtrack.run.room_scoring import score_rooms
from swarmtrack.run.rows import READING_WIDTH, TRUTH_WIDTH
from swarmtrack.run.spool import Spool
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.rooms import OUTSIDE

LIVING, KITCHEN, HALL = range(3)
TIMES_S = np.arange(605.0)  # the first five are not scored


def each_second(*stays):
    """From pairs of the time at which a value starts, and the value."""
    starts_s, values = np.transpose(stays)
    return values[starts_s.searchsorted(TIMES_S, "right") - 1]


def scored(true, found, loudest_node=1):
    site = load_site("home", {"target.duration_s": 1})
    layout, ones = load_layout(site), np.ones_like(TIMES_S)
    readings = np.column_stack([TIMES_S, loudest_node * ones, ones, -60 * ones, np.nan * ones])
    truth = np.column_stack([TIMES_S, ones, true, true, true, 0 * ones])  # each room has one place
    world = replace(
        make_world(site, layout, 0),
        reading_rows=Spool.of(READING_WIDTH, [readings]),
        truth_rows=Spool.of(TRUTH_WIDTH, [truth]),
    )
    return score_rooms(site, layout, world, Spool.of(3, [np.column_stack([TIMES_S, ones, found])]))


def test_a_late_arrival_is_a_delay_and_a_detour_is_two_false_changes():
    true = each_second((0, LIVING), (100, HALL), (103, KITCHEN), (300, OUTSIDE), (400, LIVING))
    found = each_second(
        (0, LIVING), (123, KITCHEN), (200, HALL), (210, KITCHEN), (307, OUTSIDE), (404, LIVING)
    )
    figures = scored(true, found)
    assert figures["right"] == pytest.approx(1 - (23 + 10 + 7 + 4) / 600)
    assert (figures["changes"], figures["true_changes"], figures["median_delay_s"]) == (5, 4, (20 + 4) / 2)
    assert figures["still_s"] == (95 - 10) + (197 - 10) + (205 - 10)
    assert figures["false_changes_an_hour"] == pytest.approx(2 * 3600 / figures["still_s"])


def test_a_room_that_is_never_named_has_no_delay_and_the_rule_is_scored_alike():
    true = each_second((0, LIVING), (305, KITCHEN))
    figures = scored(true, each_second((0, LIVING)), loudest_node=each_second((0, 1), (305, 2)))
    assert (figures["right"], figures["median_delay_s"]) == (0.5, None)
    # Equal levels: the rule keeps the first node until it forgets it.
    assert figures["strongest_node"] == {
        "right": pytest.approx(1 - 9 / 600),
        "changes": 1,
        "false_changes_an_hour": 0,
        "median_delay_s": 9,
    }
