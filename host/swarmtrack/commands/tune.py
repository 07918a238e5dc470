"""`swarmtrack tune`: train CSIFP's dead-bands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import InputError
from ._options import Dask, Jobs, Overrides

if TYPE_CHECKING:
    from ..studies.tune import Trial


def command(
    scenario: Annotated[str, typer.Argument(help="A site file with acoustic sensors, or `csifp`.")],
    error_m: Annotated[float, typer.Option(help="The greatest pooled RMSE allowed, in metres.")],
    seeds: Annotated[int, typer.Option(min=2, max=10_000, help="Runs for each trial.")] = 10,
    fixed: Overrides = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for tune.csv, and for runs to resume from.")
    ] = None,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Find the dead-bands theta1 and theta2 of `csifp` that spend the least energy for a given error."""
    from ..inputs.table import write_table
    from ..site.loader import parse_override
    from ..studies.tune import tune
    from ..writing import Output, unlisted

    if not 0 < error_m <= 1000:
        raise InputError(f"--error-m {error_m:g}: must be above 0 and at most 1000")
    settings = dict(map(parse_override, fixed or []))
    output = Output("tune", out, ["tune.csv"], unlisted.is_of_study) if out else None
    if output:
        output.check()
    trials, best, check = tune(
        scenario, error_m, settings, seeds, _show, out=out, jobs=jobs, dask=dask, progress=True
    )
    if output:
        rows = [(t.theta1_m, t.theta2_m, t.rmse_m.value, t.energy_j.value, t.coverage) for t in trials]
        with output.replacing_file() as staged:
            write_table(staged, ["theta1_m", "theta2_m", "rmse_m", "energy_j", "coverage"], rows)

    saved = 1 - best.energy_j.value / trials[0].energy_j.value
    typer.echo(f"\nThe best saves {saved:.0%} of the energy, at an RMSE of {best.rmse_m.value:.3g} m.")
    over = ", which is over the limit: try more --seeds" if check.rmse_m.value > error_m else ""
    typer.echo(f"In {seeds} other worlds its RMSE is {check.rmse_m.value:.3g} m{over}.")
    typer.echo(f"\nFor the site file:\n[csifp]\ntheta1_m = {best.theta1_m:g}\ntheta2_m = {best.theta2_m:g}")
    changes = f"csifp.theta1_m={best.theta1_m:g} csifp.theta2_m={best.theta2_m:g}"
    typer.echo(f"\nFor a running network:\nswarmtrack set SITE {changes} --out GATEWAY_FOLDER")


def _show(trial: "Trial") -> None:
    typer.echo(
        f"theta1 {trial.theta1_m:5g} m  theta2 {trial.theta2_m:5g} m  RMSE {trial.rmse_m.value:6.3f} m  "
        f"energy {trial.energy_j.value:.4f} J  coverage {trial.coverage:.1%}"
    )
