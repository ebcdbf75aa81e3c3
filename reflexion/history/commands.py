"""Finds the wrong commands in past conversations, by the same policy as the hooks."""

import os
from collections import defaultdict, deque
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from crew.learning.commands.endings import REACH, Ran, ran
from crew.learning.commands.forms import Form
from crew.learning.commands.keeping import proposal_of
from crew.learning.commands.series import WrongCommand, wrong_commands
from memory_store.logs.failure import excerpt
from memory_store.redact import Redactor
from memory_store.storage.inbox import Proposal, Sighting
from reflexion.history.events import Command, encodable, where
from reflexion.history.places import Place
from reflexion.history.successes import Moment, Successes
from reflexion.history.suspects import Suspect, Tries, may_have_failed

MAX_OUTPUT_CHARS = 4_000


class _Found(NamedTuple):
    moment: Moment
    form: Form
    draft: Proposal


class Findings(NamedTuple):
    drafts: list[Proposal]  # oldest first
    outdated: set[str]  # the keys of those whose failing form has worked since


class _Step:
    """A command in a series. It is prepared for the policy only if the policy is asked."""

    def __init__(self, command: Command, redact: Redactor) -> None:
        self.command = command
        self.suspect = Suspect(command) if may_have_failed(command) else None
        self._redact = redact

    @cached_property
    def prepared(self) -> Ran:
        command = self.command
        text = self._redact(encodable(command.text))
        output = excerpt(self._redact(encodable(command.output)), MAX_OUTPUT_CHARS)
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
        step = _Step(command, self._redact)
        for wrong in self._replaced_by(step) if self._series else ():
            draft = _portable(proposal_of(wrong, where(host, command.at)), wrong, command.place)
            self._found[draft.key].append(_Found(moment, wrong.replacement.form, draft))
        if self._series or step.suspect:
            self._series.append(step)

    def _replaced_by(self, latest: _Step) -> list[WrongCommand]:
        kinds = {}
        for at, step in enumerate(self._series):
            kind = step.suspect.kind_with(latest.command) if step.suspect else None
            if kind and self._tries.is_open(kind):
                kinds[at] = kind
        if not kinds:
            return []
        steps = [*self._series, latest]
        failures = [at for at in kinds if steps[at].prepared.ok is False]
        found = []
        if failures:
            series = [step.prepared for step in steps[failures[0] :]]
            found = wrong_commands(series, latest.command.place.root)
        replaced = {wrong.failed for wrong in found}
        for at, kind in kinds.items():
            self._tries.count(kind, taught=steps[at].prepared.command in replaced)
        return found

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


def _portable(draft: Proposal, wrong: WrongCommand, place: Place) -> Proposal:
    """Return the draft with paths that hold in every checkout."""
    way_up = os.path.relpath(".", wrong.replacement.form.folder or ".")
    return replace(
        draft,
        rule=place.without_root(draft.rule, way_up),
        evidence=tuple(
            Sighting(one.where, place.without_root(one.quote)) for one in draft.evidence
        ),
        fields={label: place.without_root(text) for label, text in draft.fields.items()},
        key=place.without_root(draft.key),
    )
