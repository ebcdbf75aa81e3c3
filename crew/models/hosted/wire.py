"""What the wire formats share: the connection, its credentials, and reading a streamed answer."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import httpx2

from crew.models.base import Call, Message, Profile, Reply, Request
from crew.models.hosted.catalog import Listing
from crew.models.hosted.failures import ServerError, Unreachable
from crew.models.routes import SIGNED_BY_SDK, Route
from memory_store.network import http_client

Json = dict[str, Any]
SILENCE_SECONDS = 900  # a model may reason for long before its first word
TIMEOUT = httpx2.Timeout(SILENCE_SECONDS, connect=10)
NO_KEY = "no-key"  # the SDKs want one, and only `Wire` sends the real one
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_NO_CONNECTION = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
# The SDKs add tokens and headers from variables of their own. Only these go out from them.
_PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
# The fields whose text a stream sends in pieces.
_GROWING = {
    "arguments",
    "content",
    "reasoning",
    "reasoning_content",
    "refusal",
    "summary",
    "text",
    "thinking",
}


class Wire(ABC):
    """One way to talk to a server."""

    key_header, key_scheme = "authorization", "Bearer "

    def __init__(self, route: Route, listing: Listing, profile: Profile, effort: str) -> None:
        self.route = route
        self.listing = listing
        self.profile = profile
        self.effort = effort
        self._has_sent = False
        self.http = http_client(
            route.address,
            timeout=TIMEOUT,
            follow_redirects=True,
            event_hooks={"request": [self._sign], "response": [_raise_for_failure]},
        )

    @abstractmethod
    def ask(self, request: Request) -> Reply:
        """Send the request once, and read the answer to its end."""

    def exchange(self, request: Request) -> Reply:
        """Return the reply to a request, or raise `ServerError`."""
        self._has_sent = False
        try:
            return self.ask(request)
        except Exception as error:  # the SDKs and their clouds' logins share no base class
            # An SDK wraps what the connection raised.
            cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
            if isinstance(cause, ServerError):
                raise cause from None
            text = str(cause) or type(cause).__name__
            if not self._has_sent or isinstance(cause, _NO_CONNECTION):
                raise Unreachable(None, text) from None
            raise ServerError(None, f"its answer is cut off or unreadable: {text}") from None

    def _sign(self, request: httpx2.Request) -> None:
        """Put our credentials, and no others, on a request. One redirected elsewhere gets none."""
        self._has_sent = True
        home = httpx2.URL(self.route.address)
        at_home = request.url.netloc == home.netloc and request.url.scheme in (home.scheme, "https")
        if at_home and self.route.query:
            request.url = request.url.copy_merge_params(self.route.query)
        if self.route.prefix in SIGNED_BY_SDK:
            return
        kept = _PLAIN_HEADERS | {"authorization"} if home.password else _PLAIN_HEADERS
        for name in set(request.headers) - kept:
            del request.headers[name]
        if at_home:
            key = self.key_scheme + (self.route.key or NO_KEY)
            request.headers.setdefault(self.key_header, key)
            request.headers.update(self.route.account_headers)


def _raise_for_failure(response: httpx2.Response) -> None:
    if response.is_error:
        response.read()
        raise ServerError.of_response(response)
    if not (is_streamed(response) or response.is_redirect) and response.read().lstrip()[:1] == b"<":
        raise Unreachable(None, "it answers with a web page")


def is_streamed(response: httpx2.Response) -> bool:
    kind = response.headers.get("content-type", "")
    return "stream" in kind or "ndjson" in kind


def chunks_in(response: httpx2.Response) -> list[Json]:
    """Return the objects in an answer. A server that ignores `stream` sends only one."""
    if not is_streamed(response):
        texts = [response.read()]
    elif "ndjson" in response.headers["content-type"]:
        texts = response.read().splitlines()
    else:
        texts = [event.data.encode() for event in httpx2.EventSource(response, max_event_size=None)]
    chunks = [whole_characters(json.loads(text)) for text in texts if text not in (b"", b"[DONE]")]
    for chunk in chunks:
        if chunk.get("error"):
            raise ServerError.inside_success(chunk["error"])
    return chunks


def whole_characters(chunk: Json) -> Any:
    """Replace half an emoji, which could never be sent back."""
    return json.loads(json.dumps(chunk, ensure_ascii=False).encode("utf-8", "replace"))


def joined(pieces: Iterable[Json]) -> Json:
    """Return the object that a stream sent in pieces, also with the fields that we do not know."""
    whole: Json = {}
    for piece in pieces:
        for name, new in piece.items():
            old = whole.get(name)
            if not old or type(old) is not type(new):
                whole[name] = new if new or old is None else old
            elif isinstance(new, dict):
                whole[name] = joined([old, new])
            elif isinstance(new, list):
                whole[name] = _joined_items(old, new)
            else:
                whole[name] = old + new if name in _GROWING else new or old
    return whole


def _joined_items(old: list[Any], new: list[Any]) -> list[Any]:
    items = list(old)
    for piece in new:
        is_numbered = isinstance(piece, dict) and "index" in piece
        begun = [at for at, item in enumerate(items) if is_numbered and _continues(item, piece)]
        if begun:
            items[begun[-1]] = joined([items[begun[-1]], piece])
        else:
            items.append(piece)
    return items


def _continues(item: Json, piece: Json) -> bool:
    """The index alone does not tell: some servers give every tool call or thought the same."""
    marks = [name for name in ("id", "type", "data") if item.get(name) and piece.get(name)]
    return all(item.get(name) == piece[name] for name in ("index", *marks))


def turns(messages: list[Message]) -> Iterator[tuple[bool, list[Message]]]:
    """Yield each run of one side's messages, and whether it is the model's. Skips the system's."""
    spoken = (message for message in messages if message["role"] != "system")
    for by_model, run in groupby(spoken, lambda message: message["role"] == "assistant"):
        yield by_model, list(run)


def system_text(messages: list[Message]) -> str:
    return "\n\n".join(message["content"] for message in messages if message["role"] == "system")


def call_of(id: str | None, name: str | None, arguments: object) -> Call:
    """Return a tool call, whether its arguments came as JSON text or already parsed."""
    if arguments is None:
        arguments = {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return Call(id or "", name or "", text)


def count(usage: Json | None, name: str) -> int:
    """Return a token count, which a server may leave out or set to null."""
    return int((usage or {}).get(name) or 0)
