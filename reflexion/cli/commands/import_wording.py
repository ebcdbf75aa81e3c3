"""Has a chosen model word the proposals of an import. Code checks it, and a person decides."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import field_validator

from crew.learning.rule_checks import says_none
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from crew.quotes import stands_in
from crew.writer.soundness import is_negated, why_unsound
from crew.writer.wording import names_in
from memory_store.storage.foreign.sense.headings import sense
from memory_store.storage.inbox import Proposal

TASK = "word_imported"
MAX_BATCH = 20
MAX_QUOTE_CHARS = 300
FRAME_CHARS = 50  # around each passage

_NUMBER = re.compile(r"\d+")
_NO = re.compile(r"(?i)\b(?:no|without)\b")


class WordedPassage(Fields):
    passage: int = 1
    quote: str = sentence("", MAX_QUOTE_CHARS)
    rule: str = sentence("")


class WordedPassages(Fields):
    rules: list[WordedPassage]

    @field_validator("rules", mode="before")
    @classmethod
    def _allow_none(cls, rules: object) -> object:
        return [] if isinstance(rules, str) and says_none(rules) else rules


class Wording(NamedTuple):
    id: str  # of its proposal
    rule: str


def wordings(proposals: Sequence[Proposal], roles: Roles) -> Iterator[Wording]:
    """Yield the wordings that pass the checks, as the replies come."""
    for batch in _batches(proposals, roles):
        reply = roles.fields(TASK, WordedPassages, {"passages": list(map(_passage, batch))})
        stated = reply.rules if reply else []
        for number, proposal in enumerate(batch, 1):
            own = [worded for worded in stated if worded.passage == number]
            # With two rules in it, either wording would lose the other.
            if len(own) == 1 and is_faithful(own[0], _passage(proposal)):
                yield Wording(proposal.id, own[0].rule)


def is_faithful(worded: WordedPassage, passage: str) -> bool:
    """Whether the quote is true, and the rule keeps its names and its negation, and adds none."""
    rule = worded.rule
    if says_none(rule) or why_unsound(rule) or not stands_in(worded.quote, passage):
        return False
    if not all(name in rule for name in names_in(worded.quote)):
        return False
    if not all(name in passage for name in [*names_in(rule), *_NUMBER.findall(rule)]):
        return False
    return _forbids(rule) == (_forbids(worded.quote) or _is_under_a_ban(passage))


def _forbids(text: str) -> bool:
    return is_negated(text) or bool(_NO.search(text))


def _is_under_a_ban(passage: str) -> bool:
    """Whether a lead-in, which the quote may leave out, forbids what follows it."""
    *lead_ins, _ = passage.partition("\n")[0].split(": ")
    return any(sense(lead_in) in ("ban", "faults") for lead_in in lead_ins)


def _passage(proposal: Proposal) -> str:
    """Return the text as code has read it, with its lead-in, and what else is known of it."""
    details = [f"{label}: {text}" for label, text in proposal.fields.items() if label != "source"]
    return "\n".join([proposal.rule, *details])


def _batches(proposals: Sequence[Proposal], roles: Roles) -> Iterator[list[Proposal]]:
    """Yield as many at a time as the model can take. One that is too long for it is left out."""
    room = roles.max_chars(TASK) - len(roles.prompts.render(TASK, passages=[]))
    most = 1 if roles.profile(TASK).is_small else MAX_BATCH
    batch: list[Proposal] = []
    used = 0
    for proposal in proposals:
        size = len(_passage(proposal).encode()) + FRAME_CHARS
        if size > room:
            continue
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(proposal)
        used += size
    if batch:
        yield batch
