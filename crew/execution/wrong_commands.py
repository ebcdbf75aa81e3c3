"""Wrong commands in a run: learns them from what ran, and stops one that is known, once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from crew.events import Noted, Stopped
from crew.journal import Journal
from crew.learning.commands import endings, keeping
from crew.learning.commands.known import Known, known_for, stop_message
from crew.learning.commands.series import wrong_commands
from crew.workspace.checks import ProjectCheck
from crew.workspace.shell import Result
from crew.workspace.work import Work
from memory_store.errors import ReflexionError
from memory_store.redact import redact

TIMED_OUT = 124  # as `timeout` reports it
SIGNAL_OFFSET = 128  # a shell adds this to the number of the signal that ended a program


@dataclass
class WrongCommands:
    work: Work
    check: ProjectCheck
    journal: Journal
    on: bool
    _series: list[endings.Ran] = field(default_factory=list)  # since the last edit
    _tree: str = ""  # the snapshot after the last of them
    _stopped: set[str] = field(default_factory=set)  # the ids that the agent was told of

    def objection(self, command: str) -> str:
        """Return what worked in place of this command, unless the agent was told so already."""
        if not self.on:
            return ""
        known: list[Known] = []
        with self._off_after_a_fault():
            known = self._known(redact(command))
        untold = [one for one in known if one.id not in self._stopped or one.kind == "forbidden"]
        if not untold:
            return ""
        self._stopped.update(one.id for one in untold)
        first = untold[0]
        self.journal.emit(Stopped(command, first.id, first.rule, by_guard=first.kind != "wrong"))
        return stop_message(untold)

    def mind_edits(self) -> None:
        """Start the series afresh if a file has changed. Call it before each command."""
        if self.work.tree != self._tree:
            self._series.clear()
            self._tree = self.work.tree

    def saw(self, command: str, result: Result) -> None:
        """Learn from a command that has ended."""
        if not self.on:
            return
        ran = endings.ran(redact(command), str(self.check.cwd), _status(result), result.output)
        self._series.append(ran)
        with self._off_after_a_fault():
            if ran.ok:
                self._silence(ran.command)
            self._propose()
        if self.work.tree != self._tree:  # it has edited, so the next series starts with it
            self._series = [ran]
            self._tree = self.work.tree

    def _known(self, command: str) -> list[Known]:
        check = self.check
        return known_for(command, str(check.cwd), str(check.project), fallbacks=False)

    def _silence(self, command: str) -> None:
        rules = {one.id: one.rule for one in self._known(command) if one.kind == "wrong"}
        for id in keeping.silence(self.check.project, rules):
            self._note(f"Silenced [{id}] on this machine, as {keeping.WORKS_AGAIN}: {rules[id]}")

    def _propose(self) -> None:
        project = self.check.project
        found = wrong_commands(self._series, str(project))
        drafts = [keeping.proposal_of(wrong, f"Run {self.journal.run}") for wrong in found]
        for proposal in keeping.propose(project, drafts):
            self._note(f"Noted a wrong command, now in `reflexion inbox`: {proposal.rule}")

    @contextmanager
    def _off_after_a_fault(self) -> Iterator[None]:
        """Let the task go on where the inbox or a lesson file cannot be used."""
        try:
            yield
        except (ReflexionError, OSError) as error:
            self.on = False
            self._note(f"This run goes on without learning from its commands: {error}")

    def _note(self, text: str) -> None:
        self.journal.emit(Noted(text))


def _status(result: Result) -> int:
    """Return the exit status as a shell would give it."""
    if result.status is None:
        return TIMED_OUT
    return SIGNAL_OFFSET - result.status if result.status < 0 else result.status
