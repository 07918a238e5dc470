"""Putting a gateway together: its source, its folder, and those that it tells."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..errors import InputError
from ..site import Layout, Site, load_layout, load_site
from .outputs.console import Console
from .service import Service
from .sources.capture import Capture
from .sources.port import Port

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

    from .page.guard import Address

# Sends the emulated bearer of a tag to a room, a floor and perhaps a place. Gives the time of arrival.
Steer = Callable[[int, int, int, tuple[float, float] | None], float]


class Editing(Protocol):
    """Further pages, which change the site's files."""

    @property
    def links(self) -> Iterable[tuple[str, str]]: ...

    @property
    def adopted(self) -> tuple[Site, Layout] | None:
        """What has been saved since, if the boards need no update for it."""

    def routes(self, service: Service, steer: Steer | None = None) -> "list[RouteDef]": ...


@contextmanager
def until_stopped() -> Iterator[threading.Event]:
    """An event that Ctrl-C or SIGTERM sets, so that work stops between two steps and not within one."""
    stop = threading.Event()
    before = {
        number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def wait(stop: threading.Event) -> None:
    """Not `stop.wait`, which holds a lock that the signal handler needs."""
    while not stop.is_set():
        time.sleep(0.1)


def open_source(source: str | None, site: Site, layout: Layout, baud: int) -> Capture | Port:
    if source and Path(source).is_file():
        return Capture(Path(source), site, layout)
    if source and Path(source).is_dir():
        raise InputError(f"{source}: this is a folder; name a port or a capture, such as {source}/serial.bin")
    # Ports have no file ending, but for some under /dev. To wait for a mistyped capture would help nobody.
    names_a_file = source and Path(source).suffix and "://" not in source and not source.startswith("/dev/")
    if source and names_a_file and not Path(source).exists():
        raise InputError(f"{source}: there is no such capture file")
    return Port(source, baud, may_be_absent=True)


def run_gateway(
    source: str | None,
    site_file: str,
    folder: Path,
    address: "Address | None",
    baud: int,
    editing: Editing | None = None,
) -> None:
    site = load_site(site_file)
    layout = load_layout(site)
    with ExitStack() as running:
        stop = running.enter_context(until_stopped())
        reader = running.enter_context(closing(open_source(source, site, layout, baud)))

        def open_service() -> Service:
            given = (editing and editing.adopted) or (site, layout)
            return Service(*given, folder, partial(load_site, site_file))

        while _serve(reader, open_service, address, stop, editing):
            pass


def _serve(
    reader: Capture | Port,
    open_service: Callable[[], Service],
    address: "Address | None",
    stop: threading.Event,
    editing: Editing | None,
) -> bool:
    """Says whether to start again, since an update or the editor has given it another site."""
    with ExitStack() as running:
        is_live = isinstance(reader, Port)
        service = running.enter_context(open_service())
        service.attach(Console(with_track_events=is_live))
        if address:
            from .page.web import WebServer

            routes, links = (editing.routes(service), editing.links) if editing else ((), ())
            server = running.enter_context(WebServer(service, address, routes=routes, links=links))
            print(f"The live page is at {server.url}", flush=True)
        # A capture is of the past, and must not switch anyone's lights.
        if service.site.mqtt and is_live:
            from .outputs.mqtt import Publisher

            service.attach(running.enter_context(Publisher(service.site, service.layout)))
        reader.serve(service, stop)
        service.commit()
        if service.updates.must_restart and not stop.is_set():
            return True
        print(_summary(service), flush=True)
        if address and not stop.is_set():
            print("The page stays up until Ctrl-C.", file=sys.stderr)
            wait(stop)
    return False


def _summary(service: Service) -> str:
    counts = service.gateway.stream.counts
    troubles = {
        "damaged": counts.damaged,
        "lost": counts.lost,
        "unreadable": counts.malformed,
        "of another site or version": counts.foreign,
        "stored before": counts.repeated,
    }
    listing = "".join(f", {count} {name}" for name, count in troubles.items() if count)
    file = service.folder / ("track.csv" if service.site.has_positions else "rooms.csv")
    added = f"Added {service.rows} rows to {file}."
    return f"{added} Frames in all: {counts.frames} read{listing}."
