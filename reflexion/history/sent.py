"""Which texts a model has read, and what it found in them. No text is sent twice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memory_store.storage.inbox import Inbox, Proposal
from reflexion.history import saved
from reflexion.history.remarks import Passage, draft_of

FILE = "learn-sent.json"


class Quoted(NamedTuple):
    key: str  # of the proposal
    quote: str


class Sent:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._found = saved.load(project, FILE, _by_digest)

    def __contains__(self, passage: Passage) -> bool:
        return passage.digest in self._found

    def add(self, found: dict[str, list[Quoted]]) -> None:
        """Record what each text held, by its digest."""
        self._found |= found
        saved.save(self._project, FILE, self._found)

    def repeats(self, passages: Sequence[Passage]) -> Iterator[Proposal]:
        """Yield the evidence of the texts that were read before, which may have been said again."""
        waiting = {proposal.key: proposal for proposal in Inbox(self._project).waiting()}
        for passage in passages:
            for key, quote in self._found.get(passage.digest, []):
                if key in waiting:
                    yield replace(draft_of(waiting[key].rule, quote, passage.remarks), key=key)


def _by_digest(stored: dict[str, list[list[str]]]) -> dict[str, list[Quoted]]:
    return {
        digest: [Quoted(str(key), str(quote)) for key, quote in found]
        for digest, found in stored.items()
    }
