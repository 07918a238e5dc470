"""A guarded web server for the files in `static/` and the routes that it is given.

It has a thread of its own, so no viewer can hold up the tracking.
"""

import asyncio
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from aiohttp import web

from ...errors import InputError
from .guard import Address, guard

STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# An SVG file can hold scripts.
PICTURE_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
}


class PageServer:
    """Answers at `url`, within `with`."""

    def __init__(self, address: Address, routes: Iterable[web.AbstractRouteDef]) -> None:
        app = web.Application(middlewares=[guard(address.token)])
        app.on_response_prepare.append(_add_headers)
        app.add_routes(routes)
        app.router.add_get(r"/{name:(\w+/)?[\w-]+\.(js|css|svg)}", _named_file)
        self._address = address
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, name="web", daemon=True)

    def __enter__(self) -> Self:
        host, port = self._address.host, self._address.port
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._listen(host, port), self.loop).result()
        except OSError as error:
            self.__exit__()
            raise InputError(f"--http {host}:{port}: {error.strerror}") from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._runner.addresses[0][1]}/"
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _listen(self, host: str, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port).start()

    async def _shut_down(self) -> None:
        await self._runner.cleanup()


def page_route(path: str, name: str) -> web.RouteDef:
    """Serves a file of `static/` at that path."""

    async def serve(_: web.Request) -> web.FileResponse:
        return _file(name)

    return web.get(path, serve)


async def _named_file(request: web.Request) -> web.FileResponse:
    return _file(request.match_info["name"])


def _file(name: str) -> web.FileResponse:
    path = STATIC / name
    return web.FileResponse(path, headers={"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
