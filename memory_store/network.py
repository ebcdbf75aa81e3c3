"""What every HTTP client of ours shares: the user's proxy, and how long a server asks to wait."""

import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any

import httpx2

from memory_store.errors import ReflexionError
from memory_store.redact import redact

MAX_PORT = 65_535


def http_client(address: str, **options: Any) -> httpx2.Client:
    """Return a client for `address`. It heeds the proxy variables, unless that is this machine."""
    if _is_loopback(address):
        return httpx2.Client(transport=httpx2.HTTPTransport(), **options)
    try:
        return httpx2.Client(**options)
    except (ValueError, httpx2.InvalidURL) as error:
        raise ReflexionError(
            f"The proxy cannot be used ({redact(str(error))}). "
            "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY."
        ) from None


def is_web_address(text: str) -> bool:
    with suppress(ValueError, httpx2.InvalidURL):
        url = httpx2.URL(text)
        return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) <= MAX_PORT
    return False


def _is_loopback(address: str) -> bool:
    with suppress(ValueError, httpx2.InvalidURL):
        host = httpx2.URL(address).host
        # A server that listens on 0.0.0.0 prints that as its address.
        return host in ("localhost", "0.0.0.0") or ip_address(host).is_loopback
    return False


def retry_after(headers: httpx2.Headers) -> float | None:
    """Return the seconds that a server asks us to wait, if it does."""
    try:
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        else:
            seconds = _seconds_until(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds < math.inf else None


def _seconds_until(seconds_or_date: str) -> float:
    try:
        return float(seconds_or_date)
    except ValueError:
        return parsedate_to_datetime(seconds_or_date).timestamp() - time.time()
