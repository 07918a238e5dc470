"""`emulate --live`: an emulation, paced by the wall clock, behind a real gateway and its page."""

import os
import queue
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from ..gateway.page.guard import TOKEN_VARIABLE, Address
from ..gateway.page.view import Message
from ..gateway.page.web import WebServer
from ..gateway.run import wait
from ..gateway.service import Service
from ..limits import MAX_COORDINATE_M
from ..site import Layout, Site
from .steering import SteeredEmulation

STEP_S = 0.05
MAX_PERIODS_A_STEP = 20  # where the computer is slower than the speed asked for, the page stays alive


def serve_emulation(
    site: Site, layout: Layout, emulation: SteeredEmulation, stop: threading.Event, speed: float, http: str
) -> None:
    """Returns once `stop` is set."""
    address = Address.parse(http, os.environ.get(TOKEN_VARIABLE))
    commands: queue.SimpleQueue[Message] = queue.SimpleQueue()
    switched_off: set[int] = set()
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="swarmtrack-")))
        service = running.enter_context(Service(site, layout, folder))
        server = running.enter_context(WebServer(service, address, commands.put))
        print(f"The live page is at {server.url}\nCtrl-C ends the run and writes its files.", flush=True)
        until_s, stepped_s, roles = 0.0, None, None
        while not stop.is_set() and not emulation.finished:
            while not commands.empty():
                _obey(commands.get(), emulation, switched_off)
            service.feed(emulation.advance(until_s), time.time())
            world: Message = {"truth": emulation.truth(), "switched_off": sorted(switched_off)}
            if roles != (roles := emulation.roles()):
                world["roles"] = roles
            server.send(world)
            time.sleep(STEP_S)
            elapsed_s = STEP_S if stepped_s is None else time.monotonic() - stepped_s
            stepped_s = time.monotonic()
            until_s += min(speed * elapsed_s, MAX_PERIODS_A_STEP * site.period_s)
        service.note(
            "run ended", "the run has ended; --set target.duration_s=3600 gives a longer one", "run ended"
        )
        service.commit()
        wait(stop)
        with suppress(BrokenPipeError):  # Ctrl-C also ends a `tee` that reads this
            print("Finishing the run and writing its files.", file=sys.stderr, flush=True)


def _obey(command: object, emulation: SteeredEmulation, switched_off: set[int]) -> None:
    match command:
        case {"drag": int(target), "x": int() | float() as x, "y": int() | float() as y}:
            if abs(x) < MAX_COORDINATE_M and abs(y) < MAX_COORDINATE_M:
                emulation.drag(target, x, y)
        case {"switch": int(node), "on": bool(on)} if node in emulation.layout.ids.tolist():
            emulation.switch(node, on)
            (switched_off.discard if on else switched_off.add)(node)
