"""Many runs at once: cases and seeds in, tables with confidence intervals out."""

from .cases import Case, grid
from .intervals import Interval, mean_interval, pooled_rmse, ratio_interval
from .results import Failure, Results
from .sweeping import figures, sweep

__all__ = [
    "Case",
    "Failure",
    "Interval",
    "Results",
    "figures",
    "grid",
    "mean_interval",
    "pooled_rmse",
    "ratio_interval",
    "sweep",
]
