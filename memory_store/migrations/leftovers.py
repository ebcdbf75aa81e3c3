"""What earlier releases wrote into the shared files, and should not have been shared."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.git import git_text
from memory_store.project import inside
from memory_store.redact import redact, redact_for_sharing
from memory_store.root import LESSON_FILES, MEMORY_DIR

# (a field's label, how those releases opened its value, what to do)
_WRITTEN = [
    (
        "source",
        'A person said: "',
        "A person's words. Delete the line, and retire the rule unless they meant it.",
    ),
    ("source", 'A reviewer said: "', "A reviewer's words. Delete the quote."),
    (
        "halt",
        "A person rejected the work on the task: ",
        "A task's words, and in Evidence a person's reason. Delete both.",
    ),
    (
        "halt",
        r"(?:\d+ builds failed|A build failed, and was fixed with no halt,) on the task: ",
        "A task's words. Delete them.",
    ),
]
_BY_PROGRAMS = r"(?i)\W*(?:evidence|works|example)\W"
_RETIRED_BY_ONE_MACHINE = r".* retired \[(\w+)\].* its failing form has worked\s*$"
_FILE_IN_PROOF = r'(?m)^\s*"diff --git a/.* b/(.*?)",?\s*$'
_BLOB_IDS = r'\s*"index '
_TOKEN = "A long token that looks random. If it is a secret, remove it and replace it."


class Leftover(NamedTuple):
    message: str
    path: str
    line: int
    problem: bool = True


def leftovers(project: Path) -> Iterator[Leftover]:
    for name in (*LESSON_FILES, "archive.md"):
        path = f"{MEMORY_DIR}/{name}"
        for number, line in enumerate(read_text(inside(project, path)).split("\n"), 1):
            if message := _about_line(line):
                yield Leftover(message, path, number)
            elif found := re.match(_RETIRED_BY_ONE_MACHINE, line):
                advice = f"One machine retired this. To undo: reflexion retire {found[1]} --undo"
                yield Leftover(advice, path, number, problem=False)
    for proof in sorted(inside(project, f"{MEMORY_DIR}/proofs").glob("*.json")):
        with suppress(ReflexionError):  # `doctor` names a proof that cannot be read
            yield from _in_proof(project, f"{MEMORY_DIR}/proofs/{proof.name}")


def _about_line(line: str) -> str:
    for label, opening, advice in _WRITTEN:
        if re.match(rf"(?i)\W*{label}\W+{opening}", line):
            return advice
    return _TOKEN if re.match(_BY_PROGRAMS, line) and _has_a_token(line) else ""


def _in_proof(project: Path, path: str) -> Iterator[Leftover]:
    """Name its tokens, and its files that git has never had, such as a person's notes."""
    is_in_git = bool(git_text(project, "rev-parse", "HEAD"))
    for number, line in enumerate(read_text(inside(project, path)).split("\n"), 1):
        found = re.match(_FILE_IN_PROOF, line)
        if found and is_in_git and not _is_known_to_git(project, found[1]):
            advice = (
                f"It holds {found[1]}, which git does not. If that is private, delete this proof."
            )
            yield Leftover(advice, path, number, problem=False)
        elif not re.match(_BLOB_IDS, line) and _has_a_token(line):
            yield Leftover(_TOKEN, path, number)


def _is_known_to_git(project: Path, name: str) -> bool:
    tracked = git_text(project, "ls-files", "--", name)
    return bool(tracked or git_text(project, "log", "-1", "--format=%h", "--", name))


def _has_a_token(line: str) -> bool:
    return redact_for_sharing(line) != redact(line)
