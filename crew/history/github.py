"""Fetches the pages of a list from GitHub's REST API, within its rate limits."""

import time
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

import httpx2

from memory_store.errors import ReflexionError, Unavailable
from memory_store.network import http_client
from memory_store.redact import redact

TIMEOUT_SECONDS = 30
MAX_TRIES = 4  # for one page, through redirects and waits
MAX_WAIT_SECONDS = 60
UNSTATED_WAIT_SECONDS = 60  # what GitHub asks for where a secondary limit names no time
SERVER_ERROR_WAIT_SECONDS = 1
MAX_MESSAGE_CHARS = 200
LOG_IN = "Run `gh auth login`, or set GH_TOKEN to a token that may read its pull requests."

_LIMITED = (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
_NOT_ALLOWED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class GitHub:
    def __init__(self, api: str, token: str, say: Callable[[str], None]) -> None:
        headers = {"Accept": "application/vnd.github+json", "User-Agent": "reflexion-crew"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._api = api
        self._has_token = bool(token)
        self._say = say
        self._client = http_client(api, headers=headers, timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        self._client.close()

    def pages(self, route: str, query: Mapping[str, str]) -> Iterator[list[Any]]:
        try:
            address: httpx2.URL | None = httpx2.URL(f"{self._api}{route}", params=query)
            seen = set()
            while address and address not in seen:
                seen.add(address)
                response = self._get(address, route)
                yield _list_in(response)
                link = response.links.get("next", {}).get("url")
                address = self._own(response.url.join(link)) if link else None
        except httpx2.InvalidURL as error:
            raise ReflexionError(f"GitHub's address is not valid ({error}).") from None
        except httpx2.HTTPError as error:
            raise Unavailable(f"{self._api} cannot be reached ({error}).") from None

    def _own(self, address: httpx2.URL) -> httpx2.URL:
        """Return the address if it is the API's own. The token goes to no other."""
        api = httpx2.URL(self._api)
        if (address.scheme, address.netloc) != (api.scheme, api.netloc):
            other = address.netloc.decode()
            raise Unavailable(f"{self._api} points to another server, {other}, which is not asked.")
        return address

    def _get(self, address: httpx2.URL, route: str) -> httpx2.Response:
        for tries_left in reversed(range(MAX_TRIES)):
            response = self._client.get(address)
            if response.is_success:
                return response
            if response.next_request:  # as for a repository that was renamed
                address = self._own(response.next_request.url)
                continue
            wait = _limits_wait(response)
            if wait is not None:
                self._wait_out(wait, may_wait=bool(tries_left))
            elif response.is_server_error and tries_left:
                time.sleep(SERVER_ERROR_WAIT_SECONDS)
            else:
                break
        problem = f"GitHub answered {response.status_code} for {route}: {_message(response)}."
        if response.status_code in _NOT_ALLOWED:
            raise ReflexionError(f"{problem} {LOG_IN}")
        raise Unavailable(problem)

    def _wait_out(self, seconds: int, *, may_wait: bool) -> None:
        if may_wait and seconds <= MAX_WAIT_SECONDS:
            self._say(f"GitHub's rate limit is reached. Waiting {seconds} s.")
            time.sleep(seconds)
            return
        minutes = seconds // 60 + 1
        higher = "" if self._has_token else " It is higher after `gh auth login`."
        raise Unavailable(f"GitHub's rate limit is reached, for about {minutes} min more.{higher}")


def _limits_wait(response: httpx2.Response) -> int | None:
    """Return how many seconds a rate limit asks to wait, or None if this refusal is no limit."""
    if response.status_code not in _LIMITED:
        return None
    retry_after = response.headers.get("retry-after", "")
    reset = response.headers.get("x-ratelimit-reset", "")
    if retry_after.isdecimal():
        return int(retry_after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - int(time.time())) + 1
    is_limit = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    return UNSTATED_WAIT_SECONDS if is_limit or "rate limit" in response.text.lower() else None


def _list_in(response: httpx2.Response) -> list[Any]:
    items = _json(response)
    if not isinstance(items, list):
        raise Unavailable(f"{response.url.host} did not answer with a list. Check GITHUB_API_URL.")
    return items


def _message(response: httpx2.Response) -> str:
    body = _json(response)
    message = body.get("message") if isinstance(body, dict) else None
    return redact(str(message or response.reason_phrase))[:MAX_MESSAGE_CHARS].rstrip(".")


def _json(response: httpx2.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return None
