"""The embedded model as one of the crew's models."""

from collections.abc import Callable
from functools import cached_property

from crew.models.base import SMALL_CONTEXT, Profile, Reply, Request, Usage
from crew.models.embedded.engine import Embedded
from crew.models.embedded.files import locate

STRONGER = (
    "It is small. For real work choose a stronger one, such as --model anthropic/NAME, "
    "openai/NAME or ollama/NAME."
)


class EmbeddedModel:
    profile = Profile(SMALL_CONTEXT, calls_tools=False)

    def __init__(self, file: str, threads: int, say: Callable[[str], None]) -> None:
        self._path = locate(file, say)
        self._threads = threads
        self.name = f"{self._path.stem} (embedded)"
        if not file:
            say(f"No other model was chosen, so {self._path.stem} runs on this machine. {STRONGER}")

    @cached_property
    def _engine(self) -> Embedded:
        return Embedded(self._path, threads=self._threads)

    def complete(self, request: Request) -> Reply:
        body = {"messages": request.messages, **request.options()}
        response = self._engine.chat(body, timeout=request.timeout)
        choice, usage = response["choices"][0], response["usage"]
        return Reply(
            choice["message"]["content"] or "",
            Usage(input=usage["prompt_tokens"], output=usage["completion_tokens"]),
            cut_off=choice["finish_reason"] == "length",
            cost=0.0,
        )

    def close(self) -> None:
        if "_engine" in vars(self):
            self._engine.close()
