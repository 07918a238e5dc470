import csv
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from swarmtrack.site import load_layout, load_site
from swarmtrack.studies import Case, Interval, mean_interval
from swarmtrack.studies.reproduce import csifp, ctci_claims, tables
from swarmtrack.studies.reproduce.claims import RECOUNTED, Claim, Experiment
from swarmtrack.studies.reproduce.ledger import Entry, Ledger
from swarmtrack.studies.reproduce.study import Study
from swarmtrack.studies.reproduce.terms import PAPERS, REAL, Runs
from swarmtrack.studies.reproduce.verdicts import BELOW_1, Near, Verdict, judge
from swarmtrack_protocol.kinds import SINK
from tests.firmware.test_cluster_schemes import SMALL
from tests.host.acoustic_site import SMALL_ACOUSTIC

TINY = SMALL_ACOUSTIC | {"nodes.count": 16, "nodes.field_m": [240, 220], "target.free_s": 10}


def runs(scenario, scheme, settings, terms, seeds=1):
    site = load_site(scenario, settings, scheme)
    return Runs([terms.conditions(site, seed) for seed in range(seeds)], terms)


@pytest.mark.parametrize(
    ("expected", "interval", "verdict"),
    [
        (Near(7, "lower"), (0.58, 0.5, 0.67), Verdict.BETTER),
        (Near(7, "lower"), (7.2, 7.0, 7.4), Verdict.AGREES),
        (Near(7, "lower"), (6.2, 6.0, 6.4), Verdict.AGREES),
        (Near(7, "lower"), (9, 8.5, 9.5), Verdict.CONTRADICTED),
        (Near(1), (0.5, 0.4, 0.6), Verdict.CONTRADICTED),
        (Near(1), (1, 0.7, 1.4), None),
        (Near(1), (1.08, 1.04, 1.12), Verdict.AGREES),
        (BELOW_1, (0.8, 0.7, 0.9), Verdict.AGREES),
        (BELOW_1, (0.8, 0.6, 0.99), None),
        (BELOW_1, (0.99, 0.96, 1.02), Verdict.CONTRADICTED),
        (BELOW_1, (1.06, 0.99, 1.13), Verdict.CONTRADICTED),
        (BELOW_1, (1.06, 0.95, 1.17), None),
    ],
)
def test_a_verdict_needs_an_interval_that_decides_or_is_precise(expected, interval, verdict):
    assert judge(expected, Interval(*interval), 16) == verdict
    assert judge(expected, Interval(*interval), 8) is None


def test_seeds_are_added_until_a_verdict_and_experiments_report_what_they_find(tmp_path, monkeypatch):
    def trials(self, scenario, terms, seeds):
        mean = 0.9 if terms.papers_count and not terms.settings else 1.5
        return lambda: mean + 0.4 * (-1) ** np.array(seeds)

    def figure(trials):
        return mean_interval(trials())

    monkeypatch.setattr(Study, "trials", trials)
    useless = Experiment("With another thing", replace(REAL, settings={"seed": 1}))
    study = Study(tmp_path)
    study.settle(Case("ctci"), [Claim("Ratio", BELOW_1, figure, tried) for tried in (RECOUNTED, useless)])
    papers, real = study.settled[0][1:3]
    assert (papers.verdict, real.verdict) == (Verdict.AGREES, Verdict.CONTRADICTED)
    assert len(papers.seeds) > 100 > len(real.seeds)
    first, second = tables.claims_markdown(study.settled).splitlines()[-2:]
    assert "Counted as the paper counts, it returns" in first
    assert "With another thing, it does not return" in second


def test_the_ledger_charges_equations_23_and_24():
    layout = replace(load_layout(load_site("csifp", TINY)), ids=np.arange(3))
    layout = replace(layout, xy_m=np.array([(0, 0), (200, 0), (200, 50)]))
    ledger = Ledger([], 1, lambda: 0)
    ledger.entries = [Entry(0, "data", 2, 1, bytes(14), 0), Entry(0, "target", 1, SINK, bytes(12), 0)]
    expected_j = [112 * (2 * 50e-9 + 10e-12 * 50**2), 96 * (50e-9 + 0.0013e-12 * 200**4)]
    assert ledger.energies_j(layout) == pytest.approx(expected_j)


def test_both_networks_carry_the_same_messages_and_only_the_papers_start_knows_the_truth():
    ideal, real = (
        runs("csifp", "csip2", TINY, replace(terms, papers_count=True)) for terms in (PAPERS, REAL)
    )
    assert ideal["counted.bits_a_step.target"] == real["counted.bits_a_step.target"] == 96
    assert ideal.energy_j == pytest.approx(real.energy_j, rel=0.15)
    assert real["paid.bits_a_step"] > 1.5 * real.bits_a_step
    assert ideal.velocity_errors_m_s[0, 0] < 1 < 8 < real.velocity_errors_m_s[0, 0]


@pytest.mark.parametrize("terms", [PAPERS, replace(REAL, papers_start=True)])
def test_the_filter_at_the_sink_starts_from_the_truth_too(terms):
    assert runs("csifp", "csip1", TINY, terms).velocity_errors_m_s[0, 0] < 1


def test_from_the_bounding_area_ctci_beats_tcat():
    ctci, tcat = (runs("ctci", scheme, SMALL, PAPERS, 3).mean_error_m.mean() for scheme in ("ctci", "tcat"))
    assert ctci < tcat / 1.2
    assert len(ctci_claims.CLAIMS) == 20


def test_a_quick_study_draws_every_figure_but_gives_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(csifp, "TABLE_2", Case("csifp", settings=TINY))
    monkeypatch.setattr(csifp, "_PATHS", 1)
    monkeypatch.setattr(Figure, "savefig", lambda figure, path, **_: path.touch())
    study = Study(tmp_path, quick=True, jobs=1)
    csifp.reproduce(study)
    for suffix in ("png", "svg", "csv"):
        assert sorted(path.stem for path in tmp_path.glob(f"*.{suffix}")) == [
            f"figure-{n:02}" for n in range(7, 18)
        ]
    with (tmp_path / "figure-13.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["y"] for row in rows if row["series"] == "CSIFP, published"} == {"0.3299"}
    assert {(row["terms"], row["seeds"]) for row in rows} == {
        (PAPERS.name, "seeds 0-1"),
        (REAL.name, "seeds 0-1"),
    }
    assert tables.tally(study.settled).count("too few seeds 26") == 2
    assert not any(each.experiments for each in study.settled)
