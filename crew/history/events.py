"""What happens in a conversation, whichever host has recorded it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crew.history.places import Place

MAX_KEPT_CHARS = 24_000  # of an output or a prompt, half from each end
GAP = "\n[...]\n"
LAST_SECOND = 2**33  # a later time is no real one

# What a record raises when a field is missing or has another type than its host writes.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class Prompt(NamedTuple):
    id: str  # which a resumed or forked conversation repeats
    at: float  # in seconds since 1970
    place: Place
    text: str
    kind: Literal["prompt", "refusal", "note"] = "prompt"  # of a tool call; in the host's memory


class Command(NamedTuple):
    id: str
    at: float
    place: Place
    text: str
    status: int
    output: str
    seconds: float = 0  # how long it took, if the host tells


class Change(NamedTuple):
    """An edit, or other work that may be the real reason why a later command works."""

    files: tuple[str, ...] = ()  # if they are known


CHANGE = Change()
Event = Prompt | Command | Change


@dataclass
class Skipped:
    broken: int = 0  # records that cannot be read
    unknown: int = 0  # records of a kind that tells nothing of prompts, commands or edits
    notes: list[str] = field(default_factory=list)  # on whole files


class Transcript(ABC):
    """One conversation's records. Each host has a subclass."""

    host = ""
    changed = 0.0  # when it was last written, which also dates a record that has no time
    of_subagent = False  # whether a subagent's record gave the latest event

    @abstractmethod
    def events(self) -> Iterator[Event]:
        """Yield what happened in this project, in order."""

    def seconds(self, milliseconds: object) -> float:
        if isinstance(milliseconds, int | float) and 0 < milliseconds < LAST_SECOND * 1000:
            return milliseconds / 1000
        return self.changed


def command(
    id: object,
    span: tuple[float, float],
    place: Place | None,
    text: object,
    status: object,
    output: object,
) -> Command | Change:
    """Return a command that has ended. One that ran elsewhere may have changed anything."""
    if not (isinstance(text, str) and isinstance(status, int) and isinstance(output, str)):
        raise TypeError("not a command")
    if "\0" in text:
        raise ValueError("no shell was given this")
    if not place:
        return CHANGE
    start, end = span
    return Command(str(id), end, place, text, status, ends_of(output, MAX_KEPT_CHARS), end - start)


def edit_of(*files: object) -> Change:
    return Change(tuple(file for file in files if isinstance(file, str)))


def text_of(content: object) -> str:
    """Return a message's text. Hosts store it as a string, or as blocks beside images."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        raise TypeError("not a message")
    return "\n".join([block["text"] for block in content if block["type"] == "text"])


def ends_of(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit // 2] + GAP + text[-(limit // 2) :]


def encodable(text: str) -> str:
    """Return the text without halves of characters, which a host leaves where it cuts one."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def where(host: str, at: float) -> str:
    """Return how evidence names a moment. A copy of the record gets the same name."""
    return f"{host}, {time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(at))} UTC"
