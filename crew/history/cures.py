"""Has a model group the remarks, and files each group as its cheapest cure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from crew.history.passages import Passage, mark_as_read
from crew.history.past import Past
from crew.history.remarks import Remark
from crew.learning.commands.forms import Form, spelled
from crew.learning.persons_words import sentence_with
from crew.learning.rule_checks import says_none
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from crew.quotes import stands_in
from crew.upkeep import other_cures, recurrence
from crew.writer.judgements import Edit
from memory_store.lesson import ALREADY_IN
from memory_store.logs.shell_words import steps
from memory_store.notation.code_spans import code_list, code_span
from memory_store.redact import redact
from memory_store.storage import instruction_files
from memory_store.storage.inbox import Inbox, Proposal
from memory_store.storage.store import Store

TASK = "find_repeats"
MAX_KNOWN = 60
MAX_KNOWN_CHARS = 200
INSTRUCTIONS_SHARE = 4  # they take at most a quarter of a prompt
MAX_INSTRUCTION_CHARS = 12_000
MAX_PATHS = 5
MAX_PASSAGE_CHARS = 300


class Repeated(recurrence.Group):
    known: int = 0
    cure: Literal["rule", "check", "command", "correction"] = "rule"
    check: int = 0
    old: str = sentence("", MAX_PASSAGE_CHARS)
    new: str = sentence("", MAX_PASSAGE_CHARS)


class Repeats(Fields):
    groups: list[Repeated]
    outdated_notes: list[int] = []  # noqa: RUF012 (pydantic copies it)


class Cures:
    def __init__(self, project: Path, past: Past, roles: Roles) -> None:
        self.outdated_notes: list[str] = []  # where each stands in a host's memory
        self._project = project
        self._roles = roles
        self._inbox = Inbox(project)
        self._successes = past.commands.successes
        self._builds = past.builds.candidates()
        self._files = instruction_files.covering(str(project))

    def find(self, passages: Sequence[Passage], say: Callable[[str], None]) -> Iterator[Proposal]:
        """Yield the proposals that are new or have grown. Each call's are filed before the next."""
        done = 0
        for part in recurrence.parts(passages, lambda one: one.line, self._roles, TASK):
            yield from other_cures.propose(self._project, self._drafts(part))
            mark_as_read(self._project, part)
            done += len(part)
            say(f"Read {done:,} of {len(passages):,}.")

    def _drafts(self, part: Sequence[Passage]) -> Iterator[Proposal]:
        known = self._known()
        room = min(self._roles.max_chars(TASK) // INSTRUCTIONS_SHARE, MAX_INSTRUCTION_CHARS)
        reply = recurrence.ask(
            self._roles,
            TASK,
            Repeats,
            messages=recurrence.numbered(passage.line for passage in part),
            known=recurrence.numbered(one.rule[:MAX_KNOWN_CHARS] for one in known),
            checks=recurrence.numbered(redact(build.command) for build in self._builds),
            instructions=redact("\n\n".join(self._files.values()))[:room],
        )
        named = (part[n - 1].remarks[0] for n in reply.outdated_notes if 0 < n <= len(part))
        self.outdated_notes += [remark.where for remark in named if remark.kind == "note"]
        for group in reply.groups:
            quotes = group.checked_quotes([passage.text for passage in part])
            said = [(remark, quote) for at, quote in quotes.items() for remark in part[at].remarks]
            cure = known[group.known - 1] if 0 < group.known <= len(known) else self._cure(group)
            if cure and (draft := _with_evidence(cure, said)):
                yield draft

    def _known(self) -> list[Proposal]:
        """Return the groups and the lessons that a remark may repeat, the most repeated first."""
        groups = {one.id: one for one in self._inbox.proposals() if one.source != "import"}
        for lesson in sorted(Store(self._project).lessons(), key=lambda one: one.weight):
            if lesson.trusted and lesson.id not in groups:
                key = f"lesson {lesson.id}"
                groups[lesson.id] = Proposal(
                    lesson.rule, "conversation", (), key=key, id=lesson.id, state="accepted"
                )
        return sorted(groups.values(), key=lambda one: max(one.count, 1))[::-1][:MAX_KNOWN]

    def _cure(self, group: Repeated) -> Proposal | None:
        """Return the cure that the model names if code can bear it out, and otherwise a rule."""
        if group.cure == "check" and 0 < group.check <= len(self._builds):
            return self._builds[group.check - 1].proposal()
        if says_none(group.rule):
            return None
        rule = Proposal(group.rule, "conversation", (), state="rare")
        if group.cure == "command":
            return self._wrong_command(rule, group.old, group.new) or rule
        for name, text in self._files.items():
            if group.cure == "correction" and Edit(group.old, group.new).place_in(text):
                fields = {"file": name, "old": group.old, "new": group.new}
                return replace(rule, source="correction", fields=fields)
            if group.cure == "rule" and stands_in(group.old, text):
                return replace(rule, fields={ALREADY_IN: name})
        return rule

    def _wrong_command(self, rule: Proposal, fails: str, works: str) -> Proposal | None:
        calls = [steps(fails), steps(works)]
        if any(len(call) != 1 for call in calls):
            return None
        wrong, right = (Form(call[0].args, [], [], "") for call in calls)
        if self._successes.has_worked(wrong) or not self._successes.has_worked(right):
            return None
        fields = {"fails": spelled(wrong), "works": code_span(works)}
        return replace(rule, source="command", fields=fields, key=f"command {spelled(wrong)}")


def _with_evidence(cure: Proposal, said: list[tuple[Remark, str]]) -> Proposal | None:
    """A check may rest on a pasted failure. For any other cure only people's own words count."""
    own = []
    for remark, quote in said:
        words = sentence_with(quote, remark.text)
        if words or cure.source == "check":
            own.append((remark, words or quote))
    if not own:
        return None
    evidence = (*cure.evidence, *(remark.sighting(words) for remark, words in reversed(own)))
    typed = (words for remark, words in own if remark.kind != "failure")
    cure = replace(cure, evidence=evidence, said=cure.said or next(typed, ""))
    if cure.id or cure.source != "conversation" or any(one.source != "review" for one, _ in own):
        return cure
    paths = list(dict.fromkeys(remark.path for remark, _ in own))
    fields = {**cure.fields, "context": code_list(paths[:MAX_PATHS])}
    return replace(cure, source="review", fields=fields)
