"""Proposals: lessons that wait, outside git, for a person's word."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from memory_store.errors import ReflexionError
from memory_store.lesson import LOCAL, SAID, Event, Lesson, plain_rule
from memory_store.notation.code_spans import code_span, code_spans
from memory_store.redact import redact
from memory_store.storage import entries, markdown
from memory_store.storage.local_state import PROPOSALS, LocalState
from memory_store.storage.store import QUOTED_ID_CHARS, Store

MAX_SIGHTINGS = 20
MAX_REMARKS = 500  # the sightings of what people repeat, by which it is counted
MIN_CONVERSATIONS = 2
MAX_QUOTE_CHARS = 1_000

Source = Literal[
    "command",  # a wrong command, which warns on this machine while it waits
    "heard",  # by an agent, from a person. While it waits, agents get it as unconfirmed
    "note",  # an agent's own. While it waits, it is recalled as any guess is
    "worktree",  # a trusted lesson that a worktree has not committed. Its siblings get it
    "conversation",  # this and the rest are given to no agent
    "review",
    "import",
    "check",  # a command for the `checks` setting
    "correction",  # to an instruction file
]
# A rare one has come up in one conversation only, and is shown to nobody.
# An outdated one is about a command that has worked since. Only such a one can be proposed again.
State = Literal["rare", "open", "accepted", "declined", "outdated"]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Sighting:
    where: str  # such as "Codex, 2026-12-25", or a comment's address
    quote: str
    thread: str = ""  # its conversation or pull request, if `learn` found it
    at: float = 0  # in seconds since 1970


@dataclass(frozen=True)
class Proposal:
    rule: str
    source: Source
    evidence: tuple[Sighting, ...]
    fields: Mapping[str, str] = field(default_factory=dict)  # the lesson's others, by label
    key: str = ""  # proposals with one key are one proposal. By default it is the rule
    id: str = ""
    state: State = "open"
    title: str = ""
    at: str = ""  # when an agent last heard or noted it
    said: str = ""  # the person's whole sentence, from which it was heard or found
    personal: bool = False  # it is about the user, so that accepting keeps it out of the project
    history: Sequence[Sequence[str]] = ()  # a worktree's lesson has its events here
    proof: str = ""  # and the text of its proof
    replaces: tuple[str, ...] = ()  # the ids of what agents no longer get while it waits

    def summary(self) -> dict[str, object]:
        summary = {name: getattr(self, name) for name in ("id", "rule", "source", "count")}
        evidence = [{"where": one.where, "quote": one.quote} for one in self.evidence]
        return {**summary, "evidence": evidence, "fields": dict(self.fields)}

    @property
    def count(self) -> int:
        """How often it has come up. What `learn` found counts once for each conversation."""
        threads = [sighting.thread for sighting in self.evidence]
        return max(threads.count(""), len(set(threads) - {""}))

    @property
    def is_a_lesson(self) -> bool:
        """Whether accepting it writes a lesson."""
        return self.source not in ("check", "correction")

    @property
    def may_be_personal(self) -> bool:
        return self.is_a_lesson and self.source not in ("command", "worktree")

    @property
    def is_local_lesson(self) -> bool:
        return self.source in ("heard", "note", "worktree")

    def as_lesson(self) -> Lesson:
        """Return it as agents get it while it waits."""
        fields = {**self.fields, "heuristic": self.rule}
        events = [Event(self.at, "seen", sighting.where) for sighting in self.evidence]
        if self.state != "open":
            events.append(Event(self.at, "retired", ""))
        elif self.source == "worktree":
            events = [Event(*event) for event in self.history]
        elif self.source == "heard":
            fields[SAID] = self.said
        else:
            events.insert(0, Event(self.at, "guessed", ""))
        title = entries.clean_title(self.title, self.rule)
        return Lesson(self.id, "pattern", title, fields, tuple(events), LOCAL)


class Inbox:
    def __init__(self, project: Path) -> None:
        self._store = Store(project)
        self._state = LocalState(project)

    def proposals(self) -> list[Proposal]:
        """Return all that were ever made, oldest first."""
        return [_read(stored) for stored in self._state.read(PROPOSALS).values()]

    def waiting(self) -> list[Proposal]:
        """Return the open ones, but for those that a later one replaces."""
        still_open = [proposal for proposal in self.proposals() if proposal.state == "open"]
        replaced = {id for proposal in still_open for id in proposal.replaces}
        return [proposal for proposal in still_open if proposal.id not in replaced]

    def find(self, id: str) -> Proposal | None:
        """Return the proposal with this id, which may be typed with brackets or in capitals."""
        return next((one for one in self.proposals() if one.id == id.strip("[] ").lower()), None)

    def get(self, id: str) -> Proposal:
        if proposal := self.find(id):
            return proposal
        typed = id[:QUOTED_ID_CHARS]
        raise ReflexionError(f"No proposal has the id {typed!r}. `reflexion inbox` shows the ids.")

    def propose(self, drafts: Iterable[Proposal]) -> list[Proposal]:
        """File the drafts, and return the open proposals that are new or have new evidence.

        A draft that repeats a proposal adds to its evidence, and never opens a settled one. One
        that repeats a lesson, even a retired one, is dropped, unless it has that lesson's id.
        """
        drafts = [_cleaned(draft) for draft in drafts]
        if not drafts:
            return []
        lessons = [*self._store.lessons(), *self._store.retired()]
        on_file = {plain_rule(lesson.rule) for lesson in lessons}

        def file(by_key: dict[str, Proposal]) -> list[Proposal]:
            before = dict(by_key)
            for draft in drafts:
                if draft.key in by_key:
                    by_key[draft.key] = _with_repeat(by_key[draft.key], draft)
                elif draft.id or plain_rule(draft.rule) not in on_file:
                    by_key[draft.key] = _opened(replace(draft, id=draft.id or _new_id()))
            changed = (one for key, one in by_key.items() if one != before.get(key))
            return [one for one in changed if one.state == "open"]

        return self._edit(file)

    def keep_locally(self, draft: Proposal) -> Proposal:
        """File what an agent has heard or noted, and return the proposal that now stands for it.

        One that a person has settled comes back only when it is heard in another conversation.
        """
        draft = replace(_cleaned(draft), at=entries.now(), id=_new_id())

        def file(by_key: dict[str, Proposal]) -> Proposal:
            old = by_key.get(draft.key)
            new = _heard_again(old, draft) if old else draft
            for key, other in by_key.items():
                if other.id in new.replaces and new.id in other.replaces:  # a change of mind back
                    kept = tuple(id for id in other.replaces if id != new.id)
                    by_key[key] = replace(other, replaces=kept)
            by_key[draft.key] = new
            return new

        return self._edit(file)

    def withdraw(self, rule: str, where: str) -> None:
        """Forget an open proposal that was made in this one place alone."""
        key = plain_rule(_clean_rule(rule))

        def forget(by_key: dict[str, Proposal]) -> None:
            old = by_key.get(key)
            if old and old.state == "open" and {one.where for one in old.evidence} == {where}:
                del by_key[key]

        self._edit(forget)

    def put(self, proposals: Iterable[Proposal]) -> None:
        """Store them as they are, unless a person has settled them."""

        def store(by_key: dict[str, Proposal]) -> None:
            for one in proposals:
                if by_key.get(one.key, one).state == "open":
                    by_key[one.key] = one

        self._edit(store)

    def forget(self, keys: Collection[str]) -> None:
        if keys:
            self._edit(lambda by_key: [by_key.pop(key, None) for key in keys])

    def change(self, id: str, *, rule: str | None = None, state: State | None = None) -> Proposal:
        """Reword a proposal or settle it. Its key stays, so that its first wording is known too."""
        key = self.get(id).key
        wording = None if rule is None else _clean_rule(rule)

        def update(by_key: dict[str, Proposal]) -> Proposal:
            old = by_key[key]
            new = _reworded(old, wording) if wording else old
            by_key[key] = replace(new, state=state or old.state)
            return by_key[key]

        return self._edit(update)

    def _edit(self, edit: Callable[[dict[str, Proposal]], Result]) -> Result:
        """Save what `edit` does to the proposals, which it gets by their keys."""

        def on_records(records: dict[str, Any]) -> Result:
            before = {key: _read(stored) for key, stored in records.items()}
            after = dict(before)
            result = edit(after)
            for key in before.keys() - after.keys():
                del records[key]
            records |= {key: asdict(one) for key, one in after.items() if one != before.get(key)}
            return result

        return self._state.change(PROPOSALS, on_records)


def _read(stored: dict[str, Any]) -> Proposal:
    evidence = tuple(Sighting(**sighting) for sighting in stored["evidence"])
    proposal = Proposal(**stored)
    history = tuple(map(tuple, proposal.history))
    return replace(proposal, evidence=evidence, history=history, replaces=tuple(proposal.replaces))


def _new_id() -> str:
    return markdown.id_from(os.urandom(markdown.ID_CHARS))


def _clean_rule(rule: str) -> str:
    rule = entries.one_line("rule", rule, entries.MAX_RULE_CHARS)
    entries.check_whole("", {"heuristic": rule})
    return rule


def _cleaned(draft: Proposal) -> Proposal:
    """Return the draft without secrets, within the limits, and with its key."""
    rule = _clean_rule(draft.rule)
    evidence = [
        replace(one, where=redact(one.where), quote=redact(one.quote)[:MAX_QUOTE_CHARS])
        for one in draft.evidence
    ]
    fields = {label: entries.one_line(label, text) for label, text in draft.fields.items() if text}
    if "evidence" in fields:  # whose lines are compared one by one
        fields["evidence"] = "\n".join(entries.clean_lines("evidence", draft.fields["evidence"]))
    return replace(
        draft,
        rule=rule,
        title=entries.one_line("title", draft.title, entries.MAX_TITLE_CHARS),
        evidence=_distinct(evidence),
        said=redact(draft.said),
        fields=fields,
        key=draft.key or plain_rule(rule),
    )


def _reworded(old: Proposal, rule: str) -> Proposal:
    """Return it in other words. Its title and the command that works follow the rule."""
    if rule == old.rule:
        return old
    fields = dict(old.fields)
    if "works" in fields and set(code_spans(old.rule)) - set(code_spans(rule)):
        del fields["works"]
        if named := [code for code in code_spans(rule) if code not in code_spans(old.rule)]:
            fields["works"] = code_span(named[0])
    return replace(old, rule=rule, fields=fields, title="" if old.source == "import" else old.title)


def _with_repeat(old: Proposal, draft: Proposal) -> Proposal:
    evidence = _distinct([*old.evidence, *draft.evidence])
    if old.state == "outdated":
        return old if evidence == old.evidence else replace(draft, id=old.id, evidence=evidence)
    if old.state == "open" or any(sighting.thread for sighting in draft.evidence):
        return _opened(replace(old, evidence=evidence, said=old.said or draft.said))
    return old


def _opened(proposal: Proposal) -> Proposal:
    """Return it as open, if it was rare and has now come up again."""
    recurs = proposal.state == "rare" and proposal.count >= MIN_CONVERSATIONS
    return replace(proposal, state="open") if recurs else proposal


def _heard_again(old: Proposal, draft: Proposal) -> Proposal:
    evidence = _distinct([*old.evidence, *draft.evidence])
    if old.state != "open":
        is_news = draft.evidence[0].where not in {sighting.where for sighting in old.evidence}
        return replace(draft, evidence=evidence) if draft.source == "heard" and is_news else old
    if draft.source == "note" and old.source != "note":
        return old  # an agent's own word adds nothing to a person's
    replaces = tuple(id for id in dict.fromkeys(old.replaces + draft.replaces) if id != old.id)
    fields = {**old.fields, **draft.fields}
    return replace(
        draft, id=old.id, rule=old.rule, evidence=evidence, fields=fields, replaces=replaces
    )


def _distinct(evidence: list[Sighting]) -> tuple[Sighting, ...]:
    first: dict[tuple[str, str], Sighting] = {}
    for one in evidence:  # a remark that is read again may be quoted in other words
        first.setdefault((one.where, one.thread or one.quote), one)
    kept = list(first.values())
    return tuple(kept[-(MAX_REMARKS if any(one.thread for one in kept) else MAX_SIGHTINGS) :])
