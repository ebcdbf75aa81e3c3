"""A role's conversation with a tool-calling model, as a generator of what the model wants.

Messages are only ever added. Providers cache an unchanged prefix, and some refuse reasoning whose
history has changed. A full context starts a new conversation from a summary.
"""

import json
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from crew.events import Noted, Refused, Used
from crew.models.base import CHARS_PER_TOKEN, Call, ContextFull, Declined, Message, Reply, Tool
from crew.models.bridge import ModelCall, ToolCall
from crew.models.compaction import OPENING, compacted, size
from crew.models.roles import Roles

MAX_REPLY_TOKENS = 2_000  # binds only a small model
FULL_SHARE = 0.85  # of the context; the rest is for the reply
MOST_CHARS_PER_TOKEN = 4
MAX_FAULTS_IN_A_ROW = 3
CUT_OFF = (
    "Your reply was cut off at the length limit, so nothing in it was done. Take smaller steps."
)
GARBLED = "Your tool call was malformed, so nothing was done. Make it again, with valid arguments."
DECLINED = "Your reply was withheld or declined, so nothing was done. The task is still open."


@dataclass(frozen=True)
class Said:
    """A reply that calls no tool."""

    text: str


Steps = Generator[ToolCall | Said, str, None]
Work = Generator[ModelCall | ToolCall, Any, None]


class Conversation:
    def __init__(
        self, roles: Roles, task: str, prompt: str, tools: Mapping[str, type[BaseModel]]
    ) -> None:
        self.last_text = ""  # the latest words of the model, also those beside a tool call
        self._roles = roles
        self._task = task
        self._prompt = prompt
        self._tools = tools
        self._opening: list[Message] = []
        self._messages: list[Message] = []
        self._sent = 0  # how many of the messages the model has seen
        self._sent_tokens = 0  # their size with the reply, as the provider counted it
        self._faults = 0

    def steps(self) -> Steps:
        """Yield what the model does, without end. Close the generator to stop.

        Send back a tool's result for a `ToolCall`, and the next message for a `Said`. A call
        with an unknown name or bad arguments is answered here, and is not yielded.
        """
        with closing(self._agent()) as work:
            first = next(work)
            assert isinstance(first, ModelCall)
            self._opening = first.messages
            self._messages = list(first.messages)
            while True:
                reply = self._next_reply(first.tools)
                if complaint := self._complaint(reply):
                    self._roles.emit(Refused(complaint))
                    self._messages.append({"role": "user", "content": complaint})
                elif reply.calls:
                    for call in reply.calls:
                        result = yield from self._carry_out(call, work)
                        self._messages.append({"role": "tool", "content": result, "call": call})
                else:
                    answer = yield Said(reply.text)
                    self._messages.append({"role": "user", "content": answer})

    def _agent(self) -> Work:
        """Yield the CrewAI agent's calls, and start it anew whenever it gives up on tools.

        CrewAI takes the tools away after five equal calls in a row. Here the run's caps decide.
        """
        latest: ModelCall | ToolCall | None = None  # it holds the last tool call's result
        while True:
            with closing(self._roles.start(self._task, self._prompt, self._tools)) as work:
                opening = next(work)
                latest = work.send((yield latest or opening))
                while isinstance(latest, ToolCall) or latest.tools:
                    latest = work.send((yield latest))

    def _next_reply(self, tools: list[Tool]) -> Reply:
        if self._has_history() and self._is_full():
            self._compact()
        try:
            reply = self._ask(tools)
        except ContextFull:
            if not self._has_history():
                raise
            self._compact()
            reply = self._ask(tools)
        self._sent = len(self._messages)
        self._sent_tokens = reply.usage.total
        self._messages.append(reply.message())
        self.last_text = reply.text or self.last_text
        return reply

    def _ask(self, tools: list[Tool]) -> Reply:
        messages = list(self._messages)
        return self._roles.call(
            self._task, messages, self._sent, tools=tools, max_tokens=MAX_REPLY_TOKENS
        )

    def _has_history(self) -> bool:
        return len(self._messages) > OPENING

    def _is_full(self) -> bool:
        results = self._messages[self._sent + 1 :]
        counted = self._sent_tokens + size(results) // CHARS_PER_TOKEN
        # Some servers report no usage, or leave out what they had cached.
        at_least = size(self._messages) // MOST_CHARS_PER_TOKEN
        return max(counted, at_least) > self._roles.profile(self._task).context_tokens * FULL_SHARE

    def _compact(self) -> None:
        self._roles.emit(Noted("The model's context is full. It goes on from a summary."))
        # An earlier summary is part of the first request, and must reach the next summary.
        earlier = self._messages[1]["content"].removeprefix(self._opening[1]["content"])
        rest = self._messages[OPENING:]
        if earlier:
            rest.insert(0, {"role": "user", "content": earlier})
        self._messages = compacted(self._roles, self._task, self._opening, rest)
        self._sent = 0

    def _complaint(self, reply: Reply) -> str:
        """Return what the model must hear about a reply that cannot be used, else ""."""
        if not (reply.declined or reply.garbled):
            self._faults = 0
            return CUT_OFF if reply.cut_off else ""
        self._faults += 1
        if self._faults >= MAX_FAULTS_IN_A_ROW:
            fault = f"refused the task ({reply.declined})"
            raise Declined(
                f"{self._roles.model(self._task).name} "
                f"{fault if reply.declined else 'sent a malformed tool call'}, "
                f"{self._faults} times in a row. Reword the task, or choose another model."
            )
        return DECLINED if reply.declined else GARBLED

    def _carry_out(self, call: Call, work: Work) -> Generator[ToolCall, str, str]:
        """Have the CrewAI agent use one tool, and return the result for the model."""
        try:
            arguments = self._arguments(call)
        except ValueError as error:
            self._roles.emit(Used(call.name, "", False))
            return f"Error: {error}"
        function = {"name": call.name, "arguments": json.dumps(arguments)}
        step = work.send([{"id": call.id, "type": "function", "function": function}])
        if isinstance(step, ToolCall):
            step = work.send((yield step))
        else:  # the arguments did not fit the tool's schema
            self._roles.emit(Used(call.name, "", False))
        assert isinstance(step, ModelCall)
        results = [message["content"] for message in step.messages if message["role"] == "tool"]
        return results[-1] or "(no output)"

    def _arguments(self, call: Call) -> dict[str, Any]:
        if call.name not in self._tools:
            raise ValueError(f"there is no such tool. The tools are {', '.join(self._tools)}.")
        try:
            arguments = json.loads(call.arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Failed to parse tool arguments as JSON: {error}.") from None
        if not isinstance(arguments, dict):
            raise ValueError("the arguments must be a JSON object, with a name for each value.")
        # Models write null for a field that they mean to leave out.
        return {name: value for name, value in arguments.items() if value is not None}
