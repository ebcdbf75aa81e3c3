"""Finds the wrong commands in past conversations, by the same policy as the hooks."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crew.history.events import Command, encodable, ends_of, where
from crew.history.successes import Successes
from crew.history.suspects import CommandPrefilter, Tries
from crew.learning.commands.endings import REACH, Ran, ran
from crew.learning.commands.forms import read_form
from crew.learning.commands.keeping import proposal_of, silence
from crew.learning.commands.series import WrongCommand, wrong_commands
from memory_store.logs.failure import excerpt
from memory_store.redact import Redactor
from memory_store.storage.inbox import MAX_SIGHTINGS, Inbox, Proposal

MAX_OUTPUT_CHARS = 4_000


class _Step(CommandPrefilter):
    """A command in a series. It is prepared for the policy only if the policy is asked."""

    @cached_property
    def unredacted(self) -> Ran:
        """The command for a first question, whose answer is not kept. Redacting takes time."""
        return self.prepared(lambda text: text)

    def prepared(self, redact: Callable[[str], str]) -> Ran:
        command = self.command
        output = redact(encodable(command.output))
        cut = excerpt if command.status else ends_of
        text, output = redact(encodable(command.text)), cut(output, MAX_OUTPUT_CHARS)
        return ran(text, command.place.folder, command.status, output)


class CommandFinder:
    """Is given each conversation's commands in order, and the newest conversation first."""

    def __init__(self) -> None:
        self._series: deque[_Step] = deque(maxlen=REACH)  # from a suspect on, with no change
        self._tries = Tries()
        self.successes = Successes()
        self._found: defaultdict[str, list[tuple[float, Proposal]]] = defaultdict(list)
        self._redact = Redactor()

    def end_series(self) -> None:
        self._series.clear()

    def add(self, command: Command, host: str) -> None:
        if not command.status:
            self.successes.add(command)
        if self._series and self._series[-1].command.place.root != command.place.root:
            self.end_series()
        step = _Step(command)
        for wrong in self._replaced_by(step) if self._series else ():
            draft = proposal_of(wrong, where(host, command.at))
            self._found[draft.key].append((command.at, draft))
        if self._series or step.is_suspect:
            self._series.append(step)

    def _replaced_by(self, latest: _Step) -> list[WrongCommand]:
        replaced = [step for step in self._series if step.is_suspect and self._pairs(step, latest)]
        if not replaced:
            return []
        for step in replaced:
            step.is_suspect = False  # only its first replacement counts
        steps = [*self._series, latest]
        series = [step.prepared(self._redact) for step in steps[steps.index(replaced[0]) :]]
        return wrong_commands(series, latest.command.place.root)

    def _pairs(self, failed: _Step, later: _Step) -> bool:
        """Whether the later command would replace the other, if nothing lay between them."""
        if not (failed.may_be_replaced_by(later) and self._tries.are_left(failed, later)):
            return False
        root = later.command.place.root
        has_failed = failed.unredacted.ok is False
        taught = has_failed and bool(wrong_commands([failed.unredacted, later.unredacted], root))
        self._tries.count(failed, later, taught=taught)
        return taught

    def proposals(self) -> list[Proposal]:
        """Return those whose failing form has never worked. Each says what worked last."""
        found = []
        for sightings in self._found.values():
            drafts = [draft for _, draft in sorted(sightings, key=lambda one: one[0])]
            evidence = tuple(draft.evidence[0] for draft in drafts[-MAX_SIGHTINGS:])
            if not self._has_worked(drafts[-1]):
                found.append(replace(drafts[-1], evidence=evidence))
        return found

    def replay_the_inbox(self, project: Path) -> None:
        """Drop the waiting wrong commands whose failing form has worked."""
        waiting = [one for one in Inbox(project).waiting() if one.source == "command"]
        silence(project, [one.id for one in waiting if self._has_worked(one)])

    def _has_worked(self, proposal: Proposal) -> bool:
        form = read_form(proposal.fields.get("fails", ""))
        error = proposal.fields.get("evidence", "")
        return bool(form and self.successes.has_worked(form, error))
