"""The live page's server: it passes the gateway's news on to each viewer."""

import asyncio
import json
import math
import secrets
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol

from aiohttp import WSMsgType, web

from ...errors import InputError
from ...site.layout import floor_plans
from ..service import RECENT_EVENTS, News, Service
from ..storage import moments, stays
from .drawing import Message, site_drawing
from .guard import Address
from .history import History
from .liveness import Liveness
from .server import PICTURE_HEADERS, PageServer, page_route
from .view import TRAIL_PERIODS, Teller, View, stored_rows

# A viewer this far behind is cut off. Its page connects again and gets the present state.
MAX_WAITING_MESSAGES = 500
PULSE_S = 1.0  # a page that misses a few knows that its link is dark
HEARTBEAT_S = 30
MAX_COMMAND_BYTES = 1024


class Emulated(Protocol):
    """An emulation behind the page. It is called from any thread."""

    def truth(self, time_s: float) -> list[Message]:
        """The name, is_tag, x, y and floor of each target that is there then."""

    def obey(self, command: object) -> None:
        """Take what a viewer does."""


class WebServer(PageServer):
    def __init__(
        self,
        service: Service,
        address: Address,
        emulated: Emulated | None = None,
        *,
        clock_s: Callable[[], float] = time.monotonic,
        routes: Iterable[web.AbstractRouteDef] = (),
        links: Iterable[tuple[str, str]] = (),
    ) -> None:
        """The sink keeps pace with `clock_s`. `links`, as text and address, lead to further `routes`."""
        site = service.site
        self._plans = {str(floor): plan.file for floor, plan in floor_plans(site, service.layout).items()}
        self._ground_floor = str(service.layout.ground_floor)
        for file in self._plans.values():
            if not file.is_file():
                raise InputError(
                    f"{'map.plan' if file == site.map.plan else 'plans'}: there is no file {file}"
                )
        self._emulated = emulated
        self._site = site_drawing(site, service.layout) | {
            "run": secrets.token_hex(8),
            "period_s": site.period_s,
            "trail_s": TRAIL_PERIODS * site.period_s,
            "emulated": emulated is not None,
            "links": list(links),
        }
        self._viewers: dict[asyncio.Queue[str], asyncio.Transport] = {}
        service.commit()
        self._first_s = moments.first_s(service.store)
        self._view = _stored_view(service)
        self._view.add({"first_s": self._first_s})
        self._teller = Teller(stays.at(service.store, service.gateway.time_s))
        self._liveness = Liveness(service, clock_s)
        history = History(service, lambda: self._view.latest.get("final_s", -math.inf), self._truth)
        own = [
            web.get("/live", self._live),
            web.get("/health", self._health),
            web.get("/plan", self._floor_plan),
        ]
        super().__init__(address, [page_route("/", "index.html"), *own, *history.routes(), *routes])
        service.attach(self)
        self.loop.call_soon(self._pulse)

    def tell(self, news: News) -> None:
        self._liveness.tell(news)
        message = self._teller.message(news)
        if news.track:
            if self._first_s is None:
                self._first_s = message["first_s"] = max(0.0, news.track[0].time_s)
            message |= self._truth(message["final_s"])
        self.send(message)

    def send(self, message: Message) -> None:
        """From any thread."""
        self.loop.call_soon_threadsafe(self._broadcast, message)

    def _truth(self, time_s: float) -> Message:
        return {"truth": self._emulated.truth(time_s)} if self._emulated else {}

    def _pulse(self) -> None:
        self._broadcast({})
        self.loop.call_later(PULSE_S, self._pulse)

    def _broadcast(self, message: Message) -> None:
        self._view.add(message)
        if self._viewers:
            text = self._whole() if "redated_log" in message else self._text(message)
            for waiting, transport in self._viewers.items():
                if waiting.full():
                    transport.abort()
                else:
                    waiting.put_nowait(text)

    def _text(self, message: Message) -> str:
        stamp = {"status": self._liveness.status()._asdict(), "sent_ms": round(1000 * time.monotonic())}
        return json.dumps(message | stamp)

    def _whole(self) -> str:
        """The message with which a page starts afresh."""
        return self._text(self._view.whole() | {"site": self._site})

    async def _shut_down(self) -> None:
        for transport in self._viewers.values():
            transport.abort()
        await super()._shut_down()

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_S, max_msg_size=MAX_COMMAND_BYTES, compress=False)
        await socket.prepare(request)
        if request.transport is None:
            return socket
        waiting: asyncio.Queue[str] = asyncio.Queue(MAX_WAITING_MESSAGES)
        waiting.put_nowait(self._whole())
        self._viewers[waiting] = request.transport
        sender = asyncio.create_task(_send_all(socket, waiting))
        try:
            async for message in socket:
                if self._emulated and message.type == WSMsgType.TEXT:
                    with suppress(ValueError):
                        self._emulated.obey(message.json())
        finally:
            del self._viewers[waiting]
            sender.cancel()
        return socket

    async def _health(self, _: web.Request) -> web.Response:
        latest, nodes, status = self._view.latest, self._view.nodes.values(), self._liveness.status()
        present = sum(each["is_present"] for each in latest["presence"])
        report = {name: latest[name] for name in ("time_s", "utc_s", "counts")} | {
            "ok": status.is_live,
            "sink": status.sink,
            "age_s": status.age_s,
            "targets": present if status.is_live else 0,
            "targets_last_seen": 0 if status.is_live else present,
            "nodes": len(nodes),
            "nodes_silent": sum(node["silent"] for node in nodes),
            "batteries_low": sum(node["battery_low"] for node in nodes),
            "viewers": len(self._viewers),
        }
        return web.json_response(report, status=200 if status.is_live else 503)

    async def _floor_plan(self, request: web.Request) -> web.FileResponse:
        file = self._plans.get(request.query.get("floor", self._ground_floor))
        if not file:
            raise web.HTTPNotFound
        return web.FileResponse(file, headers=PICTURE_HEADERS)


def _stored_view(service: Service) -> View:
    store, gateway = service.store, service.gateway
    trail_s = TRAIL_PERIODS * service.site.period_s
    view = View(trail_s)
    rows = store.rows(times_s=(gateway.final_s - trail_s, None), with_rooms=True)
    events = [event._asdict() for event in store.latest_events(RECENT_EVENTS)]
    view.add({"events": events, "rows": stored_rows(rows, service.layout.ground_floor)})
    if gateway.period is not None:
        view.add({"final_s": gateway.final_s})
    return view


async def _send_all(socket: web.WebSocketResponse, waiting: asyncio.Queue[str]) -> None:
    with suppress(ConnectionError):
        while True:
            await socket.send_str(await waiting.get())
