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
    retry_after: float | None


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
    """One URL and a pool of connections to it, opened on first use."""

    def __init__(self, url: SplitResult, headers: Mapping[str, str], timeout: float) -> None:
        self._url = url._replace(netloc=url.netloc.rpartition("@")[2])
        self.shown = self._url._replace(query="").geturl()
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
        import aiohttp

        try:
            # A redirect could carry the key or the text to another host, and a header of the
            # session would go to a proxy in clear text, with CONNECT.
            async with self._open().post(
                self._url.geturl(), json=body, headers=self._headers, allow_redirects=False
            ) as response:
                self.answered = True
                data = await _read(response)
        except aiohttp.ClientSSLError as error:
            raise _distrust(self.shown, error.__cause__) from None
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
        return Response(response.status, answer, retry_after(response.headers))

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session and self._loop is asyncio.get_running_loop():
            await session.close()

    def _open(self) -> "aiohttp.ClientSession":
        import aiohttp

        if self._session is None or self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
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


async def _read(response: "aiohttp.ClientResponse") -> bytes:
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if len(data) > MAX_RESPONSE_BYTES:
            raise CallFailed(f"The response is larger than {MAX_RESPONSE_BYTES >> 20} MB.")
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


def _distrust(url: str, cause: BaseException | None) -> SetupError:
    reason = f": {cause.reason}" if isinstance(cause, ssl.SSLError) else ""
    return SetupError(
        f"No secure connection to {url} could be made{reason}.",
        hint="Check that the server speaks https. For a private certificate, set SSL_CERT_FILE.",
    )
