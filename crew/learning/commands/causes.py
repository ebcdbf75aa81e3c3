"""Why a command failed, as far as its output says. Only some causes lie in the command itself."""

import re
from typing import Literal

from memory_store.logs.failure import MAX_LINE, strip_ansi
from memory_store.logs.reports import read_report

Cause = Literal[
    "missing",  # the program is not there
    "passing",  # the network, a lock or a busy port: a later try may work as it is
    "refused",  # the program does not know this word, or does not work on this project
    "code",  # it ran, and found fault with the project's code
    "other",
]
NOT_FOUND_STATUS = 127

# How programs word their errors. Each is searched for in one line, whatever its case.
NOT_FOUND = r"command not found|: not found$|executable file not found|is not recognized as"
PASSING = (
    r"connection (?:refused|reset|closed)|already (?:in use|allocated|running)"
    r"|\b(?:failed|unable|could ?n[o']t) (?:to )?(?:connect(?! to display)|resolve host)"
    r"|\bE(?:CONN\w+|TIMEDOUT|AI_AGAIN|ADDRINUSE|BUSY|NOSPC)\b|no space left"
    r"|\btimed out\b|\bi/o timeout\b|temporar(?:y|ily)|try again later"
    r"|rate limit|too many requests|service unavailable|bad gateway"
    r"|\b(?:get|acquir|obtain|wait)\w* (?:\w+ ){0,3}lock\b|\.lock'?: file exists|is locked"
    r"|no response|not (?:yet )?ready|is starting"
)
_WHAT_IS_TYPED = (
    r"\b(?:(?:sub)?command|option|arg(?:ument)?|flag|switch|task|target|script|choice|parameter"
    r"|phase|goal|recipe|file type)s?\b|(?<![\w-])--\w"
)
_NOT_KNOWN = (
    r"(?:\b|(?=n't))(?:unknown|unrecogni[sz]ed|undefined|invalid|illegal|unexpected|missing|bad"
    r"|ambiguous|no such|removed|replaced|renamed|deprecated|(?:not|n't|cannot)(?: be| a)? "
    r"(?:found|find|exist|defined|recogni[sz]ed|supported|allowed|expected|valid|contain|know))\b"
)
ASKS_WHICH = r"\bmore than one\b|\b(?:determine|specify) which\b"
NO_PROJECT = (  # which holds for all that the tool does here
    r"(?:could ?n[o']t|cannot|unable to) (?:find|read|locate) (?:an? )?(?:\w+ )?"
    r"\S*(?:\.(?:json|toml|mod|xml|swift)|file\b|config|schema|project)|no makefile found"
)
NO_TERMINAL = r"is not a tty"  # which refuses `-t`
REFUSED = (
    rf"{_NOT_KNOWN}.*(?:{_WHAT_IS_TYPED})|(?:{_WHAT_IS_TYPED}).*{_NOT_KNOWN}"
    r"|\bdid you mean\b|^\s*usage(?: error)?:|is not an? [\w -]*command"
    r"|\bunsupported\b|\bno longer\b"
    r"""|no rule to make target '[\w-]+'\.|^\S*python[\d.]*: no module named|^sed: \d+: \""""
    rf"|{ASKS_WHICH}|{NO_PROJECT}|{NO_TERMINAL}"
)
# The place or the way that it was started can cause these.
CANNOT_LOAD = r"no module named|\bImportError\b|cannot find (?:module|package)|\bLoadError\b"
FAILED_TESTS = (
    r"\b[1-9]\d* (?:failed|failing|failures?)\b(?!:)|\bfailures: [1-9]"
    r"|^(?-i:FAILED |--- FAIL)|\bassert(?:ion)?(?:error)?\b"
)
DIAGNOSTICS = (
    r"^\W*(?:\w+: )?\S+\.\w+[:(]\[?\d+|^\s*\d+:\d+ +(?:error|warning) "  # at a place
    r"|^error\[E\d+\]|^Traceback \(most recent|would (?:be )?reformat|code style issues"
)


def cause_of(program: str, status: int | None, output: str) -> Cause:
    """Return why the call of `program` failed."""
    output = strip_ansi(output)
    if is_missing(program, status, output):
        return "missing"
    if said(PASSING, output):
        return "passing"
    if _tests_failed(output) or (said(DIAGNOSTICS, output) and not said(CANNOT_LOAD, output)):
        return "code"
    return "refused" if said(REFUSED, output) else "other"


def is_missing(program: str, status: int | None, output: str) -> bool:
    """Whether the shell has not found the program. Its exit status says so in any language."""
    lines = output.splitlines() if status == NOT_FOUND_STATUS else said(NOT_FOUND, output)
    return any(_is_about(program, line) for line in lines)


def said(wording: str, output: str) -> list[str]:
    """Return the lines of the output that have this wording."""
    pattern = re.compile(wording, re.IGNORECASE)
    return [line for line in output.splitlines() if pattern.search(line[:MAX_LINE])]


def names(text: str, word: str) -> bool:
    """Whether the word stands in the text by itself, and not as a part of another."""
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def ran_tests(output: str) -> bool:
    """Whether the output reports on tests that were run, whatever came of them."""
    report = read_report(output)
    if not report or report.ran == 0:
        return False
    failures = (failure for run in report.failures_by_run for failure in run)
    return bool(report.passed) or any(not failure.whole_file for failure in failures)


def _is_about(program: str, line: str) -> bool:
    """Whether a shell's complaint has the program as one of its fields, between colons."""
    fields = re.split(r": | is not ", line)
    return any(field.strip(" '\"\u2018\u2019") == program for field in fields)


def _tests_failed(output: str) -> bool:
    report = read_report(output)
    if report and report.failed:
        return ran_tests(output)
    return bool(said(FAILED_TESTS, output))
