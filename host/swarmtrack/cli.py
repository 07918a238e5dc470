"""The `swarmtrack` command. Each module in `commands` is one subcommand."""

import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from . import __version__, commands
from .errors import InputError

INTERRUPTED_STATUS = 130  # as a shell reports Ctrl-C
ALLOCATIONS_PER_COLLECTION = 100_000  # at Python's 700, collecting is a fifth of importing our libraries


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"swarmtrack {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Track moving targets with a network of MicroPython boards, real or emulated."""


def create_app(only: str | None = None) -> typer.Typer:
    """The application with every command, or just the one named by `only` if there is such a one."""
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"]
    for name in [only] if only in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        # The first sentence, wrapped; left to itself, click would cut it off at the line's end.
        app.command(name, short_help=command.__doc__.partition(".")[0] + ".")(command)
    return app


def main() -> None:
    # Our matrices are tiny, and a thread for each core only costs start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    try:
        create_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="swarmtrack")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory; close other programs, or use a smaller site, run or recording")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
