"""Whether a command worked. Where a pipe or a host hides its exit status, the output tells."""

from __future__ import annotations

import re
from collections import namedtuple

from memory_store.logs.builds import SAYS_PASSED, Command
from memory_store.logs.shell_words import steps

REACH = 8  # how many commands after a failure its replacement may come
STOPPED = (124, 130, 137, 141, 143)  # by a time limit, a signal or a closed pipe
MAX_READ_CHARS = 2_000  # at each end of the output, where a program that gives up says why

REFUSALS = ("not found", "unknown", "unrecogni", "invalid", "illegal", "usage", "is not", "sed: ")
_SIGNS = (
    *REFUSALS,
    *("err", "fail", "fatal", "panic", "exception", "abort", "denied", "missing", "unable"),
    *("not ", "n't", "no ", "unexpected", "unsupported", "undefined", "deprecat", "did you mean"),
)
_AN_ERROR = r"(?m)^\W*(?:\w+: )?(?:(?i:error|fatal)\b|[\w:.]+Error:)"


class Ran(namedtuple("Ran", "command folder status output ok")):
    """A command that has ended. Make one with `ran`."""

    command: str
    folder: str  # where it started, as an absolute path
    status: int | None
    output: str
    ok: bool | None  # None if that cannot be told


def ran(command: str, folder: str, status: int | None, output: str) -> Ran:
    return Ran(command, folder, status, output, _worked(command, folder, status, output))


def _worked(command: str, folder: str, status: int | None, output: str) -> bool | None:
    if status in STOPPED:
        return None
    if status:
        return False
    operators = [step.operator for step in steps(command)]
    if status == 0 and "&" not in operators and set(operators[:-1]) <= {"&&"}:
        return True
    passed = _worked_by_output(Command(command, folder), output)
    # After `||` or `&`, silence does not mean that it worked.
    return None if passed and {"||", "&"}.intersection(operators) else passed


def signs_in(output: str) -> tuple[str, ...]:
    """Return the words by which the ends of an output may tell of a failure. It takes no time."""
    text = _ends(output).lower()
    return tuple([sign for sign in _SIGNS if sign in text])


def _ends(output: str) -> str:
    return f"{output[:MAX_READ_CHARS]}\n{output[MAX_READ_CHARS:][-MAX_READ_CHARS:]}"


def _worked_by_output(command: Command, output: str) -> bool | None:
    signs = signs_in(output)
    # What a command only looks at may hold any word.
    if not signs or (command.only_looks and "not found" not in signs):
        return True
    from crew.learning.commands import causes  # which is too slow for the hook after every command

    start = output[:MAX_READ_CHARS]
    if causes.said(causes.NOT_FOUND, start):
        return False
    ends = _ends(output)
    passed = command.passed(None, ends)
    if command.only_looks or (passed and causes.said("|".join(SAYS_PASSED), ends)):
        return True
    if passed is False or causes.said(causes.REFUSED, start) or re.search(_AN_ERROR, ends):
        return False
    return None if "fail" in signs else True
