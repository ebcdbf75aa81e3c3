"""The execution agent's shell commands: which need the person's consent, and what it is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from os.path import basename

from crew.events import Waiting
from crew.execution.wrong_commands import WrongCommands
from crew.learning.vouching import persons_part
from crew.models.budget import Budget
from crew.models.prompt_text import both_ends
from crew.workspace.checks import ProjectCheck
from crew.workspace.sandbox import Sandbox
from crew.workspace.shell import Result
from crew.workspace.work import Work, listed
from memory_store.errors import ReflexionError
from memory_store.logs.builds import covers
from memory_store.logs.shell_words import launched, steps
from memory_store.notation.code_spans import code_span

_SHELL_SYNTAX = frozenset(";&|<>$`\n")  # any of which may start another program
_DROPPED = "The sandbox undid the changes to these, which are protected, ignored or just edited:"


@dataclass(frozen=True)
class AgentShell:
    work: Work
    sandbox: Sandbox
    check: ProjectCheck
    budget: Budget
    timeout: float
    allow: Callable[[str], bool] | None
    max_chars: int
    commands: WrongCommands

    def is_the_check(self, command: str) -> bool:
        return command.split() == self.check.command.split()

    def run(self, command: str) -> Result:
        """Run the command as it is written, if it may run."""
        if step := persons_part(command, str(self.check.cwd)):
            raise ReflexionError(f"Only the person may {step}. Tell them, if the task needs it.")
        if not (self._narrows_the_check(command) or self._is_allowed(command)):
            raise ReflexionError(
                "The person has not allowed this command. Use run_check and the file tools."
            )
        timeout = min(self.timeout, self.budget.seconds_left())
        runs_git = any("git" in map(basename, step.args) for step in steps(command))
        with self.work.acting(git=runs_git, written=self.sandbox.written):
            self.commands.mind_edits()
            return self.sandbox.run(self.work.workspace, command, self.check.cwd, timeout)

    def shown(self, result: Result) -> str:
        status = "It was stopped" if result.status is None else f"Exit status {result.status}"
        text = f"{status}.\n{both_ends(result.output, self.max_chars)}".strip()
        if result.dropped:
            text += f"\n{_DROPPED} {listed(result.dropped)}"
        return text

    def _is_allowed(self, command: str) -> bool:
        if not self.allow:
            return bool(self.sandbox.name)
        self.commands.journal.emit(Waiting(f"May the agent run {code_span(command)}?"))
        allowed = self.allow(command)
        self.commands.journal.emit(Waiting(""))
        return allowed

    def _narrows_the_check(self, command: str) -> bool:
        """Whether it starts the check's own program in the same way, on some of its tests."""
        parts = self.check.classify(command).parts
        if not parts or _SHELL_SYNTAX.intersection(command):
            return False
        same_start = _start(command) == _start(self.check.command)
        return same_start and covers(self.check.parts, parts)


def _start(command: str) -> list[str]:
    """Return the words up to the program's name, such as `python -m pytest`."""
    args = steps(command)[0].args
    return args[: len(args) - len(launched(args)) + 1]
