"""The editor's addresses. They are mounted only when asked for, behind the page's own guard."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from aiohttp import web
from pydantic import ValidationError

from ..errors import InputError
from ..gateway.page.server import PICTURE_HEADERS, page_route
from ..gateway.run import Steer
from ..gateway.service import Service
from ..limits import MAX_NODE_FILE_BYTES, MAX_PLAN_BYTES
from ..site import Layout, Site
from .beside import Beside
from .draft import Draft, Strict
from .editor import Editor
from .pictures import MEDIA_TYPES
from .saving import ChangedMeanwhileError
from .taps import Tap
from .walk import Walk

Body = TypeVar("Body", bound=Strict)

MAX_DRAFT_BYTES = MAX_NODE_FILE_BYTES


class _Revision(Strict):
    revision: str


class _Edit(_Revision):
    draft: Draft


class EditorPages:
    """The editor, as a server mounts it: alone, or beside a gateway or an emulation."""

    links = (("Set up", "edit/"),)

    def __init__(self, source: str | Path) -> None:
        self._editor = Editor(source)
        self._turn = threading.Lock()  # one change or fit at a time

    @property
    def adopted(self) -> tuple[Site, Layout] | None:
        return self._editor.adopted

    def file_routes(self) -> list[web.RouteDef]:
        editor = self._editor
        return [
            redirect("/edit"),
            page_route("/edit/", "edit/index.html"),
            web.get("/edit/plan", self._plan),
            web.post("/edit/plan", self._upload),
            self._get("site", editor.state),
            self._post("check", _Edit, lambda edit: editor.check(edit.revision, edit.draft)),
            self._post("save", _Edit, lambda edit: editor.save(edit.revision, edit.draft)),
        ]

    def routes(self, service: Service, steer: Steer | None = None) -> list[web.RouteDef]:
        """All of them. The editor works beside this gateway from now on."""
        editor = self._editor
        editor.beside = beside = Beside(service, steer)
        walk = Walk(beside)
        return [
            *self.file_routes(),
            self._get("beacons", beside.beacons),
            self._get("update", beside.update_progress),
            self._post(
                "update", _Revision, lambda body: beside.order_update(editor.saved_site(body.revision))
            ),
            self._get("walk", walk.state),
            self._post("walk/tap", Tap, walk.tap),
            self._post("walk/back", Strict, lambda _: walk.take_back()),
            self._post("walk/forget", Strict, lambda _: walk.forget()),
            self._post("walk/fit", Strict, lambda _: walk.fit()),
            self._post("walk/keep", Strict, lambda _: editor.keep_calibration(walk)),
        ]

    def _get(self, path: str, work: Callable[[], object]) -> web.RouteDef:
        async def handle(_: web.Request) -> web.Response:
            return await _answer(work)

        return web.get(f"/edit/{path}", handle)

    def _post(self, path: str, model: type[Body], work: Callable[[Body], object]) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            data = await _body(request, "application/json", MAX_DRAFT_BYTES)
            return await self._in_turn(lambda: work(model.model_validate_json(data)))

        return web.post(f"/edit/{path}", handle)

    async def _in_turn(self, work: Callable[[], object]) -> web.Response:
        def locked() -> object:
            with self._turn:
                return work()

        return await _answer(locked)

    async def _upload(self, request: web.Request) -> web.Response:
        data = await _body(request, "application/octet-stream", MAX_PLAN_BYTES)
        return await self._in_turn(lambda: self._editor.pictures.take(data))

    async def _plan(self, request: web.Request) -> web.StreamResponse:
        name, pictures = request.query.get("file", ""), self._editor.pictures
        if data := pictures.uploaded.get(name):
            return web.Response(
                body=data, content_type=MEDIA_TYPES[Path(name).suffix], headers=PICTURE_HEADERS
            )
        if name not in pictures.named:
            raise web.HTTPNotFound
        return web.FileResponse(pictures.named[name], headers=PICTURE_HEADERS)


def redirect(path: str) -> web.RouteDef:
    """From that path to the editor's page."""

    async def handle(_: web.Request) -> web.Response:
        raise web.HTTPSeeOther("edit/")

    return web.get(path, handle)


async def _body(request: web.Request, media_type: str, max_bytes: int) -> bytes:
    """No form can send these types, and a script of another origin only by asking first."""
    if request.headers.get("Content-Type") != media_type:
        raise web.HTTPUnsupportedMediaType(text=f"send {media_type}")
    try:
        return await request.clone(client_max_size=max_bytes).read()
    except web.HTTPRequestEntityTooLarge:
        text = f"that is larger than the limit of {max_bytes >> 20} MiB"
        raise web.HTTPRequestEntityTooLarge(max_bytes, max_bytes + 1, text=text) from None


async def _answer(work: Callable[[], object]) -> web.Response:
    try:
        return web.json_response(await asyncio.to_thread(work))
    except ChangedMeanwhileError as error:
        raise web.HTTPConflict(text=str(error)) from None
    except InputError as error:
        raise web.HTTPUnprocessableEntity(text=str(error).encode(errors="replace").decode()) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise web.HTTPBadRequest(text=f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
