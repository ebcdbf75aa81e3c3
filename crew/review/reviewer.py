"""One review: asks the model about each part of a diff, and keeps the findings that stand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import shorten

from pydantic import model_validator

from crew.models.prompt_text import first_few
from crew.models.replies import Fields, given_fields, sentence
from crew.models.roles import Roles
from crew.review.parts import Part
from crew.review.quotes import quoted_line
from crew.review.readings import Reading, readings
from memory_store import Lesson, Memory
from memory_store.errors import Unavailable
from memory_store.guards.checking import MAX_QUOTED_CHARS, Finding, is_excused
from memory_store.guards.diffs import FileChange
from memory_store.recall import scope

TASK = "review"
REASON_CHARS = 300


class Violation(Fields):
    reason: str = sentence("", REASON_CHARS)
    id: str = ""
    path: str = ""
    line: int = 0
    quote: str = ""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, reply: object) -> object:
        return given_fields(reply)  # a quote keeps its lines


class Verdict(Fields):
    findings: list[Violation]  # with no default, so that an empty reply is not a clean result


@dataclass
class Review:
    findings: list[Finding] = field(default_factory=list)
    reasons: dict[Finding, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # on all that was left out or dropped
    rules: set[str] = field(default_factory=set)  # the ids of those that the model read
    parts: int = 0

    def records(self) -> list[dict[str, object]]:
        return [one._asdict() | {"reason": self.reasons.get(one, "")} for one in self.findings]


def can_review(roles: Roles) -> bool:
    return not roles.profile(TASK).is_small


def review(roles: Roles, memory: Memory, changes: Sequence[FileChange]) -> Review:
    """Have the reviewer read the changes. Raises `Unavailable` if a part gets no usable reply."""
    to_read, notes = readings(memory, changes, roles.max_chars(TASK))
    result = Review(notes=notes, parts=len(to_read))
    for reading in to_read:
        by_id = {rule.id: rule for rule in reading.rules}
        result.rules.update(by_id)
        for claim in _ask(roles, reading):
            _keep_if_true(claim, by_id.get(claim.id.strip("[] ").lower()), reading.part, result)
    result.findings.sort(key=lambda finding: (finding.path, finding.line))
    return result


def _ask(roles: Roles, reading: Reading) -> list[Violation]:
    verdict = roles.fields(TASK, Verdict, reading.values)
    if not verdict:
        raise Unavailable(
            f"{roles.model(TASK).name} gave no usable review of {first_few(reading.part.files)}. "
            "Try again, or choose another model."
        )
    return verdict.findings


def _keep_if_true(claim: Violation, rule: Lesson | None, part: Part, result: Review) -> None:
    line = quoted_line(part.added, claim.quote, claim.path, claim.line)
    if not rule:
        result.notes.append("Dropped a finding that names none of the rules.")
    elif not line:
        result.notes.append(f"Dropped a finding on [{rule.id}] that quotes no added line.")
    elif rule.globs and not scope.has_a_rule([rule], line.path):
        result.notes.append(f"Dropped a finding on [{rule.id}], which does not cover {line.path}.")
    elif not is_excused(line, rule):
        text = line.text.strip()[:MAX_QUOTED_CHARS]
        finding = Finding(rule.id, line.path, line.number, rule.rule, text)
        if finding not in result.reasons:
            result.findings.append(finding)
            result.reasons[finding] = shorten(claim.reason, REASON_CHARS, placeholder="…")
