"""What a person wrote, in a prompt or in a review comment."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from memory_store.redact import Redactor
from memory_store.storage.inbox import Proposal, Sighting, Source
from reflexion.hosts.transcripts.events import GAP

MAX_SHOWN_CHARS = 8_000  # the middle of a longer one is nearly always something pasted
MAX_PATHS = 5
DIGEST_CHARS = 20


class Remark(NamedTuple):
    source: Source
    where: str  # as the evidence names it
    thread: str  # its conversation or its pull request
    text: str  # which may hold secrets
    path: str = ""  # the file that a comment is on
    is_reply: bool = False


class Passage(NamedTuple):
    """One text, with every remark that has it. A model reads it once."""

    digest: str
    remarks: list[Remark]

    def shown(self, redact: Redactor) -> str:
        """Return the text as a model gets it: without secrets, and cut to its ends if long."""
        text = self.remarks[0].text
        if len(text) <= MAX_SHOWN_CHARS:
            return redact(text)
        half = (MAX_SHOWN_CHARS - len(GAP)) // 2
        start = redact.between("", text[:half], text[half:])
        return start + GAP + redact.between(text[:-half], text[-half:], "")


def passages(remarks: Iterable[Remark]) -> list[Passage]:
    by_text: dict[str, list[Remark]] = {}
    for remark in remarks:
        by_text.setdefault(remark.text, []).append(remark)
    return [
        Passage(sha256(text.encode()).hexdigest()[:DIGEST_CHARS], same)
        for text, same in by_text.items()
    ]


def draft_of(rule: str, quote: str, remarks: Sequence[Remark]) -> Proposal:
    """Return the draft of a rule that each of the remarks states with this quote."""
    paths = list(dict.fromkeys(remark.path for remark in remarks if remark.path))
    evidence = tuple(Sighting(remark.where, quote) for remark in remarks)
    return Proposal(rule, remarks[0].source, evidence, {"context": ", ".join(paths[:MAX_PATHS])})


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def described(texts: Sequence[Passage]) -> str:
    """Return how many there are, as in "12 prompts and 1 review comment"."""
    comments = sum(passage.remarks[0].source == "review" for passage in texts)
    counts = {"prompt": len(texts) - comments, "review comment": comments}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
