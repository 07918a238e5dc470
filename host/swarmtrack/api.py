"""The command line's jobs as functions that return numpy arrays. docs/studies.md has examples."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import run as _run
from .errors import InputError
from .run import Run
from .run.outputs import check_folder, write_run
from .schemes.in_memory import Create, scheme_name
from .site import load_site
from .site.loader import site_path
from .studies import Case, Results, grid, mean_interval, pooled_rmse, ratio_interval, sweep

__all__ = [
    "Case",
    "InputError",
    "Results",
    "Run",
    "emulate",
    "grid",
    "mean_interval",
    "pooled_rmse",
    "ratio_interval",
    "sweep",
]


def emulate(
    scenario: str | Path,
    scheme: str | Path | Create | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
) -> Run:
    """One run of a site file or a built-in scenario. With `out`, its files are written there too."""
    site = load_site(scenario, settings or {}, scheme_name(scheme))
    if out is not None:
        check_folder(Path(out), site, site_path(scenario))
    run = _run.emulate(site, seed)
    if out is not None:
        write_run(run, Path(out))
    return run
