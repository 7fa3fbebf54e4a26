"""Turns away other sites' pages and oversized or stalled bodies, before any route sees them."""

import asyncio
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perpend.server.config import MAX_BODY_BYTES, Config, is_loopback, parse_ip
from perpend.server.refusals import Refusal, error_response

PATIENCE_SECONDS = 30.0
_SLOWEST = 10_000
"""Bytes a second that a body must keep up."""
_UPLOADS = ("/api/jobs", "/api/jobs/columns")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, config: Config) -> None:
        self._app, self._config = app, config
        self._exposed = not is_loopback(config.host)
        self._proxies = {name.lower() for name in config.allow_hosts}
        self._origins = {origin.lower().rstrip("/") for origin in config.allow_origins}
        own = {config.host.lower(), socket.gethostname().lower()} if self._exposed else set()
        self._names = own | self._proxies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = self._config.max_upload << 20 if scope["path"] in _UPLOADS else MAX_BODY_BYTES
        received, complete, started = 0, False, asyncio.get_running_loop().time()

        async def receive_within_limits() -> Message:
            nonlocal received, complete
            allowed = started + PATIENCE_SECONDS + received / _SLOWEST
            deadline = min(allowed, asyncio.get_running_loop().time() + PATIENCE_SECONDS)
            try:
                async with asyncio.timeout_at(None if complete else deadline):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, "The request's body stalled.", "Send it again.") from None
            complete = complete or not message.get("more_body")
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_host(headers.get("host", ""))
            self._check_origin(headers, scope["path"])
            _check_size(int(headers.get("content-length", 0)), limit)
        except Refusal as refusal:
            return await error_response(scope["path"], refusal)(scope, receive, send_with_headers)
        return await self._app(scope, receive_within_limits, send_with_headers)

    def _check_host(self, host: str) -> None:
        """Refuse a host name that is not this server's.

        Another site can point its own name at this machine, but cannot pose as an address.
        """
        name = _host_name(f"//{host}")
        if not (is_loopback(name) or name in self._names or (self._exposed and parse_ip(name))):
            raise Refusal(
                403,
                f"This server does not go by the name {name[:100]!r}.",
                hint="Its operator can add a name with --allow-host.",
            )

    def _check_origin(self, headers: Headers, path: str) -> None:
        if origin := headers.get("origin"):
            own = origin.partition("://")[2].lower() == headers["host"].lower()
            allowed = own or origin.lower() in self._origins or _host_name(origin) in self._proxies
        else:  # Browsers send no origin for an image or a link, and a link may lead to the page.
            allowed = path == "/" or headers.get("sec-fetch-site") not in (
                "cross-site",
                "same-site",
            )
        if not allowed:
            hint = "Use its own page. Its operator can admit an extension with --allow-origin."
            raise Refusal(403, "Other sites' pages cannot use this server.", hint)


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(
            413,
            f"The request is larger than the limit of {limit >> 20} MB.",
            hint="Send less at a time.",
        )
