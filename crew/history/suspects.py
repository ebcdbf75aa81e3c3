"""Picks the pairs of commands that are worth the policy's time, which is milliseconds for one.

Nothing here decides that a command was wrong. It passes over what plainly teaches nothing, such as
a failing test and then a look at a file. Of the rest, each kind of pair is examined a few times.
"""

import re
from functools import cached_property, lru_cache
from itertools import pairwise

from crew.history.events import Command
from crew.learning.commands.calls import name_of
from crew.learning.commands.causes import NOT_FOUND_STATUS
from crew.learning.commands.endings import REFUSALS, STOPPED, signs_in
from memory_store.logs.builds import READERS
from memory_store.logs.shell_words import is_setting, steps
from memory_store.storage.inbox import MAX_SIGHTINGS

MAX_FRUITLESS_TRIES = 3  # of one kind of pair
MAX_FRUITLESS_FOR_PROGRAMS = 50  # of all kinds that two programs make, with one error
MAX_OUTLINED_CHARS = 1_000
GLANCE_CHARS = 500  # at the start of an output for a refusal, and at its end for a summary
NAMING_WORDS = 3  # as in `npm run build`
OUTLINES_KEPT = 4_096

_FAILED_TESTS = re.compile(r" failed(?<=\d failed)(?<!\D0 failed)\b(?!:)")  # "2 failed", but not 0
_FAULTS_IN_CODE = ("AssertionError", "--- FAIL", "): error TS", "error[E", "Traceback (most")
_FAULTS_IN_SET_UP = ("not found", "o module named", "ImportError", "annot find", "LoadError")

_HIDES_STATUS = re.compile(r"[|;\n]")
_READER = "|".join(map(re.escape, READERS))
_ONE_LOOK = re.compile(rf"(?:cd \S+ && )?(?:{_READER}|git (?:status|diff|log|show))(?: [^&;\n]*)?")
_PLAIN_NAME = re.compile(r"[a-z][a-z:-]*[\d.]*")
_FILE_NAME = re.compile(r"(?<=[ /])\w[\w-]*\.[a-z]{1,4}(?=[ :]|$)")

Kind = tuple[object, ...]


class CommandPrefilter:
    """A command, with cheap tests that rule most pairs out."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self.only_looks = bool(_ONE_LOOK.fullmatch(command.text))
        self.is_suspect = self._may_have_failed()

    def _may_have_failed(self) -> bool:
        """Whether it may have failed in a way that another command can mend."""
        command = self.command
        if not command.output or command.status in STOPPED:
            return False
        if not (command.status or _HIDES_STATUS.search(command.text)):
            return False
        if self.only_looks:  # mostly it has only found nothing
            is_refused = _has_any(REFUSALS, command.output[:GLANCE_CHARS].lower())
            return is_refused or command.status == NOT_FOUND_STATUS
        return True

    def may_be_replaced_by(self, later: "CommandPrefilter") -> bool:
        ours, theirs = self.command, later.command
        if later.only_looks and not self.only_looks:
            return False
        if ours.text == theirs.text and ours.place == theirs.place:
            return False
        if self._lies_in_code and not self._is_same_work_done(theirs):
            return False
        return bool(ours.status or self.signs)

    @cached_property
    def program(self) -> str:
        _, _, last_step = self.command.text.rpartition("&& ")
        return last_step.partition(" ")[0]

    @cached_property
    def outline(self) -> Kind:
        text, place = self.command.text[:MAX_OUTLINED_CHARS], self.command.place
        return (_without_operands(text), place.folder.removeprefix(place.root), self.command.status)

    @cached_property
    def _lies_in_code(self) -> bool:
        """Whether the program has run, and found fault with the project."""
        output = self.command.output
        summary = output[-GLANCE_CHARS:]
        if not (_FAILED_TESTS.search(summary) or _has_any(_FAULTS_IN_CODE, output)):
            return False
        return not _has_any(_FAULTS_IN_SET_UP, output)

    def _is_same_work_done(self, later: Command) -> bool:
        """Whether the later command passes on the same files. Nothing else replaces such a one."""
        if later.status or _FAILED_TESTS.search(later.output[-GLANCE_CHARS:]):
            return False
        return all(name in later.text for name in self._files)

    @cached_property
    def _files(self) -> list[str]:
        before_pipe, _, _ = self.command.text.partition("|")
        _, _, last_step = before_pipe.rpartition("&&")
        return _FILE_NAME.findall(last_step.strip())

    @cached_property
    def signs(self) -> tuple[str, ...]:
        return signs_in(self.command.output)


class Tries:
    """How often each kind of pair has been examined, and with what result."""

    def __init__(self) -> None:
        self._fruitless: dict[Kind, int] = {}
        self._fruitful: dict[Kind, int] = {}

    def are_left(self, failed: CommandPrefilter, later: CommandPrefilter) -> bool:
        if self._fruitless.get(_programs(failed, later), 0) >= MAX_FRUITLESS_FOR_PROGRAMS:
            return False
        kind = _kind(failed, later)
        has_enough_evidence = self._fruitful.get(kind, 0) >= MAX_SIGHTINGS
        return not has_enough_evidence and self._fruitless.get(kind, 0) < MAX_FRUITLESS_TRIES

    def count(self, failed: CommandPrefilter, later: CommandPrefilter, *, taught: bool) -> None:
        counts = self._fruitful if taught else self._fruitless
        for kind in (_programs(failed, later), _kind(failed, later)):
            counts[kind] = counts.get(kind, 0) + 1


def _kind(failed: CommandPrefilter, later: CommandPrefilter) -> Kind:
    return (failed.outline, failed.signs, later.outline)


def _programs(failed: CommandPrefilter, later: CommandPrefilter) -> Kind:
    """Return a coarser kind, which bounds the work where no two commands have one outline."""
    return (failed.program, failed.command.status, failed.signs, later.program)


def _has_any(signs: tuple[str, ...], text: str) -> bool:
    return any(map(text.__contains__, signs))


@lru_cache(maxsize=OUTLINES_KEPT)
def _without_operands(text: str) -> tuple[str, ...]:
    """Return the programs, verbs, options and settings, without the files and patterns."""
    kept = []
    for args, _ in steps(text):
        if args[0] == "cd":
            kept += args
            continue
        kept.append(args[0])
        if args[0] not in READERS:
            kept += _verbs(args)
        kept += [name_of(word) for word in args[1:] if word.startswith("-") or is_setting(word)]
    return tuple(kept)


def _verbs(args: list[str]) -> list[str]:
    """Return the plain words after the program. One that follows an option is its value."""
    return [
        word
        for before, word in pairwise(args[:NAMING_WORDS])
        if _PLAIN_NAME.fullmatch(word) and (before == "-m" or not before.startswith("-"))
    ]
