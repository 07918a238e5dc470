import pickle

import numpy as np
import pytest

from swarmtrack.schemes import find_scheme
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.format import WireFormat
from swarmtrack_protocol.messages.ctci.clusters import FIX, RANGES, encode_fix

START = 70_000


class Base:
    """A tracker, and fixes for it of a target that moves at (1, 2) m/s."""

    def __init__(self, scheme="ctci"):
        site = load_site("walk", scheme=scheme)
        layout = load_layout(site)
        self.units = WireFormat.of(site, layout)
        self.tracker = find_scheme(site).tracker(site, layout, self.units)

    def report(self, step, arrives=None, east_m=0, tag=0):
        x, y = self.units.point(20 + step + east_m, 20 + 2 * step)
        payload = encode_fix(START + step, tag, [x, 128, y, 128], b"", self.units.position_bits)
        self.tracker.on_report(FIX, payload, START + (step if arrives is None else arrives))

    def rows(self, step):
        return self.tracker.rows(START + step)

    def follow(self, steps):
        for step in steps:
            self.report(step)
            rows = self.rows(step)
        return rows


def test_a_track_coasts_with_growing_doubt_and_then_has_no_rows():
    base = Base()
    [last] = base.follow(range(6))
    assert last[:5] == pytest.approx((1, 25, 30, 1, 2), abs=0.03)
    for step in (6, 7, 8):
        [row] = base.rows(step)
        assert (row.x, row.y) == pytest.approx((20 + step, 20 + 2 * step), abs=0.1)
        assert row.sxx > last.sxx
        last = row
    assert base.rows(9) == []
    base.report(10, east_m=40)
    assert base.rows(10)[0][1:5] == pytest.approx((70, 40, 0, 0))


def test_a_duplicate_changes_nothing():
    once, twice = Base(), Base()
    for base in (once, twice):
        base.report(0, east_m=1)
    twice.report(0)
    assert once.follow(range(3)) == twice.follow(range(3))


def test_a_late_fix_counts_from_its_arrival():
    prompt, late = Base(), Base()
    prompt.report(0)
    assert prompt.rows(0) and not late.rows(0)
    late.report(0, arrives=1)
    assert late.follow([1]) == prompt.follow([1])


def test_no_row_uses_a_later_fix():
    base = Base()
    base.report(0)
    base.report(1, east_m=5)
    assert base.rows(0)[0][1:5] == pytest.approx((20, 20, 0, 0))


def test_two_leaders_that_disagree_widen_the_ellipse():
    base = Base()
    base.report(0, east_m=-2)
    base.report(0, east_m=2)
    [row] = base.rows(0)
    assert (row.x, row.sxx - row.syy) == pytest.approx((20, 4))


def test_a_second_tag_waits_until_the_first_is_lost():
    base = Base()
    base.report(0, tag=7)
    targets = []
    for step in range(6):
        base.report(step, east_m=30, tag=9)
        targets += [(row.target, row.x > 45) for row in base.rows(step)]
    assert targets == [(7, False)] * 4 + [(9, True)] * 2


@pytest.mark.parametrize(("scheme", "kind"), [("ctci", FIX), ("dcttp", RANGES)])
def test_a_malformed_report_changes_nothing_and_state_stays_bounded(scheme, kind):
    base, random, refused = Base(scheme), np.random.default_rng(0), 0
    for step in range(1500):
        before = pickle.dumps(base.tracker.parts)
        try:
            base.tracker.on_report(kind, random.bytes(random.integers(40)), START + step)
        except (IndexError, ValueError):
            refused += 1
            assert pickle.dumps(base.tracker.parts) == before
        assert all(np.isfinite(row[:8]).all() for row in base.rows(step))
    assert refused > 100
    assert len(base.tracker.parts) < 20
