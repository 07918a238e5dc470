"""`swarmtrack emulate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ._boards import ChangeKey, Lost
from ._options import Overrides


def command(
    scenario: Annotated[
        str,
        typer.Argument(help="A site file, or a built-in scenario: walk, turns, crowd, herd, ctci, csifp."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the run's files.")] = Path("run"),
    scheme: Annotated[str | None, typer.Option(metavar="NAME", help="In place of the site file's.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="The site file's, else 0.")] = None,
    overrides: Overrides = None,
    live: Annotated[bool, typer.Option("--live", help="Watch and steer the run in a browser.")] = False,
    speed: Annotated[float, typer.Option(min=0.01, help="With --live: times real time.")] = 1.0,
    http: Annotated[
        str, typer.Option(metavar="PORT", help="With --live: where the page is served.")
    ] = "8000",
    mqtt: Annotated[bool, typer.Option("--mqtt", help="With --live: publish to the site's broker.")] = False,
    edit: Annotated[
        bool, typer.Option("--edit", help="With --live: the page may also set the site up and calibrate it.")
    ] = False,
    update: Annotated[
        str | None, typer.Option(metavar="SITE", help="Rehearse an update by radio to this site file.")
    ] = None,
    at: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="With --update: when it begins.")] = 0,
    whole: Annotated[bool, typer.Option("--whole", help="With --update: send every file.")] = False,
    lost: Lost = None,
    change_key: ChangeKey = False,
) -> None:
    """Run a site's firmware over a virtual radio, and write its track, figures and report."""
    from ..errors import InputError
    from ..gateway.run import until_stopped
    from ..run import outputs, terminal
    from ..site import load_site
    from ..site.loader import site_path

    if live and update:
        raise InputError("--update cannot be combined with --live")
    if edit and not live:
        raise InputError("--edit needs --live")
    if (at or whole or lost or change_key) and not update:
        raise InputError("--at, --whole, --lost and --change-key need --update")
    site = load_site(scenario, overrides or (), scheme)
    if mqtt and not (live and site.mqtt):
        raise InputError("--mqtt needs --live, and a broker: add [mqtt], or --set mqtt.host=NAME")
    outputs.check_folder(out, site, site_path(scenario))
    # Once there is a run to keep, neither Ctrl-C nor SIGTERM comes between it and its files.
    with ExitStack() as keeping:
        if live:
            from ..run.live import serve_emulation
            from ..run.steering import SteeredEmulation

            editing = None
            if edit:
                from ..editing.routes import EditorPages

                editing = EditorPages(site_path(scenario))
            emulation = SteeredEmulation(site, seed)
            stop = keeping.enter_context(until_stopped())
            serve_emulation(
                site, emulation.layout, emulation, stop, speed=speed, http=http, mqtt=mqtt, editing=editing
            )
            run = emulation.stop()
        elif update:
            from ..updating.rehearsal import Rehearsal

            new_site = load_site(update, overrides or (), scheme)
            outputs.check_folder(out, new_site, site_path(update))
            rehearsal = Rehearsal(
                site, new_site, at, seed, whole=whole, lost=lost or (), change_key=change_key
            )
            typer.echo(rehearsal.plan.describe() if rehearsal.plan else "No board differs.")
            run = terminal.with_progress(rehearsal.finish)
            keeping.enter_context(until_stopped())
        else:
            run = terminal.emulate_with_progress(site, seed)
            keeping.enter_context(until_stopped())
        outputs.write_run(run, out)
        typer.echo(terminal.describe(run.summary, out, terminal.place_of(run.layout)))
