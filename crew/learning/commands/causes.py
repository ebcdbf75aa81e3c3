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

# Each table holds (pattern, a line that it knows).
NOT_FOUND = [
    (r"command not found", "zsh: command not found: python"),
    (r": not found$", "sh: 1: python: not found"),
    (r"executable file not found", 'exec: "python": executable file not found in $PATH'),
    (r"is not recognized as", "'python3' is not recognized as an internal or external command,"),
]
PASSING = [
    (r"connection (?:refused|reset|closed)", "psql: error: connection refused"),
    (
        r"\b(?:failed|unable|could ?n[o']t) (?:to )?(?:connect(?! to display)|resolve host)",
        "Failed to connect to",
    ),
    (r"\bE(?:CONN\w+|TIMEDOUT|AI_AGAIN|ADDRINUSE|BUSY|NOSPC)\b", "npm error code ECONNRESET"),
    (r"\btimed out\b|\bi/o timeout\b", "ReadTimeoutError: Read timed out."),
    (r"already (?:in use|allocated|running)", "OSError: [Errno 98] Address already in use"),
    (r"temporar(?:y|ily)|try again later", "Temporary failure in name resolution"),
    (r"rate limit|too many requests", "HTTP 429 Too Many Requests"),
    (r"service unavailable|bad gateway", "503 Service Unavailable"),
    (r"\b(?:get|acquir|obtain|wait)\w* (?:\w+ ){0,3}lock\b", "Error acquiring the state lock"),
    (r"\.lock'?: file exists|is locked", "sqlite3.OperationalError: database is locked"),
    (r"no response|not (?:yet )?ready|is starting", "localhost:5432 - no response"),
    (r"no space left", "OSError: [Errno 28] No space left on device"),
]
_WHAT_IS_TYPED = (
    r"\b(?:(?:sub)?command|option|arg(?:ument)?|flag|switch|task|target|script|choice|parameter"
    r"|phase|goal|recipe|file type)s?\b|(?<![\w-])--\w"
)
_NOT_KNOWN = (
    r"(?:\b|(?=n't))(?:unknown|unrecogni[sz]ed|undefined|invalid|illegal|unexpected|missing|bad"
    r"|ambiguous|no such|removed|replaced|renamed|deprecated|(?:not|n't|cannot)(?: be| a)? "
    r"(?:found|find|exist|defined|recogni[sz]ed|supported|allowed|expected|valid|contain|know))\b"
)
ASKS_WHICH = [
    (r"\bmore than one\b|\b(?:determine|specify) which\b", "Specify which project file to use"),
]
NO_PROJECT = [  # which holds for all that the tool does here
    (
        r"(?:could ?n[o']t|cannot|unable to) (?:find|read|locate) (?:an? )?(?:\w+ )?"
        r"\S*(?:\.(?:json|toml|mod|xml|swift)|file\b|config|schema|project)|no makefile found",
        "npm error enoent Could not read package.json",
    ),
]
NO_TERMINAL = [(r"is not a tty", "the input device is not a TTY")]  # which refuses `-t`
REFUSED = [
    (rf"{_NOT_KNOWN}.*(?:{_WHAT_IS_TYPED})", "pytest: error: unrecognized arguments: --cov"),
    (rf"(?:{_WHAT_IS_TYPED}).*{_NOT_KNOWN}", "Task 'tests' not found in root project 'tides'."),
    (r"\bdid you mean\b|^\s*usage(?: error)?:", "usage: date [-jnRu] [-r seconds]"),
    *ASKS_WHICH,
    (r"is not an? [\w -]*command", "docker: 'compose' is not a docker command."),
    (r"no rule to make target '[\w-]+'\.", "make: *** No rule to make target 'test'.  Stop."),
    (r"^\S*python[\d.]*: no module named", "/usr/bin/python3: No module named pytest"),
    (r"\bunsupported\b|\bno longer\b", 'npm error Unsupported URL Type "workspace:": workspace:*'),
    (r'^sed: \d+: "', 'sed: 1: "setup.py": unterminated substitute pattern'),
    *NO_PROJECT,
    *NO_TERMINAL,
]
CANNOT_LOAD = [  # which the place or the way that it was started can cause
    (r"no module named|\bImportError\b", "E   ModuleNotFoundError: No module named 'harbour'"),
    (r"cannot find (?:module|package)|\bLoadError\b", "Error: Cannot find module 'express'"),
]
FAILED_TESTS = [
    (r"\b[1-9]\d* (?:failed|failing|failures?)\b(?!:)", "12 examples, 1 failure"),
    (r"\bfailures: [1-9]", "Tests run: 4, Failures: 1, Errors: 0, Skipped: 0"),
    (r"^(?-i:FAILED |--- FAIL)|\bassert(?:ion)?(?:error)?\b", "E   assert 2 == 3"),
]
DIAGNOSTICS = [
    (r"^\W*(?:\w+: )?\S+\.\w+[:(]\[?\d+", "src/a.ts(1,1): error TS2304: Cannot find name 'x'."),
    (r"^\s*\d+:\d+ +(?:error|warning) ", "  3:7  error  'x' is never used"),
    (r"^error\[E\d+\]", "error[E0425]: cannot find value `depth` in this scope"),
    (r"^Traceback \(most recent", "Traceback (most recent call last):"),
    (r"would (?:be )?reformat|code style issues", "Would reformat: src/tides.py"),
]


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


def said(table: list[tuple[str, str]], output: str) -> list[str]:
    """Return the lines of the output that the table knows."""
    pattern = re.compile("|".join(pattern for pattern, _ in table), re.IGNORECASE)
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
