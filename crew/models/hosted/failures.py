"""What a server's error means: whether it will pass, and how long the server asks us to wait."""

import json
import re
from http import HTTPStatus

import httpx2

from memory_store.network import retry_after

_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
BAD_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
NO_SUCH_API = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_ADVICE = {
    401: "the key was refused. Check it",
    402: "the account has no credit left",
    403: "access was refused. Check the key",
    404: "no such model or address. Check --model and --base-url",
    429: "rate limit reached. Try again later",
}
_OVERFLOW = re.compile(
    r"context_length_exceeded"  # OpenAI
    r"|maximum context length"  # OpenRouter, vLLM
    r"|(prompt|input) (is )?too long|request.too.large"  # Anthropic, Bedrock
    r"|token count.{0,20} exceeds"  # Gemini
    r"|exceeds? .{0,30}context"  # llama.cpp
    r"|longer than the context",  # Ollama
    re.IGNORECASE,
)
_GEMINI_DELAY = re.compile(r'"retryDelay":\s*"(?P<seconds>\d+(\.\d+)?)s"')
# In the codes that OpenAI, Anthropic and Gemini send with a 429.
_SPENT_QUOTA_CODES = ("insufficient_quota", "spend_limit", "PerDay")
# In the codes of errors inside a 200. Any other is taken as the server's own fault.
_LASTING_CODES = ("invalid_", "_policy", "authentication", "permission", "validationException")


class ServerError(Exception):
    """A request that failed. `status` is None when no whole answer came."""

    def __init__(self, status: int | None, text: str, delay: float | None = None) -> None:
        super().__init__(text)
        if status == HTTPStatus.BAD_REQUEST and "API_KEY_INVALID" in text:  # Gemini's way
            status = HTTPStatus.UNAUTHORIZED.value
        if delay is None and (asked := _GEMINI_DELAY.search(text)):
            delay = float(asked["seconds"])
        self.status = status
        self.text = text
        self.delay = delay

    @classmethod
    def of_response(cls, response: httpx2.Response) -> "ServerError":
        return cls(response.status_code, response.text, retry_after(response.headers))

    @classmethod
    def inside_success(cls, error: object) -> "ServerError":
        """Return the error that a server put in a 200, having sent its headers already."""
        code = str(error.get("code") or error.get("type")) if isinstance(error, dict) else ""
        lasts = any(part in code for part in _LASTING_CODES)
        status = HTTPStatus.BAD_REQUEST if lasts else HTTPStatus.BAD_GATEWAY
        return cls(int(code) if code.isdecimal() else status.value, json.dumps(error))

    @property
    def will_pass(self) -> bool:
        if self.status is None:
            return True
        if self.status == HTTPStatus.NOT_IMPLEMENTED or self._is_spent_quota:
            return False
        if self.status == HTTPStatus.PAYMENT_REQUIRED:  # OpenRouter's cap on requests in flight
            return self.delay is not None
        return self.status in _PASSING or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def is_overflow(self) -> bool:
        if self.status is None:
            return False  # the text may be the model's own words
        if self.status == HTTPStatus.TOO_MANY_REQUESTS and self.delay is not None:
            return False  # too many tokens for this minute only
        too_large = self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        return too_large or bool(_OVERFLOW.search(self.text))

    @property
    def refuses_tools(self) -> bool:
        """Whether it is a refusal that names the tools. OpenRouter's is a 404."""
        text = self.text.lower()
        if self.status == HTTPStatus.INTERNAL_SERVER_ERROR:  # llama.cpp's names the field
            return "tools" in text
        return self.status in BAD_REQUEST + NO_SUCH_API and ("tool" in text or "function" in text)

    @property
    def advice(self) -> str:
        if self._is_spent_quota:
            return "the quota is used up. Raise it, or wait until it is renewed"
        return _ADVICE.get(self.status or 0, "the request failed")

    @property
    def _is_spent_quota(self) -> bool:
        return any(code in self.text for code in _SPENT_QUOTA_CODES)


class Unreachable(ServerError):
    """No login or no connection could be had, or what answers is no model server."""
