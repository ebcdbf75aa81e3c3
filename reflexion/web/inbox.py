"""The inbox as the page shows it, and what a person does to a proposal there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crew.upkeep import proposals
from memory_store.errors import ReflexionError
from memory_store.redact import MARKER
from memory_store.storage.inbox import Inbox, Proposal, State
from memory_store.storage.local_state import LocalState
from memory_store.storage.store import Store
from reflexion.web.refusals import require_as_shown, require_unchanged
from reflexion.web.sources import logs_behind


class Verdict(BaseModel, extra="forbid"):
    was: State | None = None  # the state that the person saw


class Acceptance(Verdict):
    rule: str | None = None
    graduate: bool = False
    personal: bool = False


class Rewording(BaseModel, extra="forbid"):
    rule: str
    was: str | None = None  # the rule that the person saw


class Tally:
    """Counts the waiting proposals for the page's poll. It reads the file only after a change."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._state: dict[str, object] = {"inbox": "", "waiting": 0}

    def state(self) -> dict[str, object]:
        """Return the count, and in `inbox` a token that changes with the file."""
        token = LocalState(self._project).stamp()
        if token != self._state["inbox"]:
            self._state = {"inbox": token, "waiting": self._count()}
        return self._state

    def _count(self) -> int:
        try:
            return len(Inbox(self._project).waiting())
        except (ReflexionError, OSError):  # the Inbox tab says why, and the other tabs go on
            return 0


def listing(store: Store) -> dict[str, object]:
    newest_first = reversed(Inbox(store.project).proposals())
    return {
        "waiting": [_row(proposal) for proposal in proposals.waiting(store)],
        "declined": [_row(proposal) for proposal in newest_first if proposal.state == "declined"],
    }


def describe(store: Store, id: str) -> dict[str, object]:
    proposal = Inbox(store.project).get(id)
    kept = proposals.kept_as(store, proposal) if proposal.state == "accepted" else None
    return {
        **proposal.summary(),
        "state": proposal.state,
        "personal": proposal.personal,
        "replaces": proposal.replaces,
        "may_be_personal": proposal.may_be_personal,
        "logs": logs_behind(store.project, proposal),
        "lesson": {**kept.lesson.summary(), "personal": kept.personal} if kept else None,
    }


def accept(choice: Acceptance, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(choice, store, id):
        return proposals.accept(
            store, id, choice.rule, graduate=choice.graduate, personal=choice.personal
        ).document


def edit(change: Rewording, store: Store, id: str) -> dict[str, object]:
    with proposals.settling(store, id) as (_, old):
        was = {} if change.was is None else {"rule": change.was}
        require_unchanged("proposal", {"rule": old.rule}, was, {"rule": change.rule})
        proposal = proposals.reword(store, id, change.rule)
    return {**_row(proposal), "redacted": proposal.rule.count(MARKER) > change.rule.count(MARKER)}


def decline(verdict: Verdict, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(verdict, store, id):
        return proposals.decline(store, id).document


def reopen(verdict: Verdict, store: Store, id: str) -> dict[str, object]:
    with _as_shown(verdict, store, id):
        return _row(proposals.reopen(store, id))


@contextmanager
def _as_shown(verdict: Verdict, store: Store, id: str) -> Iterator[None]:
    with proposals.settling(store, id) as (_, proposal):
        require_as_shown("proposal", verdict.was, proposal.state)
        yield


def _row(proposal: Proposal) -> dict[str, object]:
    seen = proposal.count
    return {"id": proposal.id, "rule": proposal.rule, "source": proposal.source, "seen": seen}
