"""What a paper's module works with: runs that are kept on disk, charts, and claims to settle."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ...writing import Output, unlisted
from ..cases import Case
from ..sweeping import run_cases
from .chart import SUFFIXES, Chart
from .claims import Claim, Experiment, Figure, Finding, Settled, Trials
from .terms import PAPERS, REAL, Runs, Settings, Terms
from .verdicts import LEAST_SEEDS, Expected, Verdict, judge

MOST_SEEDS = 2000
QUICK_SEEDS = 2
_GROWTH = 1.5  # of the seeds, while a claim is undecided
_CHART_SEEDS = {True: 32, False: 8}  # for each point, by whether the network is ideal and so cheap to run
_TRIAL_FILES = ("trial.py", "ideal_network.py", "ledger.py", "starts.py", "single_sensor.py")


@dataclass
class Study:
    out: Path
    quick: bool = False
    seed_count: int | None = None  # for every point and claim, in place of as many as each needs
    first_seed: int = 0
    jobs: int | None = None
    dask: str | None = None
    say: Callable[[str], None] = lambda text: None
    settled: list[Settled] = field(default_factory=list)
    _measures: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def check_folder(self) -> None:
        """Refuse, before any run, a folder in which a figure or a table could not be written."""
        patterns = (
            *(f"figure-[0-9][0-9].{suffix}" for suffix in SUFFIXES),
            "table-4.md",
            "claims.md",
            "claims.csv",
        )
        self._output([path.name for pattern in patterns for path in self.out.glob(pattern)]).check()

    def write_text(self, name: str, text: str) -> None:
        with self._output([name]).replacing_file() as staged:
            staged.write_text(text, encoding="utf-8")

    @contextmanager
    def chart(self, number: int, title: str, panels: int = 2, columns: int = 2) -> Iterator[Chart]:
        self.say(f"Figure {number}. {title}")
        chart = Chart(number, title, panels, columns)
        yield chart
        with self._output([f"{chart.name}.{suffix}" for suffix in SUFFIXES]).replacing() as staged:
            chart.save(staged)

    def _output(self, names: list[str]) -> Output:
        return Output("reproduce", self.out, names, unlisted.is_of_study)

    def seeds(self, count: int) -> range:
        """So many, unless the user has asked for another number."""
        chosen = self.seed_count or (min(count, QUICK_SEEDS) if self.quick else count)
        return range(self.first_seed, self.first_seed + chosen)

    def chart_seeds(self, terms: Terms) -> range:
        return self.seeds(_CHART_SEEDS[terms.ideal_network])

    def trials(self, scenario: Case, terms: Terms, seeds: range) -> Trials:
        def runs(scheme: str, settings: Settings | None = None) -> Runs:
            case = Case(
                scenario.scenario, scheme, {**scenario.settings, **(settings or {}), **terms.settings}
            )
            known = self._measures.setdefault(repr((case, terms.conditions)), [])
            if missing := seeds[len(known) :]:
                digest = _trial_digest(repr(terms.conditions))
                results = run_cases([case], missing, terms.conditions, digest, self.out, self.jobs, self.dask)
                results.check()
                known += results.measures[0]
            return Runs(known[: len(seeds)], terms)

        return runs

    def settle(self, scenario: Case, claims: Iterable[Claim]) -> None:
        for claim in claims:
            self.say(claim.text)
            papers, real = (
                self._find(scenario, terms, claim.figure, claim.expected) for terms in (PAPERS, REAL)
            )
            experiments = [
                (tried, self._find(scenario, tried.terms, tried.figure or claim.figure, claim.expected))
                for tried in _called_for(claim, papers.verdict, real.verdict)
            ]
            self.settled.append(Settled(claim, papers, real, experiments))

    def _find(self, scenario: Case, terms: Terms, figure: Figure, expected: Expected) -> Finding:
        """Add seeds until there is a verdict."""
        seeds = self.seeds(LEAST_SEEDS)
        while True:
            interval = figure(self.trials(scenario, terms, seeds))
            verdict = judge(expected, interval, len(seeds))
            more = self.seeds(min(math.ceil(_GROWTH * len(seeds)), MOST_SEEDS))
            if verdict or more == seeds:
                return Finding(interval, seeds, verdict)
            seeds = more


def _called_for(claim: Claim, papers: Verdict | None, real: Verdict | None) -> list[Experiment]:
    experiments = list(claim.if_paper_differs) if papers not in (Verdict.AGREES, None) else []
    if real == Verdict.CONTRADICTED and papers in (Verdict.AGREES, Verdict.BETTER):
        experiments.append(claim.if_only_real_fails)
    return experiments


@cache
def _trial_digest(conditions: str) -> str:
    code = b"".join(Path(__file__).with_name(name).read_bytes() for name in _TRIAL_FILES)
    return hashlib.sha256(code + conditions.encode()).hexdigest()[:8]
