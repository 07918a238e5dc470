"""`swarmtrack sweep`: settings × schemes × seeds."""

import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError, suggestion
from ..limits import MAX_SWEEP_RUNS
from ._options import Dask, Jobs, Overrides

if TYPE_CHECKING:
    from ..studies import Results

_MOST_ROWS_SHOWN = 40
_MOST_FAILURES_SHOWN = 5


def command(
    scenario: Annotated[str, typer.Argument(help="A site file, or a built-in scenario's name.")],
    out: Annotated[Path, typer.Option(help="Folder for the tables, the plot and the finished runs.")],
    scheme: Annotated[list[str] | None, typer.Option(help="Schemes: repeat it, or write a,b,c.")] = None,
    seeds: Annotated[str, typer.Option(help="How many, from 0; or which, as in 1000-1019 or 3,5,8.")] = "20",
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,...", help="A setting and its values. Repeatable.")
    ] = None,
    fixed: Overrides = None,
    plot: Annotated[
        list[str] | None, typer.Option(metavar="FIGURE", help="A column of runs.csv to show. Repeatable.")
    ] = None,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Run settings x schemes x seeds in paired worlds. Run it again to resume, or to add seeds."""
    from ..site.loader import parse_override
    from ..studies import grid, sweep
    from ..studies.results import HEADLINE, sweep_output

    settings: dict[str, list[Any]] = {}
    for key, values in [*map(_values, vary or []), *((k, [v]) for k, v in map(parse_override, fixed or []))]:
        if settings.setdefault(key, values) is not values:
            raise InputError(f"{key} is given twice; list its values once, as in --vary {key}=A,B")
    schemes = list(dict.fromkeys(name.strip() for names in scheme or [] for name in names.split(",")))
    cases = grid(scenario, [*schemes] or [None], settings)
    sweep_output(out).check()
    results = sweep(cases, _seeds(seeds), out=out, jobs=jobs, dask=dask, progress=True)
    results.write(out, plot or HEADLINE)

    _show(results, [name for name in plot or HEADLINE if name in results.names])
    typer.echo(f"runs.csv, summary.csv and sweep.png are in {out}")
    if results.failures:
        listed = [f"\n  {case}, seed {seed}: {error}" for case, seed, error in results.failures]
        raise InputError(
            f"{len(listed)} of {len(cases) * len(results.seeds)} runs failed; the figures leave them out. "
            f"The same command tries them again.{''.join(listed[:_MOST_FAILURES_SHOWN])}"
        )
    for name in plot or []:
        if name not in results.names:
            raise InputError(
                f"--plot {name}: the runs have no such figure; {suggestion(name, results.names)}"
            )


def _values(text: str) -> tuple[str, list[Any]]:
    from ..site.loader import parse_override

    key, _, listed = text.partition("=")
    if not key.strip() or not listed.strip():
        raise InputError(f"--vary {text}: write section.key=A,B,...")
    key, values = parse_override(f"{key}=[{listed}]")
    if not isinstance(values, list):  # not TOML, so some are bare words
        values = [parse_override(f"{key}={value}")[1] for value in listed.split(",")]
    return key, values


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,18}(-\d{1,18})?(,\d{1,18}(-\d{1,18})?)*", text.replace(" ", "")):
        raise InputError(f"--seeds {text}: write a count such as 20, a span such as 0-49, or a list: 3,5,8")
    ends = [[int(end) for end in part.split("-")] for part in text.replace(" ", "").split(",")]
    spans = [range(int(text))] if text.strip().isdecimal() else [range(e[0], e[-1] + 1) for e in ends]
    if not all(spans) or sum(map(len, spans)) > MAX_SWEEP_RUNS:
        raise InputError(
            f"--seeds {text}: must name from 1 to {MAX_SWEEP_RUNS:,} seeds, lowest first in a span"
        )
    return list(dict.fromkeys(seed for span in spans for seed in span))


def _show(results: "Results", names: list[str]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table("scheme", *results.varied_keys, *names, box=None, title="Means, with 95% intervals")
    for index, case in enumerate(results.cases[:_MOST_ROWS_SHOWN]):
        cells = [
            f"{mean:.3g}" + ("" if math.isnan(low) else f" [{low:.3g}, {high:.3g}]")
            for mean, low, high in (results.interval(name, index) for name in names)
        ]
        table.add_row(
            results.schemes[index], *(str(case.settings[key]) for key in results.varied_keys), *cells
        )
    for column in table.columns:
        column.overflow = "fold"
    Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
