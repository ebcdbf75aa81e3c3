"""Finds the builds in past conversations: which were red until an edit, and what they said."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from crew.history.events import Change, Command, encodable, where
from crew.history.remarks import Remark
from crew.learning.behaviour import behaved_as_a_build, learned_builds, points_at
from crew.upkeep.other_cures import proposal_of_check
from memory_store.logs import builds
from memory_store.logs.failure import error_lines
from memory_store.logs.shell_words import before_pipe
from memory_store.storage.inbox import MIN_CONVERSATIONS, Proposal, Sighting

MAX_CHECKS = 3  # proposed with no model
MAX_CANDIDATES = 12  # shown to a model
MAX_FAILURES = 40
MAX_LINES_OF_A_FAILURE = 5
SUFFIX_SHARE = 5  # a kind of file calls for a check if it was edited in one fix of so many
MAX_EXAMINED = 200  # reruns of one program, from the newest on. This bounds the time

# What varies between two reports of one failure: paths, numbers, quotes and names.
_VARYING = re.compile(r"\S*[/\\\d_]\S*|`[^`]*`|\"[^\"]*\"|'[^']*'|\w+(?:\.\w+)+|\w*[a-z][A-Z]\w*")


class _Run(NamedTuple):
    command: Command
    edits: int  # how many came before it in its conversation


@dataclass
class Build:
    """A command that builds the whole project, and what the past says of it."""

    command: str
    seconds: list[float] = field(default_factory=list)  # of each pass
    fixes: list[Sighting] = field(default_factory=list)  # red, edited, and green
    suffixes: Counter[str] = field(default_factory=Counter)  # of the files that the fixes edited

    @property
    def conversations(self) -> int:
        return len({fix.thread for fix in self.fixes})

    def proposal(self) -> Proposal:
        often = [x for x, count in self.suffixes.items() if count * SUFFIX_SHARE >= len(self.fixes)]
        globs = [f"*{suffix}" for suffix in sorted(often)]
        evidence = sorted(self.fixes, key=lambda fix: fix.at)
        return proposal_of_check(self.command, evidence, globs, median(self.seconds))


class BuildFinder:
    """Is given each conversation's commands and edits in order."""

    def __init__(self, project: Path) -> None:
        self.learned = set(learned_builds(project))
        self._builds: dict[str, Build] = {}
        self._failures: defaultdict[str, list[Remark]] = defaultdict(list)  # by what they share
        self._examined: Counter[str] = Counter()
        self._runs: defaultdict[str, list[_Run]] = defaultdict(list)  # of this conversation
        self._edits: list[Change] = []

    def add(self, command: Command) -> None:
        self._runs[before_pipe(command.text)].append(_Run(command, len(self._edits)))

    def add_edit(self, edit: Change) -> None:
        self._edits.append(edit)

    def end_conversation(self, host: str, thread: str) -> None:
        for text, runs in self._runs.items():
            if runs[0].edits == runs[-1].edits:
                continue
            program = text.rpartition("&& ")[2].partition(" ")[0]
            if self._examined[program] < MAX_EXAMINED:
                self._examined[program] += 1
                for earlier, later in pairwise(runs):
                    if edits := self._edits[earlier.edits : later.edits]:
                        self._examine(earlier.command, edits, later.command, host, thread)
        self._runs.clear()
        self._edits.clear()

    def candidates(self) -> list[Build]:
        """Return the builds that could be checks, those that were most often red first."""
        ranked = sorted(self._builds.values(), key=lambda x: (-x.conversations, -len(x.seconds)))
        return ranked[:MAX_CANDIDATES]

    def checks(self) -> list[Proposal]:
        often = [build for build in self.candidates() if build.conversations >= MIN_CONVERSATIONS]
        return [build.proposal() for build in often[:MAX_CHECKS]]

    def failures(self) -> list[Remark]:
        """Return the failures that came up in several conversations, each in one wording."""

        def conversations(alike: list[Remark]) -> int:
            return len({remark.thread for remark in alike})

        ranked = sorted(self._failures.values(), key=conversations, reverse=True)[:MAX_FAILURES]
        recurring = (alike for alike in ranked if conversations(alike) >= MIN_CONVERSATIONS)
        return [one._replace(text=alike[0].text) for alike in recurring for one in alike]

    def _examine(
        self, earlier: Command, edits: Sequence[Change], later: Command, host: str, thread: str
    ) -> None:
        """Learn from two runs of one command."""
        second = self._read(later)
        edited = {file for edit in edits for file in edit.files}
        is_narrow = second.parts and not _as_a_check(second, later)
        if second.only_looks or (is_narrow and not _complaints(earlier, edited)):
            return
        first = second if earlier.text == later.text else self._read(earlier)
        passes = bool(second.passed(later.status, later.output))
        failed = first.passed(earlier.status, earlier.output) is False
        may_be_one = failed and second.unknown and not second.parts
        if may_be_one and behaved_as_a_build(earlier.output, edited, passes_now=passes):
            self.learned.add(second.unknown)
            second = self._read(later)
        lines = _complaints(earlier, edited) if failed and second.parts and thread else []
        seen = Remark("conversation", where(host, earlier.at), thread, "", at=earlier.at)
        for line in lines:
            shared = " ".join(_VARYING.sub(" ", line).split())
            self._failures[shared or line].append(seen._replace(text=line, kind="failure"))
        if not (passes and (text := _as_a_check(second, later))):
            return
        build = self._builds.setdefault(text, Build(text))
        build.seconds.append(later.seconds)
        if failed and thread and edited:
            build.fixes.append(seen.sighting(next(iter(lines or _errors(earlier)), text)))
            build.suffixes.update({os.path.splitext(file)[1] for file in edited} - {""})

    def _read(self, command: Command) -> builds.Command:
        return builds.Command(encodable(command.text), command.place.folder, learned=self.learned)


def _complaints(failed: Command, edited: set[str]) -> list[str]:
    """Return the error lines that name a place in a file which was then edited."""
    named = [file for file in edited if points_at(failed.output, file)]
    lines = _errors(failed) if named else []  # which takes a millisecond
    return [line for line in lines if any(points_at(line, file) for file in named)]


def _errors(failed: Command) -> list[str]:
    lines = error_lines(encodable(failed.output), MAX_LINES_OF_A_FAILURE)
    return [failed.place.without_root(line) for line in lines]


def _as_a_check(read: builds.Command, command: Command) -> str:
    """Return the build as it runs from the project's root, or "" unless it is one whole build."""
    if len(read.parts) != 1:
        return ""
    ((folder, words),) = read.builds
    below = os.path.relpath(folder, command.place.root)
    text = shlex.join(words)
    is_narrow = read.parts[0].filters or any(map(builds.selects_files, words[1:]))
    if is_narrow or below.startswith("..") or command.place.root in text or "$" in text:
        return ""
    return text if below == "." else f"cd {shlex.quote(below)} && {text}"
