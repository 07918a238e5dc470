"""Trains CSIFP's two dead-bands at the host: the least energy for a given error."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..site import load_site
from . import Case, Interval, mean_interval, pooled_rmse, sweep

FIRST_TRAINING_SEED = 1000
_STEPS = 8  # dead-bands tried, from a quarter of the error allowed, each half as large again
_COVERAGE_SLACK = 0.02


class Trial(NamedTuple):
    theta1_m: float
    theta2_m: float
    rmse_m: Interval
    energy_j: Interval
    coverage: float


class Tuning(NamedTuple):
    trials: list[Trial]
    best: Trial
    check: Trial  # the best dead-bands again, in worlds that played no part in choosing them


def tune(
    scenario: str | Path,
    error_m: float,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 10,
    on_trial: Callable[[Trial], None] = lambda trial: None,
    **options: Any,
) -> Tuning:
    """The cheapest dead-bands whose pooled RMSE is within `error_m`. `options` are those of `sweep`."""
    site = load_site(scenario, settings or {}, "csifp")
    if site.recording and not site.recording.truth:
        raise InputError(f"{scenario}: tuning measures the error, so [recording] needs its truth")

    def attempt(theta1_m: float, theta2_m: float, first_seed: int) -> Trial:
        own = {**(settings or {}), "csifp.theta1_m": theta1_m, "csifp.theta2_m": theta2_m}
        results = sweep([Case(scenario, "csifp", own)], range(first_seed, first_seed + seeds), **options)
        results.check()
        rmse_m, rows, energy_j, coverage = (
            results.values(key)[0] for key in ("rmse_m", "rows", "energy_j.tracking", "coverage")
        )
        return Trial(
            theta1_m,
            theta2_m,
            pooled_rmse(rmse_m, rows),
            mean_interval(energy_j),
            mean_interval(coverage).value,
        )

    def train(theta1_m: float, theta2_m: float) -> Trial:
        on_trial(trial := attempt(theta1_m, theta2_m, FIRST_TRAINING_SEED))
        return trial

    trials, best = descend(train, error_m)
    return Tuning(trials, best, attempt(best.theta1_m, best.theta2_m, FIRST_TRAINING_SEED + seeds))


def descend(attempt: Callable[[float, float], Trial], error_m: float) -> tuple[list[Trial], Trial]:
    """All trials, and the best.

    Each dead-band saves energy and adds error, so only the edge of what is allowed is walked: theta2 rises
    after a success, and theta1 falls after a failure.
    """
    plain = attempt(0, 0)
    if not plain.rmse_m.value <= error_m:
        raise InputError(
            f"even with no dead-band the error is {plain.rmse_m.value:.3g} m, which is above {error_m:g} m"
        )
    ladder: Sequence[float] = [0, *(float(f"{error_m / 4 * 1.5**step:.2g}") for step in range(_STEPS))]
    trials, allowed = [plain], [plain]
    first, second = len(ladder) - 1, 0
    while first >= 0 and second < len(ladder):
        trial = attempt(ladder[first], ladder[second]) if first or second else plain
        trials += [trial] if trial is not plain else []
        if trial.rmse_m.value <= error_m and trial.coverage >= plain.coverage - _COVERAGE_SLACK:
            allowed.append(trial)
            second += 1
        else:
            first -= 1
    return trials, min(allowed, key=lambda trial: trial.energy_j.value)
