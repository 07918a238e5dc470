"""What the CSIFP paper claims."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..intervals import Interval, mean_interval, ratio_interval
from .claims import RECOUNTED, RESTARTED, Claim, Experiment, Figure, Trials
from .terms import PAPERS, Runs, pooled
from .verdicts import ABOUT_1, BELOW_1, Near

SCHEMES = {"CSIFP": "csifp", "CSIP1": "csip1", "CSIP2": "csip2", "CSIP3": "csip3"}
FILTERS = {"GPF": "csifp", "PF-1": "pf1", "PF-2": "pf2"}

POSITION, VELOCITY, ENERGY = "position RMSE (m)", "velocity RMSE (m/s)", "energy (J)"
TABLE_4 = {
    POSITION: {"CSIFP": 7.7646, "CSIP1": 6.9960, "CSIP2": 7.0706, "CSIP3": 7.3298},
    VELOCITY: {"CSIFP": 1.3077, "CSIP1": 1.4051, "CSIP2": 1.3125, "CSIP3": 1.2685},
    ENERGY: {"CSIFP": 0.3299, "CSIP1": 0.7775, "CSIP2": 0.3664, "CSIP3": 0.4001},
}


def of_table_4(quantity: str, runs: Runs) -> Interval:
    if quantity == ENERGY:
        return mean_interval(runs.energy_j)
    return pooled(runs.position_errors_m if quantity == POSITION else runs.velocity_errors_m_s)


def _figure(quantity: str, scheme: str) -> Figure:
    return lambda trials: of_table_4(quantity, trials(scheme))


def _error_ratio(above: str, below: str) -> Figure:
    return lambda trials: _rmse_ratio(trials(above), trials(below))


def _rmse_ratio(above: Runs, below: Runs) -> Interval:
    """The paper compares within one world, so this is the geometric mean of each world's ratio.

    A ratio of pooled errors is ruled by the few worlds in which the target starts in reach of only two nodes.
    """
    return Interval(*np.exp(mean_interval(np.log(above.rmse_m / below.rmse_m))).tolist())


def _ratio(key: str, above: str, below: str) -> Figure:
    """Of a property of `Runs`."""
    return lambda trials: ratio_interval(getattr(trials(above), key), getattr(trials(below), key))


def _csip1_over_the_next_best(trials: Trials) -> Interval:
    others = [trials(scheme) for scheme in ("csifp", "csip2", "csip3")]
    return _rmse_ratio(trials("csip1"), min(others, key=lambda runs: np.log(runs.rmse_m).mean()))


def _csip1_by_a_head(trials: Trials) -> Interval:
    """As section 6.2 has it, unlike section 1: all nodes within reach send to a head."""
    return mean_interval(trials("csip2", {"csifp.epsilon": 1}).energy_j)


def _at_one_power(above: str, below: str) -> Experiment:
    """Then a message's energy follows its bits alone, and it no longer matters where the head stands."""
    return Experiment("With every message sent at one power", PAPERS, _ratio("bits_a_step", above, below))


_WIDER_BANDS = replace(PAPERS, settings={"csifp.theta1_m": 2, "csifp.theta2_m": 2})  # the paper gives none
_LATE = Experiment("Scored against the next step's truth", replace(PAPERS, lag_steps=1))
# The posterior is then a blend of three rings, which no Gaussian fits.
_MEAN_FUSION = Experiment(
    "With the weights averaged as in 4.3.3", replace(PAPERS, settings={"csifp.fusion": "mean"})
)


def _table_4_claims() -> Iterator[Claim]:
    for quantity, published in TABLE_4.items():
        for label, scheme in SCHEMES.items():
            tried = {
                (POSITION, "CSIFP"): (_MEAN_FUSION, _LATE),
                (ENERGY, "CSIP1"): (Experiment("Sent to a head", PAPERS, _csip1_by_a_head),),
            }.get((quantity, label), (_LATE,) if quantity == POSITION else ())
            expected, real = Near(published[label], "lower"), RECOUNTED if quantity == ENERGY else RESTARTED
            yield Claim(f"{label}: {quantity}", expected, _figure(quantity, scheme), real, tried)


def _ratio_claims() -> Iterator[Claim]:
    baselines = list(SCHEMES.items())[1:]
    for label, scheme in baselines:
        expected = Near(TABLE_4[ENERGY]["CSIFP"] / TABLE_4[ENERGY][label], "lower")
        one_power = _at_one_power("csifp", scheme)
        wider = Experiment("With that and dead-bands of 2 m", _WIDER_BANDS, one_power.figure)
        tried = (one_power, wider) if label != "CSIP1" else ()
        yield Claim(
            f"Energy, CSIFP ÷ {label}", expected, _ratio("energy_j", "csifp", scheme), RECOUNTED, tried
        )
    for label, scheme in baselines:
        expected = Near(TABLE_4[POSITION]["CSIFP"] / TABLE_4[POSITION][label], "lower")
        yield Claim(f"RMSE, CSIFP ÷ {label}", expected, _error_ratio("csifp", scheme), RESTARTED, (_LATE,))


CLAIMS = [
    *_table_4_claims(),
    *_ratio_claims(),
    Claim("RMSE, CSIP1 ÷ the next best", BELOW_1, _csip1_over_the_next_best, RESTARTED),
    Claim(
        "Handovers, CSIP2 ÷ CSIP3",
        BELOW_1,
        lambda trials: ratio_interval(trials("csip2")["handovers"], trials("csip3")["handovers"]),
        RESTARTED,
    ),
    Claim(
        "Energy, CSIP2 ÷ CSIP3",
        BELOW_1,
        _ratio("energy_j", "csip2", "csip3"),
        RECOUNTED,
        (_at_one_power("csip2", "csip3"),),
    ),
    Claim("RMSE, PF-1 ÷ GPF", BELOW_1, _error_ratio("pf1", "csifp"), RESTARTED, (_MEAN_FUSION,)),
    Claim("RMSE, GPF ÷ PF-1", Near(1, "lower"), _error_ratio("csifp", "pf1"), RESTARTED),
    Claim("RMSE, GPF ÷ PF-2", BELOW_1, _error_ratio("csifp", "pf2"), RESTARTED),
    Claim("Energy, PF-2 ÷ PF-1", ABOUT_1, _ratio("energy_j", "pf2", "pf1"), RECOUNTED),
    Claim("Energy, GPF ÷ PF-1", BELOW_1, _ratio("energy_j", "csifp", "pf1"), RECOUNTED),
]
