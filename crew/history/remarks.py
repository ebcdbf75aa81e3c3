"""What a person or a build has said."""

from typing import Literal, NamedTuple

from memory_store.storage.inbox import Sighting, Source

Kind = Literal["prompt", "refusal", "note", "review", "failure"]


class Remark(NamedTuple):
    """A review's is stored as a JSON list."""

    source: Source
    where: str  # as the evidence names it
    thread: str  # its conversation or its pull request
    text: str  # which may hold secrets
    path: str = ""  # the file that a comment is on
    is_reply: bool = False
    at: float = 0
    kind: Kind = "review"

    def sighting(self, quote: str) -> Sighting:
        return Sighting(self.where, quote, self.thread, self.at)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
