"""Picks the pairs of commands that are worth the policy's time, which takes milliseconds for one.

Nothing here decides that a command was wrong. A history holds the same few kinds of pair thousands
of times, such as a failing test and then a narrower one, so each kind is examined a few times.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import pairwise

from crew.learning.commands.calls import name_of
from crew.learning.commands.endings import MAX_READ_CHARS, STOPPED
from memory_store.logs.shell_words import is_setting, steps
from memory_store.storage.inbox import MAX_SIGHTINGS
from reflexion.history.events import Command, ends_of

MAX_FRUITLESS_TRIES = 3  # of one kind of pair
MAX_OUTLINED_CHARS = 1_000
NAMING_WORDS = 3  # as in `npm run build`
OUTLINES_KEPT = 4_096

# The words by which an output may tell of a failure. Which of them it has is a part of its kind.
_NOT_UNDERSTOOD = ("not found", "unknown", "unrecogni", "invalid", "illegal", "usage", "is not")
_SIGNS = (
    *_NOT_UNDERSTOOD,
    *("err", "fail", "fatal", "panic", "missing", "no such", "no module", "no rule", "no longer"),
    *("cannot", "could not", "unable", "unexpected", "unsupported", "does not", "know how"),
)
_HIDES_STATUS = re.compile(r"[|;\n]")
_READERS = frozenset(("ls", "cat", "head", "tail", "grep", "rg", "find", "sed", "wc", "nl"))
_ONE_LOOK = re.compile(
    rf"(?:cd \S+ && )?(?:{'|'.join(sorted(_READERS))}|git (?:status|diff|log|show))\b[^&;\n]*"
)
_PLAIN_NAME = re.compile(r"[a-z][a-z:-]*[\d.]*")

Kind = tuple[object, ...]


class Suspect:
    """A command that failed, or whose exit status may hide that it did."""

    def __init__(self, command: Command) -> None:
        self.command = command

    @cached_property
    def _signs(self) -> tuple[str, ...]:
        output = ends_of(self.command.output, 2 * MAX_READ_CHARS).lower()
        return tuple([sign for sign in _SIGNS if sign in output])

    @cached_property
    def _only_looks(self) -> bool:
        return bool(_ONE_LOOK.fullmatch(self.command.text))

    def kind_with(self, later: Command) -> Kind | None:
        """Return the kind of pair that it makes with a later command, or None if they make none."""
        failed = self.command
        if (later.text, later.place) == (failed.text, failed.place):
            return None
        if not self._only_looks and _ONE_LOOK.fullmatch(later.text):
            return None
        if self._only_looks and not any(sign in _NOT_UNDERSTOOD for sign in self._signs):
            return None
        if not (failed.status or self._signs):
            return None
        return (_outline(failed), self._signs, _outline(later))


def may_have_failed(command: Command) -> bool:
    if not command.output or command.status in STOPPED:
        return False
    return bool(command.status or _HIDES_STATUS.search(command.text))


class Tries:
    """How often each kind of pair has been examined, and with what result."""

    def __init__(self) -> None:
        self._fruitless: Counter[Kind] = Counter()
        self._fruitful: Counter[Kind] = Counter()

    def is_open(self, kind: Kind) -> bool:
        return self._fruitless[kind] < MAX_FRUITLESS_TRIES and self._fruitful[kind] < MAX_SIGHTINGS

    def count(self, kind: Kind, *, taught: bool) -> None:
        (self._fruitful if taught else self._fruitless)[kind] += 1


def _outline(command: Command) -> Kind:
    folder = command.place.folder.removeprefix(command.place.root)
    return (_without_operands(command.text[:MAX_OUTLINED_CHARS]), folder, command.status)


@lru_cache(maxsize=OUTLINES_KEPT)
def _without_operands(text: str) -> tuple[str, ...]:
    """Return the programs, verbs, options and settings, without the files and patterns."""
    kept = []
    for args, _ in steps(text):
        if args[0] == "cd":
            kept += args
            continue
        kept.append(args[0])
        if args[0] not in _READERS:
            kept += _verbs(args)
        kept += [name_of(word) for word in args[1:] if word.startswith("-") or is_setting(word)]
    return tuple(kept)


def _verbs(args: list[str]) -> list[str]:
    """Return the plain words after the program. One that follows an option is its value."""
    pairs = pairwise(args[:NAMING_WORDS])
    return [
        word
        for before, word in pairs
        if _PLAIN_NAME.fullmatch(word) and (before == "-m" or not before.startswith("-"))
    ]
