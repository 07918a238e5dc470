"""What the CSIFP paper claims, and the test that each claim must pass."""

from collections.abc import Mapping

import numpy as np

from .. import Interval, mean_interval, pooled_rmse, ratio_interval
from .claims import markdown, show
from .study import Runs, Study

SCHEMES = {"CSIFP": "csifp", "CSIP1": "csip1", "CSIP2": "csip2", "CSIP3": "csip3"}
FILTERS = {"GPF": "csifp", "PF-1": "pf1", "PF-2": "pf2"}

_POSITION, _VELOCITY, _ENERGY = "position RMSE (m)", "velocity RMSE (m/s)", "energy (J)"
_TABLE_4 = {
    _POSITION: {"CSIFP": 7.7646, "CSIP1": 6.9960, "CSIP2": 7.0706, "CSIP3": 7.3298},
    _VELOCITY: {"CSIFP": 1.3077, "CSIP1": 1.4051, "CSIP2": 1.3125, "CSIP3": 1.2685},
    _ENERGY: {"CSIFP": 0.3299, "CSIP1": 0.7775, "CSIP2": 0.3664, "CSIP3": 0.4001},
}
_CAUSES = {
    _POSITION: "Three readings can leave a mirror position.",
    _VELOCITY: "The filter starts at rest, not from the truth, and readings that are held lag the target.",
    _ENERGY: "Every hop pays for its link header, its acknowledgement and all who overhear it.",
}
_FAR_HEAD = "A far head lengthens the members' links in every period, which costs more than handovers do."
_JOULES = "energy_j.tracking"
_CLOSE = 0.1  # a ratio this near 1 counts as "the same"


def _figure(runs: Runs, name: str) -> Interval:
    if name == _ENERGY:
        return mean_interval(runs[_JOULES])
    return pooled_rmse(runs["rmse_m" if name == _POSITION else "velocity_rmse_m_s"], runs["rows"])


def _error_ratio(above: Runs, below: Runs) -> Interval:
    return Interval(*np.sqrt(ratio_interval(above["rmse_m"] ** 2, below["rmse_m"] ** 2)).tolist())


def _energy_ratio(above: Runs, below: Runs) -> Interval:
    return ratio_interval(above[_JOULES], below[_JOULES])


def table_4(schemes: Mapping[str, Runs]) -> str:
    rows = []
    for name, printed in _TABLE_4.items():
        rows.append([f"{name}, paper", *(f"{printed[label]:.4f}" for label in schemes)])
        rows.append([f"{name}, ours", *(show(_figure(runs, name)) for runs in schemes.values())])
    rows += [
        [f"{name}, ours", *(show(mean_interval(runs[name])) for runs in schemes.values())]
        for name in ("coverage", "handovers")
    ]
    return markdown(["", *schemes], rows)


def make_claims(study: Study, schemes: Mapping[str, Runs], filters: Mapping[str, Runs]) -> None:
    """A figure holds where our interval reaches or beats it; an order, where the whole interval agrees."""
    for name, printed in _TABLE_4.items():
        for label, runs in schemes.items():
            ours = _figure(runs, name)
            study.claim(
                f"{label}: {name}", f"{printed[label]:.4f}", ours, ours.low <= printed[label], _CAUSES[name]
            )
    _scheme_claims(study, schemes)
    _filter_claims(study, filters)


def _scheme_claims(study: Study, schemes: Mapping[str, Runs]) -> None:
    csifp, csip1, csip2, csip3 = schemes.values()
    for label in ("CSIP1", "CSIP2", "CSIP3"):
        printed = _TABLE_4[_ENERGY]["CSIFP"] / _TABLE_4[_ENERGY][label]
        ours = _energy_ratio(csifp, schemes[label])
        cause = "A shortened message still pays for the link's header and tag, so the dead-bands save less."
        cause = _FAR_HEAD if label == "CSIP3" else cause
        study.claim(f"Energy, CSIFP ÷ {label}", f"{printed:.3f}", ours, ours.low <= printed, cause)
    for label in ("CSIP1", "CSIP2", "CSIP3"):
        printed = _TABLE_4[_POSITION]["CSIFP"] / _TABLE_4[_POSITION][label]
        ours = _error_ratio(csifp, schemes[label])
        cause = "Our baseline is far more accurate than the paper's, so the dead-bands' error stands out."
        study.claim(f"Position RMSE, CSIFP ÷ {label}", f"{printed:.3f}", ours, ours.low <= printed, cause)

    ours = _error_ratio(csip1, min(csip2, csip3, csifp, key=lambda runs: _figure(runs, _POSITION).value))
    study.claim(
        "CSIP1 is the most accurate: RMSE ÷ the next best", "below 1", ours, ours.high < 1, "Too few runs."
    )
    ours = ratio_interval(csip2["handovers"], csip3["handovers"])
    study.claim("CSIP2 hands over less: handovers ÷ CSIP3's", "below 1", ours, ours.high < 1, "Too few runs.")
    ours = _energy_ratio(csip2, csip3)
    study.claim("So CSIP2 spends less: energy ÷ CSIP3's", "0.916", ours, ours.high < 1, _FAR_HEAD)


def _filter_claims(study: Study, filters: Mapping[str, Runs]) -> None:
    gpf, pf1, pf2 = filters.values()
    ours = _error_ratio(pf1, gpf)
    cause = "The posterior is nearly Gaussian, so keeping the particles adds only sampling noise."
    study.claim("PF-1 is the most accurate: RMSE ÷ GPF's", "below 1", ours, ours.high < 1, cause)
    ours = _error_ratio(gpf, pf1)
    study.claim(
        "GPF is close to PF-1: RMSE ÷ PF-1's", "about 1", ours, ours.low <= 1 + _CLOSE, _CAUSES[_POSITION]
    )
    ours = _error_ratio(gpf, pf2)
    cause = "A head widens a cloud that its readings refute, which hides much of the model's error."
    study.claim("GPF beats PF-2: RMSE ÷ PF-2's", "below 1", ours, ours.high < 1, cause)
    ours = _energy_ratio(pf2, pf1)
    same = ours.low <= 1 + _CLOSE and ours.high >= 1 - _CLOSE
    study.claim(
        "Both PFs spend the same: PF-2 ÷ PF-1", "about 1", ours, same, "Their heads change at other times."
    )
    ours = _energy_ratio(gpf, pf1)
    study.claim("GPF spends least: energy ÷ PF-1's", "below 1", ours, ours.high < 1, "Too few runs.")
