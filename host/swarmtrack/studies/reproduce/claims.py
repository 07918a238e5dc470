"""A paper's claims, and what runs and experiments find of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from ..intervals import Interval
from .terms import REAL, Runs, Settings, Terms
from .verdicts import Expected, Verdict


class Trials(Protocol):
    """Runs of the paper's scenario, under terms and on seeds that the study has chosen."""

    def __call__(self, scheme: str, settings: Settings = ...) -> Runs: ...


Figure = Callable[[Trials], Interval]


@dataclass(frozen=True)
class Experiment:
    """Changes one suspected cause, to see whether the claim then returns."""

    change: str
    terms: Terms
    figure: Figure | None = None  # where the change is in what is measured


RECOUNTED = Experiment("Counted as the paper counts", replace(REAL, papers_count=True))
RESTARTED = Experiment("With the paper's start", replace(REAL, papers_start=True))


@dataclass(frozen=True)
class Claim:
    text: str
    expected: Expected
    figure: Figure
    if_only_real_fails: Experiment
    if_paper_differs: tuple[Experiment, ...] = ()  # tried where it does not agree in the paper's terms


class Finding(NamedTuple):
    interval: Interval
    seeds: range
    verdict: Verdict | None  # None with too few seeds


class Settled(NamedTuple):
    claim: Claim
    in_papers_terms: Finding
    on_real_network: Finding
    experiments: list[tuple[Experiment, Finding]]
