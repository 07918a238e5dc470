"""`swarmtrack compile`."""

import typer


def command() -> None:
    """Compile the emulator and the firmware for this computer, so that runs go faster.

    It needs the fast extra and a C compiler. Run it again after an upgrade.
    """
    from ..compiled import is_ready
    from ..compiled.sources import build_folder
    from ..run.compiling import compile_and_check

    if not is_ready():
        typer.echo("Compiling, which takes a few minutes.")
        compile_and_check()
    typer.echo(f"Runs of the built-in schemes use the build in {build_folder()}.")
