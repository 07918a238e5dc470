"""Who may see the live page: this computer alone, or whoever has the token."""

import hashlib
import hmac
import ipaddress
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ...errors import InputError

TOKEN_VARIABLE = "SWARMTRACK_TOKEN"
MIN_TOKEN_CHARACTERS = 16
_COOKIE = "swarmtrack_token"
_COOKIE_S = 365 * 86_400
_SIGN_IN_PAGE = Path(__file__).with_name("sign-in.html")
_SIGN_IN_FILES = ("/base.css", "/icon.svg")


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


class _Token:
    def __init__(self, text: str) -> None:
        self._text = text
        # Browsers share a host's cookies among its ports, so each token has a cookie of its own.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        self._cookie = f"{_COOKIE}_{digest[:6]}"

    def is_among(self, *texts: str) -> bool:
        own = self._text.encode(errors="replace")
        return any(hmac.compare_digest(text.encode(errors="replace"), own) for text in texts)

    def is_shown_by(self, request: web.Request) -> bool:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return self.is_among(bearer, *map(unquote, _cookies(request)))

    def welcome(self) -> web.HTTPSeeOther:
        redirect = web.HTTPSeeOther("./")  # which takes the token out of the address bar
        value = quote(self._text, safe="", errors="replace")
        redirect.set_cookie(self._cookie, value, max_age=_COOKIE_S, httponly=True, samesite="Lax")
        return redirect


def _cookies(request: web.Request) -> list[str]:
    return [value for name, value in request.cookies.items() if name.startswith(_COOKIE)]


async def _offered_tokens(request: web.Request) -> list[str]:
    """What a link or the form may mean: people paste a token into a link as it is, and programs escape it."""
    if request.path != "/":
        return []
    if request.method == "POST":
        typed = str((await request.post()).get("token", ""))
        return [typed, typed.strip()]
    if "token" not in request.query:
        return []
    pasted = request.raw_path.partition("token=")[2]
    return [request.query["token"], pasted, unquote(pasted)]


def _sign_in(reason: str) -> web.HTTPUnauthorized:
    page = Template(_SIGN_IN_PAGE.read_text("utf-8")).substitute(reason=reason, variable=TOKEN_VARIABLE)
    # Under "no-referrer" the form would be sent with no origin, and refused.
    headers = {"WWW-Authenticate": "Bearer", "Referrer-Policy": "same-origin"}
    return web.HTTPUnauthorized(text=page, content_type="text/html", headers=headers)


async def _admit(request: web.Request, token: _Token) -> None:
    if offered := await _offered_tokens(request):
        raise token.welcome() if token.is_among(*offered) else _sign_in("That is not this gateway's token.")
    if request.path in _SIGN_IN_FILES or token.is_shown_by(request):
        return
    if _cookies(request):
        raise _sign_in("This browser has another token: the gateway's has changed, or it is another gateway.")
    raise _sign_in("This gateway needs its token, once in each browser.")


def guard(token_text: str | None) -> Middleware:
    token = None if token_text is None else _Token(token_text)

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if request.headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Pages of other origins may not use this gateway.")
        if token:
            await _admit(request, token)
        elif not _names_loopback(host):
            # Another name for this address is how a foreign page gets round the same-origin rule.
            raise web.HTTPForbidden(text="This gateway answers only to localhost.")
        return await handler(request)

    return check
