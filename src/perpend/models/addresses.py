"""Which servers a key may go to: only those that the user named, by flag or environment.

An address from a project file carries a mark as its fragment. So it stays marked wherever a base
URL is passed on or stored: for another language, on a cluster's worker, in a later review.
"""

import ipaddress
import re
from collections.abc import Callable
from urllib.parse import SplitResult

from perpend.errors import SetupError
from perpend.models.http import read_key

_MARK = "#from-project"
_LOCAL_NAME = re.compile(r"[a-z][a-z\d_-]*|.+\.(?:localhost|local|lan|internal|home\.arpa)")


def from_project(base_url: str) -> str:
    """Return the address, marked as one that the user has not named."""
    return base_url.partition("#")[0].strip() + _MARK


def without_mark(base_url: str | None) -> str | None:
    return base_url and base_url.removesuffix(_MARK)


class Access:
    """Decides whether a server may be sent the user's key, and holds the key if so.

    `own` gives the address that the key is for: that in `url_variable`, or else the provider's.
    """

    def __init__(
        self,
        base_url: str | None,
        url: SplitResult,
        own: Callable[[], SplitResult | None],
        key_variable: str,
        url_variable: str,
    ) -> None:
        self._key_variable, self._url_variable = key_variable, url_variable
        self._withheld = without_mark(base_url) != base_url and _origin(url) != _origin(own())
        if self._withheld and not _is_local(url.hostname or ""):
            raise SetupError(
                f"Only the project file names the server at {url.hostname}, so neither a key nor "
                "any text is sent there.",
                hint=f"If you want that server, set {url_variable} to its address, or give "
                "--base-url.",
            )
        self.key = "" if self._withheld else read_key(key_variable)

    @property
    def hint(self) -> str:
        """What to do when the server refuses the call for its key."""
        if self._withheld:
            return (
                f"{self._key_variable} is not sent to a server that only the project file names. "
                f"Set {self._url_variable} to its address, or give --base-url."
            )
        return f"Check the key in {self._key_variable}, and that it may use this model."


def _origin(url: SplitResult | None) -> tuple[object, ...]:
    if url is None:
        return ()
    return url.scheme, url.hostname, url.port or {"http": 80, "https": 443}[url.scheme]


def _is_local(host: str) -> bool:
    """Return whether the host is this machine, or on its private network."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(_LOCAL_NAME.fullmatch(host))
    return not (address.is_global or address.is_link_local)
