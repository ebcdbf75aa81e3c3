"""The two web sources. Neither is used unless the user configured it."""

import json
import os
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

import httpx2

from crew.research.results import SearchResult, Source, SourceFailed, encodable
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError
from memory_store.network import http_client, is_web_address, retry_after
from memory_store.redact import MARKER, redact

TAVILY_URL = "https://api.tavily.com"
TIMEOUT_SECONDS = 20.0
RESULTS_PER_QUERY = 5
MAX_REPLY_MIB = 4
MAX_WAIT_SECONDS = 60
RATE_LIMIT_WAIT_SECONDS = 1  # when the server names no wait
MAX_LINE_CHARS = 200  # of a title, or an error
MAX_URL_CHARS = 600
MAX_TEXT_CHARS = 4000
_REDACTION_MARGIN = 4  # times the limit is redacted, so that a cut leaves no half of a secret
# What to tell the user for each status that a second try cannot help.
_ADVICE = {
    ("searxng", 403): "add json to search.formats in its settings.yml",
    ("tavily", 401): "check the key",
    ("tavily", 432): "the plan is used up",
    ("tavily", 433): "the spending limit is reached",
}


def web_sources(
    config: UserConfig, timeout: float = TIMEOUT_SECONDS, named: Sequence[str] = ()
) -> list[Source]:
    """Return the web sources that are `named`, or else those that the user configured."""
    sources: list[Source] = []
    if "searxng" in named or (config.searxng and not named):
        if not config.searxng:
            raise ReflexionError("SearXNG needs an address. Give --searxng or REFLEXION_SEARXNG.")
        sources.append(SearXNG(config.searxng, timeout))
    if "tavily" in named or (config.tavily_key and not named):
        # The user named Tavily, so its usual variable counts, but only for its own address.
        usual = "" if config.tavily_url else os.environ.get("TAVILY_API_KEY", "")
        key = (config.tavily_key or usual).strip()
        if not (key and key.isascii() and key.isprintable()) or " " in key:
            raise ReflexionError("Tavily needs a key, with no spaces. Set REFLEXION_TAVILY_KEY.")
        sources.append(Tavily(config.tavily_url or TAVILY_URL, timeout, key))
    return sources


class _WebSource:
    name = ""
    topic = ""

    def __init__(self, address: str, timeout: float, key: str = "") -> None:
        if not is_web_address(address.strip()):
            raise ReflexionError(
                f"{self.name} needs an http:// or https:// address, not {redact(address)!r}."
            )
        url = httpx2.URL(address.strip())
        self._url = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/search')}/search")
        self._timeout = timeout
        self._key = key

    def _ask(self, method: str, url: httpx2.URL, **options: Any) -> list[SearchResult]:
        response, body = self._fetch(method, url, **options)
        try:
            reply = json.loads(body.replace(self._key, MARKER) if self._key else body)
        except (ValueError, RecursionError):
            reply = None
        if response.status_code != HTTPStatus.OK:
            raise self._failure(response, reply)
        match reply:
            case {"results": [], "unresponsive_engines": [_, *_] as engines}:
                raise SourceFailed(f"its engines did not answer: {_one_line(json.dumps(engines))}")
            case {"results": list(entries)}:
                return list(filter(None, map(_result, entries)))[:RESULTS_PER_QUERY]
        raise SourceFailed("its reply is not a JSON list of results. Check the address")

    def _fetch(self, method: str, url: httpx2.URL, **options: Any) -> tuple[httpx2.Response, str]:
        """Make one request, with a limit on its whole time and on the size of the reply."""
        deadline = time.monotonic() + self._timeout
        body = b""
        try:
            with (
                http_client(str(url), timeout=self._timeout) as client,
                client.stream(method, url, **options) as response,
            ):
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > deadline:  # the client bounds each read, not their sum
                        raise httpx2.ReadTimeout("")
                    if len(body) > MAX_REPLY_MIB * 1024 * 1024:
                        raise SourceFailed(f"its reply is over {MAX_REPLY_MIB} MiB")
        except httpx2.TimeoutException:
            raise SourceFailed(f"it gave no answer within {self._timeout:g} seconds") from None
        except (httpx2.HTTPError, ReflexionError) as error:
            raise SourceFailed(f"it cannot be reached ({_one_line(str(error))})") from None
        return response, body.decode(errors="replace")

    def _failure(self, response: httpx2.Response, reply: object) -> SourceFailed:
        """Describe an error status, and decide whether and when to try again."""
        status = response.status_code
        why = f"it answered {status}"
        match reply:
            case {"detail": {"error": str(detail)}}:
                why += f" ({_one_line(detail)})"
        if advice := _ADVICE.get((self.name, status)):
            return SourceFailed(f"{why}: {advice}", wait=None)
        wait = retry_after(response.headers)
        if wait is None:
            wait = RATE_LIMIT_WAIT_SECONDS if status == HTTPStatus.TOO_MANY_REQUESTS else 0
        if wait:
            why += f", and asks for a wait of {wait:.0f} s"
        return SourceFailed(why, wait if wait <= MAX_WAIT_SECONDS else None)


class SearXNG(_WebSource):
    name = "searxng"

    def search(self, query: str) -> list[SearchResult]:
        # A word that starts with one of these signs picks an engine, a language or a redirect.
        plain = " ".join(word.lstrip("!:<") for word in query.split())
        url = self._url.copy_merge_params({"q": plain, "format": "json"})
        # Its limiter takes a request without this header for a bot's.
        return self._ask("GET", url, headers={"Accept-Language": "en"})


class Tavily(_WebSource):
    name = "tavily"

    def search(self, query: str) -> list[SearchResult]:
        asked = {"query": query, "max_results": RESULTS_PER_QUERY}
        key = {"Authorization": f"Bearer {self._key}"}
        return self._ask("POST", self._url, json=asked, headers=key)


def _result(entry: object) -> SearchResult | None:
    if not (isinstance(entry, dict) and is_web_address(str(entry.get("url")))):
        return None
    url = _one_line(str(httpx2.URL(entry["url"])), MAX_URL_CHARS)
    title = _one_line(str(entry.get("title") or ""))
    text = _one_line(f"{title}: {entry.get('content') or ''}", MAX_TEXT_CHARS)
    return SearchResult(url, title or url, text)


def _one_line(text: str, max_chars: int = MAX_LINE_CHARS) -> str:
    """Return a server's text as one redacted line."""
    redacted = redact(text[: _REDACTION_MARGIN * max_chars])
    return encodable(" ".join(redacted.split()))[:max_chars]
