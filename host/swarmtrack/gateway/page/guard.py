"""Who may see the live page: this computer alone, or whoever has the token."""

import hmac
import ipaddress
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ...errors import InputError

TOKEN_VARIABLE = "SWARMTRACK_TOKEN"
MIN_TOKEN_CHARACTERS = 16
_COOKIE = "swarmtrack_token"
_COOKIE_S = 365 * 86_400


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    token: str | None = None

    @classmethod
    def parse(cls, text: str, token: str | None) -> Self:
        """From `PORT` or `ADDRESS:PORT`."""
        host, _, port = text.rpartition(":")
        if not port.isdecimal() or int(port) > 65535:
            raise InputError(f"--http {text}: write PORT or ADDRESS:PORT")
        host = host.strip("[]") or "127.0.0.1"
        if not token and not _is_loopback(host):
            raise InputError(
                f"--http {text}: other computers could see the targets there, so it needs a token. "
                f"Set {TOKEN_VARIABLE} to at least {MIN_TOKEN_CHARACTERS} random characters"
            )
        if token and len(token) < MIN_TOKEN_CHARACTERS:
            raise InputError(f"{TOKEN_VARIABLE} needs at least {MIN_TOKEN_CHARACTERS} characters")
        return cls(host, int(port), token or None)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _names_loopback(host_header: str) -> bool:
    try:
        return _is_loopback(urlsplit(f"//{host_header}").hostname)
    except ValueError:
        return False


def guard(token: str | None) -> Middleware:
    def is_token(text: str) -> bool:
        return hmac.compare_digest(text.encode(errors="replace"), (token or "").encode(errors="replace"))

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if request.headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Pages of other origins may not use this gateway.")
        if token is None:
            # Another name for this address is how a foreign page gets round the same-origin rule.
            if not _names_loopback(host):
                raise web.HTTPForbidden(text="This gateway answers only to localhost.")
        elif request.path == "/" and is_token(request.query.get("token", "")):
            redirect = web.HTTPSeeOther("./")  # which takes the token out of the address bar
            redirect.set_cookie(_COOKIE, token, max_age=_COOKIE_S, httponly=True, samesite="Lax")
            raise redirect
        elif not (
            is_token(request.cookies.get(_COOKIE, ""))
            or is_token(request.headers.get("Authorization", "").removeprefix("Bearer "))
        ):
            raise web.HTTPUnauthorized(
                text="Open this page once as /?token=YOUR_TOKEN.", headers={"WWW-Authenticate": "Bearer"}
            )
        return await handler(request)

    return check
