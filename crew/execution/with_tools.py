"""The execution agent on a tool-calling model.

Its conversation pauses at every build, so that the run loop sees and counts each one.
"""

from collections.abc import Generator
from contextlib import closing

from crew.events import Noted, Used
from crew.execution.brief import Brief
from crew.execution.commands import AgentShell
from crew.execution.executor import Executor, Turn, last_turn
from crew.execution.file_tools import FileTools
from crew.execution.schemas import CONFINED_TOOLS, TOOLS
from crew.execution.whole_files import WholeFileExecutor
from crew.models.base import NoToolCalling
from crew.models.bridge import ToolCall
from crew.models.conversation import Conversation, Said
from crew.models.roles import Roles
from crew.workspace.navigate import listing
from memory_store.errors import ReflexionError
from memory_store.redact import redact

MAX_SUBJECT_CHARS = 200
FAILED_BEFORE = "This very call has failed before. Find out why, or take another way."
_TASK = "execute_with_tools"

Talk = Generator[Turn, None, None]
Answer = Generator[Turn, None, str]


class ToolExecutor:
    def __init__(
        self, files: FileTools, shell: AgentShell, roles: Roles, *, tests_may_change: bool
    ) -> None:
        self._files = files
        self._shell = shell
        self._roles = roles
        self._tests_may_change = tests_may_change
        self._talk: Talk | None = None
        self._halts = 0
        self._used_tools = False
        self._failed_calls: set[str] = set()
        self._fallback: Executor | None = None

    def attempt(self, brief: Brief) -> Turn:
        if self._fallback:
            return self._fallback.attempt(brief)
        # A weak model would repeat the mistakes that it still sees, so a halt starts it afresh.
        afresh = brief.halts != self._halts and self._roles.profile(_TASK).is_small
        self._halts = brief.halts
        if self._talk is None or afresh:
            self.close()
            self._talk = self._converse(brief)
        try:
            return next(self._talk)
        except NoToolCalling:
            self._roles.emit(Noted("The model does not call tools, so it will return whole files."))
            self._fallback = WholeFileExecutor(self._files.work, self._roles)
            return self._fallback.attempt(brief)

    def close(self) -> None:
        if self._talk:
            self._talk.close()

    def _converse(self, brief: Brief) -> Talk:
        roles = self._roles
        prompt = roles.prompts.render(
            _TASK,
            files=listing(self._files.work.workspace.files()),
            brief=brief.opening(roles.prompts, roles.max_chars(_TASK)),
            check=brief.check,
            tests_may_change=self._tests_may_change,
        )
        tools = CONFINED_TOOLS if self._shell.sandbox.name else TOOLS
        conversation = Conversation(roles, _TASK, prompt, tools)
        with closing(conversation.steps()) as steps:
            step = next(steps)
            while True:
                if isinstance(step, Said):
                    answer = yield from self._finish(step, brief)
                else:
                    brief.last_words = conversation.last_text or brief.last_words
                    answer = yield from self._use(step, brief)
                step = steps.send(answer)

    def _finish(self, said: Said, brief: Brief) -> Answer:
        """Hand over a reply with no tool call, which is the agent's closing message."""
        if not self._used_tools and "```" in said.text and not brief.only_a_question:
            raise NoToolCalling  # the server dropped the tools without a word
        yield last_turn(said.text)
        return self._news(brief)

    def _use(self, call: ToolCall, brief: Brief) -> Answer:
        self._used_tools = True
        command = call.arguments.get("command", "")
        if call.name == "ask_person":
            self._report(call)
            yield Turn("asks", call.arguments["message"])
            return self._news(brief)
        if call.name == "run_check" or self._shell.is_the_check(command):
            self._report(call)
            yield Turn("check")
            return self._news(brief)
        try:
            if call.name == "run_command":
                return (yield from self._run_command(call, brief))
            result = self._files.use(call.name, call.arguments)
        except (ReflexionError, OSError, ValueError) as error:
            return self._refusal(call, error)
        self._report(call)
        return redact(result)

    def _run_command(self, call: ToolCall, brief: Brief) -> Answer:
        command = call.arguments["command"]
        if objection := self._shell.commands.objection(command):
            self._report(call, ok=False)
            return objection
        result = self._shell.run(command)
        self._report(call, ok=result.ok)
        self._shell.commands.saw(command, result)
        yield Turn("ran", command=command, result=result)
        news = self._news(brief, with_log=False)
        return f"{self._shell.shown(result)}\n\n{news}".strip()

    def _refusal(self, call: ToolCall, error: Exception) -> str:
        self._report(call, ok=False)
        message = redact(f"Error: {error}")
        if repr(call) in self._failed_calls:
            return f"{message}\n{FAILED_BEFORE}"
        self._failed_calls.add(repr(call))
        return message

    def _report(self, call: ToolCall, *, ok: bool = True) -> None:
        subject = str(next(iter(call.arguments.values()), ""))
        self._roles.emit(Used(call.name, subject[:MAX_SUBJECT_CHARS], ok))

    def _news(self, brief: Brief, *, with_log: bool = True) -> str:
        return brief.news(self._roles.prompts, self._roles.max_chars(_TASK), with_log=with_log)
