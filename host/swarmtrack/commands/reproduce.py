"""`swarmtrack reproduce`: redraw a paper's figures and test its claims."""

import importlib
from enum import StrEnum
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
    quick: Annotated[bool, typer.Option("--quick", help="Few seeds and points: under two minutes.")] = False,
    seeds: Annotated[int | None, typer.Option(min=2, max=10_000, help="Runs for each point.")] = None,
    jobs: Jobs = None,
    dask: Dask = None,
) -> None:
    """Redraw every result figure of a paper, and set its claims beside ours. Run it again to resume."""
    from rich.console import Console
    from rich.table import Table

    from ..studies.reproduce.claims import claims_table, show
    from ..studies.reproduce.study import Study

    study = Study(out or Path(f"reproduce-{paper}"), quick, seeds, jobs, dask, progress=True)
    study.check_folder()
    importlib.import_module(f"swarmtrack.studies.reproduce.{paper}").reproduce(study)
    study.write_text("claims.md", claims_table(study.claims))

    table = Table("Claim", "Paper", "Ours (95% interval)", "Reproduced")
    for claim in study.claims:
        table.add_row(claim.text, claim.paper, show(claim.ours), "yes" if claim.reproduced else "no")
    Console(markup=False).print(table)
    caution = " Quick mode has too few runs to settle a claim." if quick else ""
    typer.echo(f"Figures and claims.md, with the causes, are in {study.out}.{caution}")
