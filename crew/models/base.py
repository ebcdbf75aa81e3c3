"""What every model takes and returns, wherever it runs."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel

from memory_store.errors import ReflexionError, Unavailable

# "role" and "content" always. A reply adds "calls" and "native", and a tool's result its "call".
Message = dict[str, Any]
SMALL_CONTEXT = 8192
USUAL_CONTEXT = 100_000  # assumed of a hosted model whose size is not known
CHARS_PER_TOKEN = 3


@dataclass(frozen=True)
class Profile:
    """What a model can be given."""

    context_tokens: int
    calls_tools: bool
    prompt_tokens: int = USUAL_CONTEXT  # how much of a large context one prompt may count on

    @property
    def is_small(self) -> bool:
        """Whether it is too weak to plan, review or judge, which a small context is taken to show.

        It also copies what it reads, and needs fixed sampling, a grammar and a cap on its reply.
        """
        return self.context_tokens <= SMALL_CONTEXT

    @property
    def max_prompt_chars(self) -> int:
        """How many characters a prompt may hold, leaving half of the context for the reply."""
        return min(self.context_tokens, self.prompt_tokens) * CHARS_PER_TOKEN // 2


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class Call:
    """A tool call as the model wrote it, which may name no tool and hold no valid JSON."""

    id: str
    name: str
    arguments: str

    def as_text(self) -> str:
        return f"{self.name}({self.arguments})"


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    timeout: float
    shape: type[BaseModel] | None = None
    tools: list[Tool] = field(default_factory=list)
    max_tokens: int = 400  # binds only a small model, which may never stop by itself
    seed: int = 0  # 0 decodes greedily; another value asks for a different answer
    grammar: str = ""  # GBNF, which llama.cpp enforces and other servers ignore

    @property
    def has_history(self) -> bool:
        return any(message["role"] == "assistant" for message in self.messages)

    def sampling(self) -> dict[str, Any]:
        return {"temperature": 0.8, "seed": self.seed} if self.seed else {"temperature": 0}

    def options(self) -> dict[str, Any]:
        """All that steers a small model, in OpenAI's words."""
        options = self.sampling() | {"max_tokens": self.max_tokens}
        if self.grammar:
            options["grammar"] = self.grammar
        if self.shape:
            schema = {"name": self.shape.__name__, "schema": self.shape.model_json_schema()}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options


@dataclass(frozen=True)
class Usage:
    """Token counts, of one call or of many."""

    input: int = 0  # the cached and the cache-written ones included
    cached: int = 0
    output: int = 0  # reasoning included
    cache_written: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cached + other.cached,
            self.output + other.output,
            self.cache_written + other.cache_written,
        )

    @property
    def total(self) -> int:
        return self.input + self.output


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    calls: list[Call] = field(default_factory=list)
    cut_off: bool = False
    cost: float | None = None  # in dollars, or None where the price is not known
    declined: str = ""  # the reason, if the model or a filter refused
    garbled: bool = False  # the provider found its tool call or its fields malformed
    native: Any = None  # the whole reply in the provider's own form, to be sent back as it is

    @property
    def flaw(self) -> str:
        """What is wrong with it, in a word or two, or ""."""
        if self.declined:
            return "declined"
        if self.garbled:
            return "malformed"
        return "cut off" if self.cut_off else ""

    def message(self) -> Message:
        content = self.text
        if not (content.strip() or self.calls):
            content = "(no reply)"  # providers refuse an empty message
        return {"role": "assistant", "content": content, "calls": self.calls, "native": self.native}


def as_text(message: Message) -> str:
    """Return a message's words and tool calls."""
    calls = [call.as_text() for call in message.get("calls", [])]
    return "\n".join(filter(None, [message["content"], *calls]))


class PassingError(Unavailable):
    """A failure that is worth another try, after `delay` seconds if the provider named any."""

    def __init__(self, message: str, summary: str, delay: float | None) -> None:
        super().__init__(message)
        self.summary = summary
        self.delay = delay


class Declined(Unavailable):
    """The model will not or cannot do this task. It may well do another."""


class ContextFull(Unavailable):
    """The provider refused a prompt as too long."""


class NoToolCalling(ReflexionError):
    """The server refuses requests that offer tools."""


class Model(Protocol):
    name: str
    profile: Profile

    def complete(self, request: Request) -> Reply: ...

    def close(self) -> None: ...
