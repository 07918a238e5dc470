"""`emulate --live`: an emulation, paced by the wall clock, behind a real gateway and its page."""

import math
import os
import queue
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..gateway.page.drawing import Message
from ..gateway.page.guard import TOKEN_VARIABLE, Address
from ..gateway.page.web import WebServer
from ..gateway.run import Editing, wait
from ..gateway.service import Service
from ..limits import MAX_COORDINATE_M, MAX_FLOOR
from ..site import Layout, Site
from .steering import SteeredEmulation

STEP_S = 0.05
MAX_PERIODS_A_STEP = 20  # where the computer is slower than the speed asked for, the page stays alive
LONGER_RUN_S = 3600


class LiveRun:
    """An emulation that feeds a gateway, and that its page may ask and steer from other threads."""

    def __init__(self, emulation: SteeredEmulation, service: Service) -> None:
        self.emulation = emulation
        self.service = service
        self.time_s = 0.0  # up to which the gateway has been fed
        self._zero_utc_s = time.time()
        self._ended_s = math.inf  # by the monotonic clock
        self._turn = threading.Lock()
        self._commands: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._switched_off: set[int] = set()
        self._told: Message = {}

    @contextmanager
    def served(self, address: Address, editing: Editing | None = None) -> Iterator[WebServer]:
        routes, links = (editing.routes(self.service, self._steer), editing.links) if editing else ((), ())
        self._server = WebServer(
            self.service, address, self, clock_s=self._clock_s, routes=routes, links=links
        )
        with self._server:
            yield self._server

    def truth(self, time_s: float) -> list[Message]:
        with self._turn:
            return [place._asdict() for place in self.emulation.truth(time_s)]

    def obey(self, command: object) -> None:
        self._commands.put(command)

    def advance(self, until_s: float) -> None:
        """A period at a time, as a real sink's bytes come. Its dates keep step with the run's own time."""
        emulation = self.emulation
        while not self._commands.empty():
            self._carry_out(self._commands.get())
        while self.time_s < until_s and not emulation.finished:
            next_s = min(until_s, self.time_s + emulation.site.period_s)
            with self._turn:
                data = emulation.advance(next_s)
            self.time_s = next_s
            self.service.feed(data, self._zero_utc_s + next_s)
        self._tell(
            roles=emulation.roles(),
            switched_off=sorted(self._switched_off),
            can_steer=bool(emulation.world.movers) and not emulation.finished,
        )

    def end(self) -> None:
        self._ended_s = time.monotonic()
        self._tell(advice=advice(self.emulation.site, self.emulation.world.duration_s))
        self.service.note("run ended", "the run has ended", "run ended")
        self.service.commit()

    def _steer(self, tag: int, room: int, floor: int, at_m: tuple[float, float] | None) -> float:
        with self._turn:
            return self.emulation.send(tag, room, floor, at_m)

    def _clock_s(self) -> float:
        """The run's time, which goes on at the real pace once it has ended."""
        return self.time_s + max(0.0, time.monotonic() - self._ended_s)

    def _tell(self, **state: object) -> None:
        if changed := {name: value for name, value in state.items() if self._told.get(name) != value}:
            self._told |= changed
            self._server.send(changed)

    def _carry_out(self, command: object) -> None:
        match command:
            case {
                "drag": int(target),
                "x": int() | float() as x,
                "y": int() | float() as y,
                "floor": int(floor),
            }:
                if abs(x) < MAX_COORDINATE_M and abs(y) < MAX_COORDINATE_M and abs(floor) <= MAX_FLOOR:
                    with self._turn:
                        self.emulation.drag(target, x, y, floor)
            case {"switch": int(node), "on": bool(on)} if node in self.emulation.layout.ids.tolist():
                self.emulation.switch(node, on)
                (self._switched_off.discard if on else self._switched_off.add)(node)


def serve_emulation(
    site: Site,
    layout: Layout,
    emulation: SteeredEmulation,
    stop: threading.Event,
    speed: float,
    http: str,
    mqtt: bool = False,
    editing: Editing | None = None,
) -> None:
    """Returns once `stop` is set."""
    address = Address.parse(http, os.environ.get(TOKEN_VARIABLE))
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="swarmtrack-")))
        run = LiveRun(emulation, running.enter_context(Service(site, layout, folder)))
        if mqtt:
            from ..gateway.outputs.mqtt import Publisher

            run.service.attach(running.enter_context(Publisher(site, layout)))
        server = running.enter_context(run.served(address, editing))
        print(f"The live page is at {server.url}\nCtrl-C ends the run and writes its files.", flush=True)
        stepped_s = None
        while not stop.is_set() and not emulation.finished:
            time.sleep(STEP_S)
            elapsed_s = STEP_S if stepped_s is None else time.monotonic() - stepped_s
            stepped_s = time.monotonic()
            run.advance(run.time_s + min(speed * elapsed_s, MAX_PERIODS_A_STEP * site.period_s))
        run.end()
        wait(stop)
        with suppress(BrokenPipeError):  # Ctrl-C also ends a `tee` that reads this
            print("Finishing the run and writing its files.", file=sys.stderr, flush=True)


def advice(site: Site, duration_s: float) -> str:
    """How to get a longer run. `target.duration_s` would leave a target on a route standing at its end."""
    if site.recording:
        return ""
    own = (
        [table for table in site.targets if table.duration_s is None] if site.targets else site.target_tables
    )
    is_on_route = bool(site.target and site.target.waypoints_m) or any(table.waypoints_m for table in own)
    if is_on_route or not own:
        return "For a longer run, give its targets longer routes or durations."
    return f"For a longer run, add --set target.duration_s={max(LONGER_RUN_S, math.ceil(2 * duration_s))}."
