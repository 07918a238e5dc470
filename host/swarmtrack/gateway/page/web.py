"""The live page's server. It has a thread of its own, so no viewer can hold up the tracking."""

import asyncio
import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from aiohttp import WSMsgType, web

from ...errors import InputError
from ..service import LISTENING, RECENT_EVENTS, News, Service
from ..storage.database import Database
from .guard import Address, guard
from .view import TRAIL_PERIODS, Message, View, news_message, site_message

PAGE = Path(__file__).with_name("static")
# A viewer this far behind is cut off. Its page connects again and gets the present state.
MAX_WAITING_MESSAGES = 500
STUCK_AFTER_S = 10
HEARTBEAT_S = 30
MAX_COMMAND_BYTES = 1024
_PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class WebServer:
    def __init__(
        self, service: Service, address: Address, on_command: Callable[[Message], None] | None = None
    ) -> None:
        """`on_command` takes, in the server's thread, what a viewer does to an emulation."""
        self._folder = service.folder
        self._plan = service.site.map.plan
        if self._plan and not self._plan.is_file():
            raise InputError(f"map.plan: there is no file {self._plan}")
        self._site = site_message(service.site, service.layout) | {"emulated": on_command is not None}
        self._trail_s = TRAIL_PERIODS * service.site.period_s
        self._period_s = service.site.period_s
        self._on_command = on_command
        self._viewers: dict[asyncio.Queue[str], asyncio.Transport] = {}
        self._view = View(self._trail_s)
        service.commit()
        events = [event._asdict() for event in service.store.latest_events(RECENT_EVENTS)]
        recent = service.store.rows(times_s=(service.gateway.final_s - self._trail_s, None))
        self._view.add({"events": events, "rows": list(recent), "first_s": service.store.first_time_s()})
        if service.gateway.period is not None:
            self._view.add({"final_s": service.gateway.final_s})

        app = web.Application(middlewares=[guard(address.token)])
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/live", self._live)
        app.router.add_get("/history", self._history)
        app.router.add_get("/health", self._health)
        app.router.add_get("/plan", self._floor_plan)
        app.router.add_get(r"/{name:(\w+\.(js|css|svg))?}", _page_file)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._runner.setup())
        try:
            self._loop.run_until_complete(web.TCPSite(self._runner, address.host, address.port).start())
        except OSError as error:
            self._loop.close()
            raise InputError(f"--http {address.host}:{address.port}: {error.strerror}") from None
        host = f"[{address.host}]" if ":" in address.host else address.host
        self.url = f"http://{host}:{self._runner.addresses[0][1]}/"
        service.attach(self)
        self._thread = threading.Thread(target=self._loop.run_forever, name="web", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def tell(self, news: News) -> None:
        self._told_s = time.monotonic()
        self.send(news_message(news))

    def send(self, message: Message) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._broadcast, message)

    def _broadcast(self, message: Message) -> None:
        if message.get("rows") and self._view.latest["first_s"] is None:
            message["first_s"] = message["rows"][0][0]
        self._view.add(message)
        if self._viewers:
            text = self._whole() if "redated_log" in message else json.dumps(message)
            for waiting, transport in self._viewers.items():
                if waiting.full():
                    transport.abort()
                else:
                    waiting.put_nowait(text)

    def _whole(self) -> str:
        """The message with which a page starts afresh."""
        return json.dumps(self._view.whole() | {"site": self._site})

    async def _shut_down(self) -> None:
        for transport in self._viewers.values():
            transport.abort()
        await self._runner.cleanup()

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
                if self._on_command and message.type == WSMsgType.TEXT:
                    with suppress(ValueError):
                        self._on_command(message.json())
        finally:
            del self._viewers[waiting]
            sender.cancel()
        return socket

    async def _history(self, request: web.Request) -> web.Response:
        try:
            time_s = float(request.query.get("time", ""))
        except ValueError:
            time_s = math.nan
        if not math.isfinite(time_s):
            raise web.HTTPBadRequest(text="Give ?time= in seconds of track time.")

        def read() -> Message:
            with Database.reading(self._folder) as database:
                return {"rows": list(database.rows(times_s=(time_s - self._trail_s, time_s + 1e-6)))}

        return web.json_response(await asyncio.to_thread(read))

    async def _health(self, _: web.Request) -> web.Response:
        latest, nodes = self._view.latest, self._view.nodes.values()
        # Each tick brings news, so without any the tracking thread is stuck, perhaps on its disk.
        ok = latest["sink"] == LISTENING and time.monotonic() - self._told_s < self._period_s + STUCK_AFTER_S
        report = {name: latest[name] for name in ("sink", "time_s", "utc_s", "counts")} | {
            "ok": ok,
            "targets": len(latest["zones"]),
            "nodes": len(nodes),
            "nodes_silent": sum(node["silent"] for node in nodes),
            "batteries_low": sum(node["battery_low"] for node in nodes),
            "viewers": len(self._viewers),
        }
        return web.json_response(report, status=200 if ok else 503)

    async def _floor_plan(self, _: web.Request) -> web.FileResponse:
        if not self._plan:
            raise web.HTTPNotFound
        # An SVG file can hold scripts.
        policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        return web.FileResponse(self._plan, headers={"Content-Security-Policy": policy})


async def _send_all(socket: web.WebSocketResponse, waiting: asyncio.Queue[str]) -> None:
    with suppress(ConnectionError):
        while True:
            await socket.send_str(await waiting.get())


async def _page_file(request: web.Request) -> web.FileResponse:
    path = PAGE / (request.match_info["name"] or "index.html")
    return web.FileResponse(path, headers={"Content-Type": f"{_PAGE_TYPES[path.suffix]}; charset=utf-8"})


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
