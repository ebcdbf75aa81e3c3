"""A served model: chooses the wire format, prices each reply, and says what an error means."""

from dataclasses import replace
from functools import cached_property

from crew.models.base import (
    USUAL_CONTEXT,
    ContextFull,
    NoToolCalling,
    PassingError,
    Profile,
    Reply,
    Request,
)
from crew.models.hosted.catalog import look_up, stated_prices
from crew.models.hosted.failures import BAD_REQUEST, NO_SUCH_API, ServerError, Unreachable
from crew.models.hosted.ollama import Ollama
from crew.models.hosted.openai_chat import Chat, OpenAIWire
from crew.models.hosted.openai_responses import Responses
from crew.models.hosted.wire import Wire
from crew.models.routes import SIGNED_BY_SDK, Route
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import MARKER, redact

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
# The context of a model that the table lacks.
OWN_SERVER_CONTEXT = 32_000
OLLAMA_CONTEXT = 16_000
MAX_DETAIL_CHARS = 300
MAX_ERROR_CHARS = 5_000


class ServedModel:
    def __init__(self, name: str, route: Route, config: UserConfig) -> None:
        if config.effort not in ("", *EFFORTS):
            raise ReflexionError(f"The setting effort must be one of {', '.join(EFFORTS)}.")
        self.name = name
        self._route = route
        self._effort = config.effort
        self._listing = look_up(route.prefix, route.model)
        self._prices = stated_prices(config) or self._listing
        stated = config.number("context_tokens", 0)
        context_tokens = stated or self._listing.context_tokens or _assumed_context(route)
        # A larger context lets a conversation run on. It is no reason to paste more in one prompt.
        self.profile = Profile(context_tokens, True, prompt_tokens=stated or USUAL_CONTEXT)
        self._takes_schema = True
        self._may_switch_api = route.own_server and route.prefix in ("openai", "ollama")
        self._reached = False

    @cached_property
    def _wire(self) -> Wire:
        return self._open(self._format())

    def _format(self) -> type[Wire]:
        prefix = self._route.prefix
        if prefix == "vertex":
            prefix = "anthropic" if self._route.model.startswith("claude") else "gemini"
        if prefix in ("anthropic", "bedrock"):  # these two SDKs are slow to import
            from crew.models.hosted.anthropic_messages import Messages

            return Messages
        if prefix == "gemini":
            from crew.models.hosted.gemini import Gemini

            return Gemini
        if prefix == "openai":
            at_openai = self._route.host == "api.openai.com"
            return Responses if at_openai or self._listing.needs_responses else Chat
        return {"ollama": Ollama, "openrouter": Chat}.get(prefix, Responses)

    def _open(self, kind: type[Wire]) -> Wire:
        return kind(self._route, self._listing, self.profile, self._effort)

    def complete(self, request: Request) -> Reply:
        if not self._takes_schema:
            request = replace(request, shape=None)  # the prompt describes the fields as well
        try:
            reply = self._wire.exchange(request)
        except ServerError as error:
            self._reached = self._reached or not isinstance(error, Unreachable)
            if not error.is_overflow and self._adapt(error, request):
                return self.complete(request)
            raise self._explained(error, request) from None
        self._reached = True
        return replace(reply, cost=self._cost(reply))

    def _adapt(self, error: ServerError, request: Request) -> bool:
        """Change how we ask, if the error shows a way that may work. Each change is made once."""
        wire, is_refusal = self._wire, error.status in BAD_REQUEST
        on_chat = isinstance(wire, Chat)
        wrong_api = "v1/responses" in error.text if on_chat else error.status in NO_SUCH_API
        if wrong_api and self._may_switch_api and not request.has_history:
            self._may_switch_api = False
            self.close()
            self._wire = self._open(Responses if on_chat else Chat)
        elif (
            is_refusal and isinstance(wire, OpenAIWire) and wire.streams and "stream" in error.text
        ):
            wire.streams = False
        elif is_refusal and request.shape:
            self._takes_schema = False
        else:
            return False
        return True

    def _cost(self, reply: Reply) -> float | None:
        if reply.cost is not None:
            return reply.cost
        if self._route.prefix == "ollama" and not self._route.model.endswith("cloud"):
            return 0.0
        return self._prices.cost(reply.usage)

    def _explained(self, error: ServerError, request: Request) -> ReflexionError:
        place = f"{self.name} at {self._route.host}"
        detail = self._detail(error)
        if error.is_overflow:
            return ContextFull(
                f"The prompt does not fit {place}. Set context_tokens to its real size. ({detail})"
            )
        if request.tools and not request.has_history and error.refuses_tools:
            return NoToolCalling(f"{self.name} does not call tools.")
        if error.status is None:
            summary = f"No usable answer from {place}"
            advice = "Try later"
            if isinstance(error, Unreachable):
                advice = "Check that the server is up, and its address"
                if self._route.prefix in SIGNED_BY_SDK:
                    advice = "Check that you are signed in to it, and the region"
            message = f"{summary}. {advice}. ({detail})"
        else:
            summary = f"{place} answered {error.status}"
            message = f"{summary}: {error.advice}. ({detail})"
        # A server that was never reached is most likely a wrong address, and no outage.
        if error.will_pass and self._reached:
            return PassingError(message, summary, error.delay)
        return Unavailable(message)

    def _detail(self, error: ServerError) -> str:
        text = error.text.replace(self._route.key, MARKER) if self._route.key else error.text
        return redact(" ".join(text[:MAX_ERROR_CHARS].split()))[:MAX_DETAIL_CHARS]

    def close(self) -> None:
        if "_wire" in vars(self):
            self._wire.http.close()


def _assumed_context(route: Route) -> int:
    if route.prefix == "ollama":
        return OLLAMA_CONTEXT
    return OWN_SERVER_CONTEXT if route.own_server else USUAL_CONTEXT
