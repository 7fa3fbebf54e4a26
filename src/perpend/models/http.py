"""Posts JSON to one address, and keeps its secrets out of every message."""

import asyncio
import json
import math
import os
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from perpend.errors import InputError, SetupError
from perpend.models.base import CallFailed, Transient
from perpend.models.chat import TimedOut, Unreachable, read_complaint

if TYPE_CHECKING:
    import aiohttp

MAX_RESPONSE_BYTES = 16 * 2**20
_CONNECT_SECONDS = 5.0
_LOOPBACK = {"localhost", "127.0.0.1", "::1", "0.0.0.0"}


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: Any
    """JSON data, or None when it is anything else."""
    retry_after: float | None = None
    data: bytes = b""


def parse_url(url: str) -> SplitResult:
    """A server's address. The error does not quote it, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0:
            parts.hostname.encode("idna")
            return parts._replace(path=parts.path.rstrip("/"), fragment="")
    raise InputError(
        "The base URL is not an http or https address.",
        hint="Write it in full, such as http://localhost:8000/v1.",
    )


def read_key(variable: str) -> str:
    """The key in an environment variable, or nothing."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(
            f"{variable} holds characters that no key has.", hint="Copy the key again."
        )
    return key


class Endpoint:
    """A base URL, its usual route, and a pool of connections, opened on first use."""

    def __init__(
        self, url: SplitResult, route: str, headers: Mapping[str, str], timeout: float
    ) -> None:
        self._url, self._route = url._replace(netloc=url.netloc.rpartition("@")[2]), route
        self.plain_headers: dict[str, str] = {}
        """Those that hold no secret."""
        self.shown = self._url._replace(path=url.path + route, query="").geturl()
        """Without credentials or query: fit for messages and cache keys."""
        self.answered = False
        self._timeout = timeout
        self._headers = dict(headers)
        login = [unquote(url.username or ""), unquote(url.password or "")]
        if any(login):
            self._headers["Authorization"] = "Basic " + b64encode(":".join(login).encode()).decode()
        secrets = [value.split()[-1] for value in self._headers.values()]
        secrets += [login[1] or login[0], *(value for _, value in parse_qsl(url.query))]
        self._secrets = [secret.encode() for secret in secrets if len(secret) > 3]
        self._session: aiohttp.ClientSession | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    async def post(self, body: Mapping[str, Any]) -> Response:
        return await self.call("POST", self._route, body=body)

    async def call(
        self,
        method: str,
        route: str,
        *,
        body: Mapping[str, Any] | None = None,
        form: Mapping[str, str | bytes] | None = None,
        query: str = "",
        limit: int | None = None,
    ) -> Response:
        """Send a request and return the response. Bytes in `form` are sent as a file."""
        import aiohttp

        url = self._url._replace(
            path=self._url.path + route, query="&".join(filter(None, (self._url.query, query)))
        )
        parts = aiohttp.FormData() if form else None
        for name, value in form.items() if form else ():
            file = f"{name}.jsonl" if isinstance(value, bytes) else None
            parts.add_field(name, value, filename=file)  # type: ignore[union-attr]
        headers = self._headers | self.plain_headers
        try:
            # A redirect could carry the key or the text to another host, and a header of the
            # session would go to a proxy in clear text, with CONNECT.
            async with self._open().request(
                method, url.geturl(), json=body, data=parts, headers=headers, allow_redirects=False
            ) as response:
                self.answered = True
                data = await _read(response, limit or MAX_RESPONSE_BYTES)
        except aiohttp.ClientSSLError as error:
            raise _ssl_error(self.shown, error.__cause__) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            kind = Transient if self.answered else Unreachable
            raise kind(f"Could not connect to {self.shown}.") from None
        except TimeoutError:
            raise TimedOut(f"The call timed out after {self._timeout:g} seconds.") from None
        except aiohttp.ClientHttpProxyError as error:
            raise Unreachable(f"The proxy refused {self.shown} (HTTP {error.status}).") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Transient(f"The connection broke ({type(error).__name__}).") from None
        answer = _json(data)
        if read_complaint(answer):  # Some servers quote the key that they refuse.
            for secret in self._secrets:
                data = data.replace(secret, b"[hidden]")
            answer = _json(data)
        return Response(response.status, answer, retry_after(response.headers), data)

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session and self._loop is asyncio.get_running_loop():
            await session.close()

    def _open(self) -> "aiohttp.ClientSession":
        import aiohttp

        if self._session is None or self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, ssl=self._url.scheme == "http" or _ssl_context()
                ),
                headers={"User-Agent": "perpend"},
                timeout=aiohttp.ClientTimeout(total=self._timeout, sock_connect=_CONNECT_SECONDS),
                proxy=_proxy(self._url),
            )
        return self._session


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks for: in milliseconds, in seconds, or as a date."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / scale):
                return max(seconds, 0.0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0.0)
    return None


async def _read(response: "aiohttp.ClientResponse", limit: int) -> bytes:
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > limit:
            raise CallFailed(f"The response is larger than {limit >> 20} MB.")
    return bytes(data)


def _json(data: bytes) -> Any:
    try:
        return json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None


def _proxy(url: SplitResult) -> str | None:
    """The environment's proxy, looked up once: aiohttp would do it in a thread for each call."""
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(url.scheme)
    if not proxy or url.hostname in _LOOPBACK or proxy_bypass(url.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _ssl_context() -> ssl.SSLContext:
    """Return a context with the system's certificates, where a company puts that of its proxy."""
    import truststore

    if os.environ.get("SSL_CERT_FILE"):
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _ssl_error(url: str, cause: BaseException | None) -> SetupError:
    reason = f": {cause.reason}" if isinstance(cause, ssl.SSLError) else ""
    return SetupError(
        f"No secure connection to {url} could be made{reason}.",
        hint="Check that the server speaks https. Add a private certificate to the system, or set "
        "SSL_CERT_FILE.",
    )
