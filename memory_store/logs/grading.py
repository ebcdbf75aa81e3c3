"""Grades each line of a log by how much it says about a failure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from memory_store.logs.asides import ASIDE_LINE, ECHO_LINE, RELAYED_ASIDE
from memory_store.logs.bystanders import without_bystanders
from memory_store.logs.chains import is_link, is_nested_reason, rooted
from memory_store.logs.grades import (
    CAUSE,
    COMPLAINT,
    DETAIL,
    ENDING,
    MAX_LINE,
    NESTED_MARK,
    RELAYED,
    REMARK,
    SUMMARY,
    UNGRADED,
    WRAPPER,
    Graded,
    shorten,
)
from memory_store.logs.headings import INTERLUDE_LINE
from memory_store.logs.line_patterns import (
    CAUSE_LINE,
    COMPLAINT_WORD,
    DETAIL_LINE,
    EXCEPTION,
    FILLER_LINE,
    NOISE_LINE,
    SUMMARY_LINE,
    WORTH_A_LOOK,
)
from memory_store.logs.prefixes import unprefixed
from memory_store.logs.relays import QUOTE, RELAY
from memory_store.logs.steps import harmless_lines
from memory_store.logs.symptoms import cites_the_system, has_phrase
from memory_store.logs.tables import Lazy
from memory_store.logs.tool_patterns import (
    EARLY_DETAIL_LINE,
    SUBJECT_LINE,
    TOOL_CAUSE_LINE,
    TOOL_DETAIL_LINE,
    has_tool_word,
)
from memory_store.logs.verdicts import is_verdict
from memory_store.logs.wrapper_patterns import ENDING_LINE, WRAPPER_LINE
from memory_store.logs.wrappers import is_heading, is_listed_wrapper, unrelayed

REMEMBERED_LOGS = 64
MAX_REMEMBERED_CHARS = 20_000
SUBJECT_REACH = 3  # lines below a cause: javac quotes the source and points into it first

_ANSI = Lazy(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # links and window titles
    r"|_[^\x07\x1b\n]*\x07"  # Buildkite's timestamps
    r"|[()][0-9A-Z]|[@-_])"  # character sets and two-byte codes
)
_TAP_MESSAGE_FOLLOWS = ("error: |-", "error: >-")
_SOURCE_FOLLOWS = "Failure/Error:"  # alone on its line, RSpec quotes source up to a blank line
_REPORT_MARKS = (
    "E   ",
    "FAILED (",
    "FAILED test",
    "not ok ",
    "# fail ",
    "\u2139 fail ",
    "✖ failing tests",
)
_NO_FAILURES = ("# fail 0", "\u2139 fail 0")
_DETAIL_FOLLOWS = ("equal:", "attribute")
# These two are seldom needed, so they are compiled on first use.
_ANY_CLASS_NAME = r"[\w.]+(?::|$)"
_EXCEPTION_WITH_MESSAGE = rf"{EXCEPTION}:"


def strip_ansi(text: str) -> str:
    return _ANSI.compiled.sub("", text) if "\x1b" in text else text


def grade_lines(lines: Iterable[str]) -> list[Graded]:
    """Return the lines that bear on a failure, in order, and without their prefixes."""
    log = tuple(lines)
    if sum(map(len, log)) > MAX_REMEMBERED_CHARS:
        return _graded(log)
    return list(_remembered(log))


@lru_cache(maxsize=REMEMBERED_LOGS)
def _remembered(log: Sequence[str]) -> Sequence[Graded]:
    """One failure is asked for its errors, searched for and compared, all from the same lines."""
    return _graded(log)


def _graded(lines: Sequence[str]) -> list[Graded]:
    if not _is_test_report(lines):
        lines = _of_failed_steps(lines)
    if _is_test_report(lines):
        return list(_read(lines, in_test_report=True))
    graded = list(_read(lines, in_test_report=False))
    return rooted(lines, without_bystanders(lines, graded))


def _of_failed_steps(lines: Sequence[str]) -> list[str]:
    """Return the lines without their prefixes, and blank where their step did not fail."""
    bare = unprefixed(lines)
    harmless = harmless_lines(lines, bare)
    return ["" if number in harmless else line for number, line in enumerate(bare)]


def _read(lines: Sequence[str], *, in_test_report: bool) -> Iterator[Graded]:
    reader = _Reader(in_test_report=in_test_report)
    for number, line in enumerate(lines):
        grade, text = reader.read(line)
        if grade:
            yield _corrected(grade, number, text)


def _is_test_report(lines: Iterable[str]) -> bool:
    """Whether pytest, unittest or node:test reports a failure here, with nothing before its lines.

    What such a report quotes of other programs, with their times and labels, is not the failure.
    """
    return any(line.startswith(_REPORT_MARKS) and line not in _NO_FAILURES for line in lines)


class _Reader:
    """Grades one line after another, and remembers what the lines above lead it to expect."""

    def __init__(self, *, in_test_report: bool) -> None:
        self._in_test_report = in_test_report
        self._previous = ""
        self._in_error = False
        self._in_traceback = False
        self._after_heading = False
        self._in_source = False
        self._reach = 0  # how many more lines may name the last cause's subject

    def read(self, line: str) -> tuple[str, str]:
        """Return the line's grade, and the part of it that earned the grade."""
        text = shorten(line)
        self._in_source = self._in_source and bool(text)
        if not text or self._in_source or FILLER_LINE.match(text):
            return UNGRADED, text
        indented = line[0].isspace()
        ends_traceback = self._in_traceback and not indented
        grade = _grade_by_position(text, self._previous, self._in_error, ends_traceback)
        self._previous = text
        self._follow_traceback(text, indented)
        if not grade and self._in_test_report:
            grade = _grade_in_test_report(text, indented)
        elif not grade:
            grade, text = self._grade_unquoted(line.strip(), indented)
        self._in_error = grade in (CAUSE, DETAIL)
        self._reach = SUBJECT_REACH if grade in (CAUSE, RELAYED) else max(0, self._reach - 1)
        return grade, text

    def _follow_traceback(self, text: str, indented: bool) -> None:
        if text.startswith("Traceback (most"):
            # One that pip quotes is indented as a whole, so the next line at the margin is pip's.
            self._in_traceback = self._in_test_report or not indented
        elif not indented:
            self._in_traceback = False

    def _grade_unquoted(self, line: str, indented: bool) -> tuple[str, str]:
        """Grade the line behind a mark such as "[INFO]", where a mere complaint is routine."""
        quote = QUOTE.match(line)
        if not quote:
            return self._grade_with_tools(line, indented)
        said = line[quote.end() :]
        if not any(map(str.isalpha, said)):
            return UNGRADED, said
        grade, text = self._grade_with_tools(said, indented)
        if grade in (COMPLAINT, REMARK, SUMMARY):
            grade = UNGRADED
        return grade, text

    def _grade_with_tools(self, line: str, indented: bool) -> tuple[str, str]:
        after_heading = self._after_heading
        if not (after_heading or self._in_error or self._reach or _may_matter(shorten(line))):
            return UNGRADED, ""
        said = unrelayed(line)
        text = shorten(said.removeprefix(NESTED_MARK) if after_heading else said)
        if after_heading and INTERLUDE_LINE.match(text) and not is_heading(text):
            return UNGRADED, text
        self._after_heading = is_heading(text.removeprefix(NESTED_MARK))
        self._in_source = text == _SOURCE_FOLLOWS
        if self._after_heading or WRAPPER_LINE.match(text):
            return WRAPPER, shorten(line)
        if ENDING_LINE.match(text) or _is_a_tools_verdict(text):
            self._after_heading = after_heading and is_link(said)  # a deeper reason may follow
            by_a_tool = after_heading or said != line
            return _grade_of_ending(text, by_a_tool=by_a_tool), shorten(line)
        return self._grade_own_line(line, text, indented, after_heading)

    def _grade_own_line(
        self, line: str, text: str, indented: bool, after_heading: bool
    ) -> tuple[str, str]:
        """Grade a line that is neither a wrapper's nor a heading."""
        is_relayed = bool(RELAY.match(shorten(line)))
        if not text or ASIDE_LINE.match(text) or (is_relayed and RELAYED_ASIDE.match(text)):
            return UNGRADED, text
        if after_heading:
            return CAUSE, text
        if ECHO_LINE.match(text):
            return UNGRADED, text
        if self._adds_to_cause(text):
            return DETAIL, text
        if is_nested_reason(text) and COMPLAINT_WORD.search(text):
            return COMPLAINT, text
        return _grade_of_message(line, text, indented, is_relayed)

    def _adds_to_cause(self, text: str) -> bool:
        if self._reach and SUBJECT_LINE.match(text):
            return True
        return bool(self._in_error and (is_nested_reason(text) or TOOL_DETAIL_LINE.match(text)))


def _may_matter(text: str) -> bool:
    if WORTH_A_LOOK.search(text.lower()) or has_tool_word(text):
        return True
    return has_phrase(text) or cites_the_system(text) or is_verdict(text)


def _grade_in_test_report(text: str, indented: bool) -> str:
    grade = _grade_by_wording(text, indented)
    is_outside = not indented and not _has_pytest_mark(text)
    if grade in (CAUSE, COMPLAINT) and is_outside and is_listed_wrapper(text):
        return WRAPPER
    return grade


def _is_a_tools_verdict(text: str) -> bool:
    return is_verdict(text) and not (ASIDE_LINE.match(text) or NOISE_LINE.match(text))


def _grade_of_ending(text: str, *, by_a_tool: bool) -> str:
    return WRAPPER if by_a_tool or CAUSE_LINE.match(text) else ENDING


def _grade_of_message(line: str, text: str, indented: bool, is_relayed: bool) -> tuple[str, str]:
    """Grade `text`, which is what the line says behind the marks of its relays, if it has any."""
    grade = _grade_by_wording(text, indented)
    if grade != SUMMARY and NOISE_LINE.match(text):
        return UNGRADED, text
    if grade == CAUSE or TOOL_CAUSE_LINE.match(text):
        return CAUSE, text
    if grade != SUMMARY and cites_the_system(text):
        return CAUSE, text
    if EARLY_DETAIL_LINE.match(text):
        return DETAIL, text
    if is_relayed and grade != SUMMARY:
        # The mark stays if there is room, so that the line reads the same when it is stored.
        return RELAYED, line if len(line) <= MAX_LINE else text
    if not grade and has_phrase(text):
        grade = REMARK
    return grade, text


def _grade_by_position(text: str, previous: str, in_error: bool, ends_traceback: bool) -> str:
    """Return the grade that follows from the lines above, if any does."""
    awaits_panic = "panicked at" in previous and "panicked at '" not in previous
    if awaits_panic or previous in _TAP_MESSAGE_FOLLOWS:
        return CAUSE  # Rust and node:test put the message on a line of its own
    if in_error and (DETAIL_LINE.match(text) or previous.endswith(_DETAIL_FOLLOWS)):
        return DETAIL
    if ends_traceback and re.match(_ANY_CLASS_NAME, text):
        return CAUSE
    return UNGRADED


def _grade_by_wording(text: str, indented: bool) -> str:
    if not WORTH_A_LOOK.search(text.lower()) or text in _TAP_MESSAGE_FOLLOWS:
        return UNGRADED
    if _has_pytest_mark(text):
        return CAUSE
    if SUMMARY_LINE.match(text):
        return SUMMARY
    if NOISE_LINE.match(text):
        return UNGRADED
    quoted_source = indented and text.startswith("assert")  # as in a traceback
    if CAUSE_LINE.match(text) and not quoted_source:
        return CAUSE
    return COMPLAINT if COMPLAINT_WORD.search(text) else UNGRADED


def _corrected(grade: str, number: int, text: str) -> Graded:
    """Return the graded line, allowing for the way in which pytest prints an error."""
    marked = _has_pytest_mark(text)
    unmarked = text[1:].lstrip() if marked else text
    # Of a syntax error, pytest prints the file and the source first, and the exception last.
    if grade == DETAIL and marked and re.match(_EXCEPTION_WITH_MESSAGE, unmarked):
        grade = CAUSE
    elif grade == CAUSE and unmarked.startswith('File "'):
        grade = DETAIL
    # The mark goes only where the line still reads as a cause without it.
    if grade == CAUSE and CAUSE_LINE.match(unmarked):
        text = unmarked
    return Graded(grade, number, text)


def _has_pytest_mark(text: str) -> bool:
    return text.startswith(("E ", "E\t"))
