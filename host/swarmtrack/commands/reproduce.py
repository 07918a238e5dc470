"""`swarmtrack reproduce`: redraw a paper's figures and test its claims."""

import importlib
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ._options import Dask, Jobs


class Paper(StrEnum):
    ctci = "ctci"
    csifp = "csifp"


def command(
    paper: Annotated[Paper, typer.Argument(help="Which paper.")],
    out: Annotated[Path | None, typer.Option(help="Output folder. Default: reproduce-PAPER.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Two seeds and few points, so no verdicts.")] = False,
    seeds: Annotated[
        int | None, typer.Option(min=2, max=10_000, help="Runs for each point. Default: as a claim needs.")
    ] = None,
    first_seed: Annotated[int, typer.Option(min=0, help="To check the verdicts in other worlds.")] = 0,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Redraw every result figure of a paper, and settle its claims. Run it again to resume."""
    from rich.console import Console
    from rich.table import Table

    from ..studies.reproduce import tables
    from ..studies.reproduce.study import Study

    say = partial(typer.echo, err=True)
    study = Study(out or Path(f"reproduce-{paper}"), quick, seeds, first_seed, jobs, dask, say)
    study.check_folder()
    importlib.import_module(f"swarmtrack.studies.reproduce.{paper}").reproduce(study)
    study.write_text("claims.md", tables.claims_markdown(study.settled))
    study.write_text("claims.csv", tables.claims_csv(study.settled))

    header, *rows = tables.claim_rows(study.settled)
    table = Table(*header[:-1], caption=tables.TERMS_NOTE, show_lines=True)
    for row in rows:
        table.add_row(*row[:-1])
    Console(markup=False).print(table)
    typer.echo(tables.tally(study.settled))
    typer.echo(f"The figures, their data, and claims.md with the experiments are in {study.out}.")
