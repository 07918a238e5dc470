"""`swarmtrack check`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ._options import Overrides

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def command(
    source: Annotated[str, typer.Argument(metavar="SITE", help="A site file, or a built-in scenario.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")] = Path(
        "check.png"
    ),
    days: Annotated[
        float | None, typer.Option(metavar="N", help="Say at which period the batteries would last so long.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Draw a site's coverage, expected error, radio links and battery lives, and name what is wrong with it.

    Exits with 1 if a node is unreachable, the period is too short, or no place can be fixed.
    """
    from ..planning.batteries import NEEDS_A_RADIO, plan_batteries
    from ..planning.picture import draw_survey
    from ..planning.room_picture import draw_rooms
    from ..planning.room_survey import RoomsAlone
    from ..planning.survey import Survey
    from ..site import load_layout, load_site
    from ..writing import Output, site_inputs, unlisted

    if out.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"--out {out}: name a picture that ends in {', '.join(PICTURE_SUFFIXES)}")
    if days is not None and not 0 < days < math.inf:
        raise InputError(f"--days {days:g}: give a number of days above 0")
    site = load_site(source, overrides or ())
    output = Output.file("check", out, unlisted.is_survey_picture, inputs=site_inputs(site, source))
    output.check()
    layout = load_layout(site)
    survey = Survey.of(site, layout) if site.has_positions else RoomsAlone.of(site, layout)
    batteries = plan_batteries(site, layout, survey.pace, days)
    with output.replacing_file() as staged:
        if isinstance(survey, Survey):
            draw_survey(survey, source, staged, batteries)
        else:
            draw_rooms(survey, source, staged, batteries)
    faults = survey.faults()
    lives = batteries.facts() if batteries else {"Batteries": NEEDS_A_RADIO}
    for label, fact in (survey.facts() | lives).items():
        typer.echo(f"{label:<10}{fact}")
    typer.echo(f"{'Picture':<10}{out}")
    for warning in survey.warnings():
        typer.secho(f"{'Warning':<10}{warning}", fg="yellow")
    for fault in faults:
        typer.secho(f"{'Fault':<10}{fault}", fg="red")
    raise typer.Exit(1 if faults else 0)
