"""`swarmtrack set`: works out the new tuning, hands it to the gateway, and follows who has confirmed."""

import secrets
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress

from ..errors import InputError
from ..gateway.service import Service
from ..gateway.settings import InForce, Request
from ..gateway.sources.port import Port
from ..gateway.storage.database import FILE_NAME, Database
from ..gateway.storage.store import FolderInUseError
from ..provision.node_settings import node_settings
from ..site import Layout, Site, load_layout, load_site
from ..site.loader import parse_override

SINK_ANSWERS_WITHIN_S = 15
POLL_S = 0.2
NAMED_NODES = 12


def plan(site_file: str, in_force: Sequence[str], changes: Sequence[str]) -> Request:
    """The request that adds `changes` to the overrides in force. Refuses what only flashing can change."""
    flashed = _settings(load_site(site_file))
    overrides = {parse_override(text)[0]: text for text in in_force}
    site = load_site(site_file, list(overrides.values()))
    settings = _settings(site)
    for text in changes:
        key = parse_override(text)[0]
        overrides[key] = text
        site_before, site = site, load_site(site_file, list(overrides.values()))
        tuning_before, settings = settings[0]["tuning"], _settings(site)
        if _fixed(settings) != _fixed(flashed):
            raise InputError(f"{key} cannot be changed over the air: edit the site file and flash the boards")
        if settings[0]["tuning"] == tuning_before and site.model_dump() != site_before.model_dump():
            raise InputError(f"{text} changes nothing on the nodes of scheme {site.scheme!r}")
    values = [value for _, value in sorted(settings[0]["tuning"].items())]
    return Request(secrets.randbits(30), list(overrides.values()), values)


def _settings(site: Site) -> list[dict[str, Any]]:
    return node_settings(site, load_layout(site))


def _fixed(settings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [values | {"tuning": sorted(values["tuning"])} for values in settings]


def in_force(folder: Path) -> InForce:
    if not (folder / FILE_NAME).exists():
        return InForce([])
    with Database.reading(folder) as database:
        return InForce(**database.meta("settings", {"overrides": []}))


def unconfirmed(folder: Path, layout: Layout, version: int) -> list[str]:
    """The names of the nodes whose last health report does not show this version."""
    with Database.reading(folder) as database:
        confirmed = {health.node for health in database.latest_health() if health.settings == version}
    nodes = zip(layout.ids[1:].tolist(), layout.names[1:], strict=True)
    return [name or str(node) for node, name in nodes if node not in confirmed]


def change_settings(
    site_file: str, changes: Sequence[str], folder: Path, port: str | None, reset: bool, wait_s: float
) -> bool:
    """Whether every node has confirmed. With nothing to change, it only shows the state."""
    site = load_site(site_file)
    layout = load_layout(site)
    if not changes and not reset:
        return _follow(folder, layout, in_force(folder), 0)
    request = plan(site_file, [] if reset else in_force(folder).overrides, changes)
    with _gateway_running(site_file, site, layout, folder, port):
        return _follow(folder, layout, _deliver(request, folder), wait_s)


@contextmanager
def _gateway_running(
    site_file: str, site: Site, layout: Layout, folder: Path, port: str | None
) -> Iterator[None]:
    """Runs a gateway on the folder meanwhile, unless one is running there."""
    stop, ready = threading.Event(), threading.Event()

    def run() -> None:
        with ExitStack() as running, suppress(FolderInUseError):
            running.callback(ready.set)
            # A folder that does not exist yet is made only once there is a sink to fill it.
            line = None if (folder / FILE_NAME).exists() else running.enter_context(closing(Port(port)))
            service = running.enter_context(Service(site, layout, folder, partial(load_site, site_file)))
            line = line or running.enter_context(closing(Port(port)))
            ready.set()
            line.serve(service, stop)

    with ThreadPoolExecutor(1) as pool:
        gateway = pool.submit(run)
        try:
            ready.wait()
            with suppress(TimeoutError):
                gateway.result(POLL_S)  # raises what kept it from starting
            yield
        finally:
            stop.set()
        gateway.result()


def _deliver(request: Request, folder: Path) -> InForce:
    request.leave_in(folder)
    try:
        deadline_s = time.monotonic() + SINK_ANSWERS_WITHIN_S
        while (settings := in_force(folder)).request != request.number:
            if time.monotonic() > deadline_s:
                raise InputError(
                    f"the sink has not answered in {SINK_ANSWERS_WITHIN_S} s. Is it plugged in, and flashed "
                    "from this site file?"
                )
            time.sleep(POLL_S)
    finally:
        request.withdraw(folder)
    if not settings.accepted:
        raise InputError(
            "the sink has no room for so many changes: put them in the site file and flash the boards"
        )
    return settings


def _follow(folder: Path, layout: Layout, settings: InForce, wait_s: float) -> bool:
    print(f"Settings version {settings.version}: {', '.join(settings.overrides) or 'as in the site file'}")
    total = len(layout.ids) - 1
    deadline_s = time.monotonic() + wait_s
    with Progress(
        "Confirmed", BarColumn(), MofNCompleteColumn(), transient=True, disable=not sys.stdout.isatty()
    ) as progress:
        bar = progress.add_task("", total=total)
        while (missing := unconfirmed(folder, layout, settings.version)) and time.monotonic() < deadline_s:
            progress.update(bar, completed=total - len(missing))
            time.sleep(POLL_S)
    print(f"{total - len(missing)} of {total} nodes have confirmed.")
    if missing:
        more = f" and {len(missing) - NAMED_NODES} more" if len(missing) > NAMED_NODES else ""
        print(f"Not yet: {', '.join(missing[:NAMED_NODES])}{more}.")
        print(
            "They get the settings when they next hear the network. Run this with no setting to look again."
        )
    return not missing
