"""Draws a sweep's figures with their confidence intervals."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rc_context

from ..writing.picture import Picture

if TYPE_CHECKING:
    from .results import Results

_MOST_TICKS = 5  # more would touch
_PANELS_A_ROW = 3
_MOST_LEGEND_LINES = 24
_STYLE: Any = {"text.parse_math": False}
_MARKERS = "osD^vP"


@rc_context(_STYLE)
def plot_sweep(results: "Results", names: Sequence[str]) -> Picture:
    """A panel for each figure, against the first setting that varies, with a line for each other choice."""
    varied = results.varied_keys
    choices = [case.settings.get(varied[0]) for case in results.cases] if varied else list(results.schemes)
    numeric = all(isinstance(choice, Real) and not isinstance(choice, bool) for choice in choices)
    ticks = list(dict.fromkeys(map(str, choices)))
    xs = np.array(choices if numeric else [ticks.index(str(choice)) for choice in choices], dtype=float)
    scenarios = list(dict.fromkeys(str(case.scenario) for case in results.cases))
    lines = defaultdict(list)
    for index in np.argsort(xs, kind="stable"):
        case = results.cases[index]
        parts = [results.schemes[index], *(f"{key}={case.settings.get(key)}" for key in varied[1:])]
        lines[", ".join([*parts, str(case.scenario)] if len(scenarios) > 1 else parts)].append(index)

    columns = max(1, min(len(names), _PANELS_A_ROW))
    rows = max(1, -(-len(names) // columns))
    figure = Picture(_STYLE, figsize=(4.4 * columns + 1.5, 3.6 * rows + 0.4), dpi=110, layout="constrained")
    figure.suptitle(f"{', '.join(scenarios)}: {len(results.seeds)} seeds, 95% confidence intervals")
    for panel, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, panel, xlabel=varied[0] if varied else "scheme", ylabel=name)
        mean, low, high = np.array([results.interval(name, index) for index in range(len(xs))]).T
        for number, (label, own) in enumerate(lines.items()):
            aside = 0 if numeric or not varied else 0.4 * ((number + 0.5) / len(lines) - 0.5)
            errors = np.maximum([mean[own] - low[own], high[own] - mean[own]], 0)
            style = _MARKERS[number % len(_MARKERS)] + "-" * numeric
            axes.errorbar(xs[own] + aside, mean[own], errors, fmt=style, capsize=3, markersize=4, label=label)
        if numeric:
            axes.locator_params("x", nbins=_MOST_TICKS)
        else:
            axes.set_xticks(range(len(ticks)), ticks, rotation=30, ha="right")
        axes.grid(alpha=0.3)
        if panel == 1 and varied and len(lines) <= _MOST_LEGEND_LINES:
            figure.legend(loc="outside right center", fontsize="small")
    return figure
