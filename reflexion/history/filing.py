"""Puts what was found into the inbox, and keeps the list of what this run has proposed."""

from collections.abc import Iterable
from pathlib import Path

from crew.learning.commands import keeping
from memory_store.lesson import plain_rule
from memory_store.storage.inbox import MAX_SIGHTINGS, Inbox, Proposal
from reflexion.history.commands import Findings


class Filing:
    def __init__(self, project: Path) -> None:
        self.inbox = Inbox(project)
        self.proposed: dict[str, Proposal] = {}  # by id: the new ones, and those with new evidence
        self._project = project

    def commands(self, findings: Findings) -> None:
        self._note(keeping.propose(self._project, self._with_room(findings.drafts)))
        if outdated := [one.id for one in self.inbox.waiting() if one.key in findings.outdated]:
            keeping.silence(self._project, outdated)

    def rules(self, drafts: Iterable[Proposal]) -> None:
        self._note(self.inbox.propose(self._with_room(drafts)))

    def _with_room(self, drafts: Iterable[Proposal]) -> list[Proposal]:
        """Leave out repeats of a proposal whose evidence is full. Each run would turn it over."""
        full = {one.key for one in self.inbox.waiting() if len(one.evidence) >= MAX_SIGHTINGS}
        return [draft for draft in drafts if (draft.key or plain_rule(draft.rule)) not in full]

    def _note(self, proposals: Iterable[Proposal]) -> None:
        self.proposed.update({proposal.id: proposal for proposal in proposals})
