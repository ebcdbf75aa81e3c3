"""Finds the wrong commands in past conversations, by the same policy as the hooks."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from crew.learning.commands.endings import REACH, Ran, ran
from crew.learning.commands.forms import Form
from crew.learning.commands.keeping import proposal_of
from crew.learning.commands.series import WrongCommand, wrong_commands
from memory_store.logs.failure import excerpt
from memory_store.redact import Redactor
from memory_store.storage.inbox import Proposal
from reflexion.history.successes import Moment, Successes
from reflexion.history.suspects import CommandPrefilter, Tries
from reflexion.hosts.transcripts.events import Command, encodable, ends_of, where

MAX_OUTPUT_CHARS = 4_000


class _Found(NamedTuple):
    moment: Moment
    form: Form
    draft: Proposal


class Findings(NamedTuple):
    drafts: list[Proposal]  # oldest first
    outdated: set[str]  # the keys of those whose failing form has worked since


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
        self._count = 0
        self._tries = Tries()
        self._successes = Successes()
        self._found: defaultdict[str, list[_Found]] = defaultdict(list)
        self._redact = Redactor()

    def end_series(self) -> None:
        self._series.clear()

    def add(self, command: Command, host: str) -> None:
        self._count += 1
        moment = Moment(command.at, self._count)
        if not command.status:
            self._successes.add(command, moment)
        if self._series and self._series[-1].command.place.root != command.place.root:
            self.end_series()
        step = _Step(command)
        for wrong in self._replaced_by(step) if self._series else ():
            draft = proposal_of(wrong, where(host, command.at))
            self._found[draft.key].append(_Found(moment, wrong.replacement.form, draft))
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

    def findings(self) -> Findings:
        current: list[_Found] = []
        outdated = set()
        for key, sightings in self._found.items():
            last = max(sightings, key=lambda found: found.moment)
            if self._successes.has_worked(last.form, last.moment):
                outdated.add(key)
            else:
                # What worked most recently is what the proposal says.
                current += [
                    found._replace(draft=replace(last.draft, evidence=found.draft.evidence))
                    for found in sightings
                ]
        current.sort(key=lambda found: found.moment)
        return Findings([found.draft for found in current], outdated)
