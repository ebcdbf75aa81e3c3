"""A served model: chooses the wire format, prices each reply, and says what an error means."""

from dataclasses import replace
from functools import cached_property

from crew.models.base import ContextFull, NoToolCalling, PassingError, Profile, Reply, Request
from crew.models.hosted.catalog import look_up
from crew.models.hosted.failures import ServerError, Unreachable
from crew.models.hosted.ollama import Ollama
from crew.models.hosted.openai_chat import Chat
from crew.models.hosted.openai_responses import Responses
from crew.models.hosted.wire import Wire
from crew.models.routes import Route
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import MARKER, redact

# The context of a model that the table lacks.
HOSTED_CONTEXT = 100_000
OWN_SERVER_CONTEXT = 32_000
OLLAMA_CONTEXT = 16_000
MAX_DETAIL_CHARS = 300
MAX_ERROR_CHARS = 5_000


class ServedModel:
    def __init__(self, name: str, route: Route, config: UserConfig) -> None:
        self.name = name
        self._route = route
        self._listing = look_up(route.prefix, route.model)
        stated = config.number("context_tokens", 0)
        context_tokens = stated or self._listing.context_tokens or _assumed_context(route)
        # A larger context lets a conversation run on. It is no reason to paste more in one prompt.
        self.profile = replace(
            Profile(context_tokens, calls_tools=True), prompt_tokens=stated or HOSTED_CONTEXT
        )
        self._takes_schema = True
        self._may_switch_api = route.prefix == "openai" and route.own_server
        self._reached = False

    @cached_property
    def _wire(self) -> Wire:
        prefix = self._route.prefix
        if prefix == "anthropic":  # these two SDKs are slow to import
            from crew.models.hosted.anthropic_messages import Messages

            return self._open(Messages)
        if prefix == "gemini":
            from crew.models.hosted.gemini import Gemini

            return self._open(Gemini)
        if prefix == "ollama":
            ollama = Ollama(self._route, self._listing, self.profile)
            if ollama.is_offered():
                return ollama
            ollama.close()
        at_openai = self._route.host == "api.openai.com"
        wanted = prefix == "openai" and (at_openai or self._listing.needs_responses)
        return self._open(Responses if wanted or prefix == "responses" else Chat)

    def _open(self, kind: type[Wire]) -> Wire:
        return kind(self._route, self._listing, self.profile)

    def complete(self, request: Request) -> Reply:
        if not self._takes_schema:
            request = replace(request, shape=None)  # the prompt describes the fields as well
        try:
            reply = self._wire.exchange(request)
        except ServerError as error:
            self._reached = self._reached or not isinstance(error, Unreachable)
            if self._adapt(error, request):
                return self.complete(request)
            raise self._explained(error, request) from None
        self._reached = True
        return replace(reply, cost=self._cost(reply))

    def _adapt(self, error: ServerError, request: Request) -> bool:
        """Change how we ask, if the error shows a way that may work. Each change is made once."""
        if error.is_overflow:
            return False
        other_api = self._other_api(error)
        if other_api and self._may_switch_api and not request.has_history:
            self._may_switch_api = False
            self._wire.close()
            self._wire = self._open(other_api)
            return True
        if error.is_bad_request and request.shape:
            self._takes_schema = False
            return True
        return False

    def _other_api(self, error: ServerError) -> type[Wire] | None:
        if isinstance(self._wire, Responses):
            return Chat if error.lacks_api else None
        return Responses if "v1/responses" in error.text else None

    def _cost(self, reply: Reply) -> float | None:
        if reply.cost is not None:
            return reply.cost
        if self._route.prefix == "ollama" and not self._route.model.endswith("cloud"):
            return 0.0
        return self._listing.cost(reply.usage)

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
            self._wire.close()


def _assumed_context(route: Route) -> int:
    if route.prefix == "ollama":
        return OLLAMA_CONTEXT
    return OWN_SERVER_CONTEXT if route.own_server else HOSTED_CONTEXT
