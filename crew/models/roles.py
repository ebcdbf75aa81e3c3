"""Asks a role to do one of the tasks in tasks.yaml, within the budget and on the record."""

import json
import re
import threading
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from crew.events import Answered, Asking, Refused
from crew.journal import Listener
from crew.models.base import Declined, Message, Model, Profile, Reply, Request, as_text
from crew.models.budget import Budget
from crew.models.choose import Models
from crew.models.prompts import Prompts
from crew.models.retries import Retries
from crew.settings import Settings, Shape, problems

if TYPE_CHECKING:
    from crew.models.bridge import ModelCall, ToolCall

MAX_OBJECT_STARTS = 20
_OBJECT_START = re.compile(r'\{\s*"')


class Roles:
    def __init__(
        self,
        project: Path,
        models: Models,
        settings: Settings,
        emit: Listener,
        budget: Budget | None = None,
    ) -> None:
        self.prompts = Prompts(project)
        self.models = models
        self.budget = budget or Budget(settings)
        self.emit = emit
        self._retries = Retries(models.config, self.budget, lambda event: self.emit(event))

    def model(self, task: str) -> Model:
        return self.models.of(self.prompts.tasks[task].agent)

    def profile(self, task: str) -> Profile:
        return self.model(task).profile

    def max_chars(self, task: str) -> int:
        """How many characters a prompt for this task may hold."""
        return self.profile(task).max_prompt_chars

    def start(
        self, task: str, prompt: str, tools: Mapping[str, type[BaseModel]]
    ) -> Generator["ModelCall | ToolCall", Any, None]:
        from crew.models.bridge import kickoff

        config = self.prompts.tasks[task]
        return kickoff(self.prompts.agent(config.agent), prompt, config.expected_output, tools)

    def call(self, task: str, messages: list[Message], logged: int = 0, **options: Any) -> Reply:
        """One model call. The first `logged` messages are on the record already."""
        role, model = self.prompts.tasks[task].agent, self.model(task)
        self.budget.take_step()
        self.emit(Asking(role, task))
        # A file's name need not be UTF-8, and a request must be.
        sent = [m | {"content": m["content"].encode(errors="replace").decode()} for m in messages]

        def ask() -> Reply:
            request = Request(sent, self.budget.seconds_left(), **options)
            if model.profile.calls_tools:
                return self._before_deadline(model, request)
            return self._local(model, request)

        reply = self._retries.until_answered(ask)
        self.budget.charge(reply)
        new = [{"role": m["role"], "content": as_text(m)} for m in messages[logged:]]
        usage = reply.usage
        self.emit(
            Answered(
                role,
                task,
                new,
                reply.text,
                usage.total,
                input_tokens=usage.input,
                cached_tokens=usage.cached,
                output_tokens=usage.output,
                cost=reply.cost,
                calls=[call.as_text() for call in reply.calls],
                flaw=reply.flaw,
            )
        )
        return reply

    def _local(self, model: Model, request: Request) -> Reply:
        try:
            return model.complete(request)
        finally:
            self.budget.seconds_left()  # running out of time is a cap, not an outage

    def _before_deadline(self, model: Model, request: Request) -> Reply:
        """A provider's client cannot be cancelled, so it is left behind on its own thread."""
        outcome: Future[Reply] = Future()

        def work() -> None:
            try:
                outcome.set_result(model.complete(request))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        while True:
            with suppress(TimeoutError):
                return outcome.result(self.budget.seconds_left())

    def text(self, task: str, prompt: str, **options: Any) -> Reply:
        """Run a task that needs no tools. Raises `Declined` if the model refuses it."""
        reply = self._single_reply(task, prompt, **options)
        if reply.declined:
            raise Declined(
                f"{self.model(task).name} refused the task ({reply.declined}). "
                "Reword it, or choose another model."
            )
        return reply

    def _single_reply(self, task: str, prompt: str, **options: Any) -> Reply:
        with closing(self.start(task, prompt, {})) as work:
            first: Any = next(work)
            reply = self.call(task, first.messages, **options)
            with suppress(StopIteration):
                work.send(reply.text.strip() or "(no reply)")
        return reply

    def fields(
        self,
        task: str,
        shape: type[Shape],
        values: Mapping[str, object],
        *,
        objection: Callable[[Shape], str] = lambda _: "",
        max_tokens: int = 400,
    ) -> Shape | None:
        """Run a task that returns fields. A bad reply gets one more try, with the reason."""
        prompt = self.prompts.render(task, **values)
        why = ""
        for _ in range(2):
            again = f"\n\nYour last reply was rejected: {why}" if why else ""
            reply = self._single_reply(task, prompt + again, shape=shape, max_tokens=max_tokens)
            try:
                answer = shape.model_validate(json_object(reply.text))
                if not (why := objection(answer)):
                    return answer
            except ValidationError as error:
                why = "it was cut off. Be brief." if reply.cut_off else problems(error, shape)
            self.emit(Refused(f"The reply to {task} was rejected: {why}"))
        return None


def json_object(text: str) -> object:
    """The JSON object in a reply, which a server that ignores schemas may wrap in prose."""
    text = text.rpartition("</think>")[2]
    for brace in islice(_OBJECT_START.finditer(text), MAX_OBJECT_STARTS):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, brace.start())[0]
    return None
