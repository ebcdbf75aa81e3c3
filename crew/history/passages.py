"""The remarks as a model gets them: short, each text once, and only those that none has read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from crew.history.remarks import Kind, Remark, counted
from memory_store.redact import Redactor
from memory_store.storage.local_state import READ, LocalState

# The middle of a long prompt is nearly always something pasted.
START_CHARS = 170
END_CHARS = 80
LONGER_FOR = {"review": 2, "note": 2}  # which are all people's own words
MARK_CHARS = 16
GAP = " […] "
NOUNS: dict[Kind, str] = {
    "prompt": "prompt",
    "refusal": "refusal",
    "note": "memory note",
    "review": "review comment",
    "failure": "failure line",
}


class Passage(NamedTuple):
    """One text, with every remark that has it."""

    text: str  # on one line, without secrets
    remarks: list[Remark]

    @property
    def line(self) -> str:
        """The text after what a reader needs to know of it. A plain prompt needs nothing."""
        first = self.remarks[0]
        threads = len({remark.thread for remark in self.remarks})
        about: list[str] = (
            [] if first.kind == "prompt" else ["reply" if first.is_reply else first.kind]
        )
        about += [f"{threads} times"] if threads > 1 else []
        return f"({', '.join(about)}) {self.text}" if about else self.text


def unread(project: Path, remarks: Iterable[Remark], *, again: bool = False) -> list[Remark]:
    read = {} if again else LocalState(project).read(READ)
    return [remark for remark in remarks if _mark(remark) not in read]


def mark_as_read(project: Path, passages: Sequence[Passage]) -> None:
    marks = {_mark(remark): True for passage in passages for remark in passage.remarks}
    LocalState(project).change(READ, lambda read: read.update(marks))


def passages_of(remarks: Iterable[Remark]) -> list[Passage]:
    """Return the newest first."""
    by_text: dict[tuple[str, str], list[Remark]] = {}
    for remark in sorted(remarks, key=lambda remark: -remark.at):
        by_text.setdefault((remark.kind, remark.text), []).append(remark)
    redact = Redactor()
    return [Passage(_shortened(same[0], redact), same) for same in by_text.values()]


def described(remarks: Iterable[Remark]) -> str:
    """Return how many texts there are, as in "12 prompts, 1 review comment"."""
    counts = Counter(kind for kind, _ in {(remark.kind, remark.text) for remark in remarks})
    return ", ".join(counted(counts[kind], noun) for kind, noun in NOUNS.items() if counts[kind])


def _shortened(remark: Remark, redact: Redactor) -> str:
    text = " ".join(redact(remark.text).split())
    start, end = (chars * LONGER_FOR.get(remark.kind, 1) for chars in (START_CHARS, END_CHARS))
    return text if len(text) <= start + len(GAP) + end else text[:start] + GAP + text[-end:]


def _mark(remark: Remark) -> str:
    return sha256(f"{remark.thread} {remark.text}".encode()).hexdigest()[:MARK_CHARS]
