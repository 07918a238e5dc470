"""The generator of odd sites, and the measure that their benchmark takes."""

import numpy as np

from swarmtrack import api
from swarmtrack.site import load_site
from tests.benchmarks.bench_odd_sites import measure
from tests.benchmarks.odd_sites import KINDS, LAYOUTS, REPORT, TUNING, odd_site


def test_consecutive_seeds_give_valid_sites_of_every_layout_and_kind(tmp_path):
    sites = [odd_site(seed) for seed in TUNING[:36]]
    assert len({(site.layout, site.kind) for site in sites}) == len(LAYOUTS) * (len(KINDS) + 1)
    assert {load_site(site.write(tmp_path)).period_s for site in sites} == {0.5, 1, 2, 4}


def test_a_seed_fixes_its_site_and_no_tuning_site_is_reported():
    assert odd_site(TUNING[0]) == odd_site(TUNING[0]) != odd_site(TUNING[36])
    assert REPORT.stop <= TUNING.start


def test_a_row_is_confidently_wrong_only_if_far_off_and_narrow(tmp_path):
    run = api.emulate(odd_site(TUNING[2]).write(tmp_path), "central")
    assert np.isclose(measure(run).rmse_m, run.summary["rmse_m"])

    def wrong_share(error_m, sigma_m):
        track = run.track.copy()
        for axis in range(2):
            track[:, 2 + axis] = np.interp(track[:, 0], run.truth.time_s, run.truth.xy_m[:, axis])
        track[:, 2] += error_m
        track[:, 6:9] = sigma_m**2, 0, sigma_m**2
        return measure(run, track).wrong_share

    assert [wrong_share(2, 0.39), wrong_share(2, 0.41), wrong_share(0.9, 0.01)] == [1, 0, 0]
