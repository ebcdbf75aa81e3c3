"""Grades each line of a log by how much it says about a failure."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from memory_store.logs import patterns
from memory_store.logs.grades import (
    CAUSE,
    COMPLAINT,
    DETAIL,
    ENDING,
    MAX_LINE,
    RELAYED,
    SUMMARY,
    UNGRADED,
    WRAPPER,
    Graded,
    shorten,
)
from memory_store.logs.prefixes import unprefixed
from memory_store.logs.steps import of_failed_step, without_outlived
from memory_store.logs.tables import Lazy
from memory_store.logs.wrappers import (
    NESTED_MARK,
    is_heading,
    is_verdict,
    is_wrapper,
    own_words,
    unrelayed,
)

REMEMBERED_LOGS = 64
MAX_REMEMBERED_CHARS = 20_000
SUBJECT_REACH = 3  # lines below a cause: javac quotes the source and points into it first
MAX_LINES_IN_A_LINK = 6  # of a chain, without its stack
CAUSED_BY = "Caused by:"

_ANSI = Lazy(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # links and window titles
    r"|_[^\x07\x1b\n]*\x07"  # Buildkite's timestamps
    r"|[()][0-9A-Z]|[@-_])"  # character sets and two-byte codes
)
_REPORT_MARKS = ("E   ", "FAILED (", "FAILED test", "not ok ", "✖ failing tests")
_PYTEST_MARKS = ("E ", "E\t")
_TAP_MESSAGE_FOLLOWS = ("error: |-", "error: >-")
_SOURCE_FOLLOWS = "Failure/Error:"  # alone on its line, RSpec quotes source up to a blank line
_DETAIL_FOLLOWS = ("equal:", "attribute")
_ANY_CLASS_NAME = Lazy(r"[\w.]+(?::|$)")
_EXCEPTION_WITH_MESSAGE = Lazy(rf"{patterns.EXCEPTION}:")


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
    if _is_test_report(lines):
        return list(_Reader(in_test_report=True).read(lines))
    bare = unprefixed(lines)
    graded = list(_Reader(in_test_report=False).read(bare))
    step = of_failed_step(lines, bare, graded)
    if _is_test_report(step):
        return list(_Reader(in_test_report=True).read(step))
    return _rooted(step, without_outlived(step, [line for line in graded if step[line.number]]))


def _is_test_report(lines: Iterable[str]) -> bool:
    """Whether pytest, unittest or node:test reports a failure here, with nothing before its lines.

    What such a report quotes of other programs, with their times and labels, is not the failure.
    """
    return any(line.startswith(_REPORT_MARKS) for line in lines)


class _Reader:
    """Grades one line after another, and remembers what the lines above lead it to expect."""

    def __init__(self, *, in_test_report: bool) -> None:
        self._in_test_report = in_test_report
        self._previous = ""
        self._in_error = False
        self._in_traceback = False
        self._after_heading = False
        self._reach = 0  # how many more lines may name the last cause's subject

    def read(self, lines: Sequence[str]) -> Iterator[Graded]:
        in_source = False
        for number, line in enumerate(lines):
            text = shorten(line)
            in_source = in_source and bool(text)
            if not text or in_source or patterns.FILLERS.match(text):
                continue
            in_source = text == _SOURCE_FOLLOWS
            indented = line[0].isspace()
            grade = self._by_position(text, indented)
            if not grade and self._in_test_report:
                grade = _by_wording(text, indented)
            elif not grade:
                grade, text = self._among_wrappers(line.strip(), indented)
            self._in_error = grade in (CAUSE, DETAIL)
            self._reach = SUBJECT_REACH if grade in (CAUSE, RELAYED) else max(0, self._reach - 1)
            if grade:
                yield _without_pytest_mark(Graded(grade, number, text))

    def _by_position(self, text: str, indented: bool) -> str:
        """Return the grade that follows from the lines above, if any does."""
        previous, self._previous = self._previous, text
        ends_traceback = self._in_traceback and not indented
        if text.startswith("Traceback (most"):
            # One that pip quotes is indented as a whole, so the next line at the margin is pip's.
            self._in_traceback = self._in_test_report or not indented
        elif not indented:
            self._in_traceback = False
        awaits_panic = "panicked at" in previous and "panicked at '" not in previous
        if awaits_panic or previous in _TAP_MESSAGE_FOLLOWS:
            return CAUSE  # Rust and node:test put the message on a line of its own
        if self._in_error and (patterns.DETAILS.match(text) or previous.endswith(_DETAIL_FOLLOWS)):
            return DETAIL
        return CAUSE if ends_traceback and _ANY_CLASS_NAME.match(text) else UNGRADED

    def _among_wrappers(self, line: str, indented: bool) -> tuple[str, str]:
        """Return the grade of a line outside a test report, and the part that earns it."""
        after_heading = self._after_heading
        said = unrelayed(line)
        text = shorten(said.removeprefix(NESTED_MARK) if after_heading else said)
        self._after_heading = is_heading(text.removeprefix(NESTED_MARK))
        if self._after_heading or patterns.WRAPPERS.match(text):
            return WRAPPER, shorten(line)
        is_aside = patterns.ASIDES.match(text) or (said != line and patterns.ASIDES.match(line))
        if is_aside or not text or (after_heading and patterns.INTERLUDE.match(text)):
            self._after_heading = after_heading and not is_aside
            return UNGRADED, text
        if patterns.ENDINGS.match(text) or (is_verdict(text) and not patterns.NOISE.match(text)):
            self._after_heading = after_heading and is_link(said)  # a deeper reason may follow
            by_a_tool = after_heading or said != line or patterns.CAUSES.match(text)
            return WRAPPER if by_a_tool else ENDING, shorten(line)
        if after_heading:
            return CAUSE, text
        if self._reach and patterns.SUBJECTS.match(text):
            return DETAIL, text
        return _of_message(line, text, indented, is_relayed=said != line)


def _of_message(line: str, text: str, indented: bool, *, is_relayed: bool) -> tuple[str, str]:
    """Grade `text`, which is what the line says behind the marks of its relays, if it has any."""
    grade = _by_wording(text, indented)
    if grade != SUMMARY and patterns.NOISE.match(text):
        # Gradle marks a reason as pytest marks a line of source.
        return COMPLAINT if is_link(text) and _complains(text) else UNGRADED, text
    if grade == CAUSE or patterns.TOOL_CAUSES.match(text):
        return CAUSE, text
    if grade != SUMMARY and is_relayed:
        # The mark stays if there is room, so that the line reads the same when it is stored.
        return RELAYED, line if len(line) <= MAX_LINE else text
    is_finding = not indented and patterns.FINDING.match(text)
    return COMPLAINT if is_finding else grade, text


def _by_wording(text: str, indented: bool) -> str:
    """Return the grade of a line in one of the common forms."""
    if text.startswith(_PYTEST_MARKS):
        return CAUSE
    if patterns.SUMMARIES.match(text):
        return SUMMARY
    if text in _TAP_MESSAGE_FOLLOWS or patterns.NOISE.match(text):
        return UNGRADED
    quoted_source = indented and text.startswith("assert")  # as in a traceback
    if patterns.CAUSES.match(text) and not quoted_source:
        by_a_wrapper = patterns.WRAPPERS.match(text) or patterns.ENDINGS.match(text)
        return WRAPPER if by_a_wrapper and not indented else CAUSE
    return COMPLAINT if _complains(text) else UNGRADED


def _complains(text: str) -> bool:
    return bool(patterns.COMPLAINT_WORD.compiled.search(text.lower()))


def _without_pytest_mark(line: Graded) -> Graded:
    """The mark goes only where the line still reads as a cause without it."""
    if not line.text.startswith(_PYTEST_MARKS):
        return line
    text = line.text[1:].lstrip()
    # Of a syntax error, pytest prints the file and the source first, and the exception last.
    if text.startswith('File "'):
        return line._replace(grade=DETAIL)
    if _EXCEPTION_WITH_MESSAGE.match(text) or (line.grade == CAUSE and patterns.CAUSES.match(text)):
        return Graded(CAUSE, line.number, text)
    return line


def is_link(text: str) -> bool:
    """Whether the line gives the reason for one above it, as Gradle's "> Reason" does."""
    return text.startswith(NESTED_MARK) and text[2:3].isupper()


def _rooted(bare: Sequence[str], graded: list[Graded]) -> list[Graded]:
    """Return the graded lines, with the first cause replaced by the root of its chain.

    Gradle, Java and cargo first say what failed, and then why. The first link is the same for many
    failures: a dependency cannot be resolved, be it for a password or a certificate.
    """
    first = next((line for line in graded if line.grade == CAUSE), None)
    if not first:
        return graded
    # A host's name or a class alone cannot stand for the failure.
    links = _links(bare, first.number)
    telling = [link for link in links if " " in link.text.removeprefix(f"{CAUSED_BY} ")]
    if not telling:
        return graded
    root = telling[-1]
    # The mark stays, so that the line reads as a link when it is stored.
    marked = shorten(bare[first.number])
    outer = Graded(DETAIL, first.number, marked if is_link(marked) else first.text)
    return [outer, root, *(line for line in graded if line.number > root.number)]


def _links(bare: Sequence[str], start: int) -> Iterator[Graded]:
    """Yield the reasons below a cause: each "Caused by:", and each "> reason" that is deeper."""
    in_gradle = is_link(bare[start].lstrip()) or bare[start - 1].endswith("What went wrong:")
    depth = bare[start].find(NESTED_MARK) if is_link(bare[start].lstrip()) else -1
    other_lines = 0
    for number in range(start + 1, len(bare)):
        text = shorten(own_words(bare[number]))
        follows_heading = bare[number - 1].strip() == CAUSED_BY
        if follows_heading or (text.startswith(CAUSED_BY) and patterns.CAUSES.match(text)):
            other_lines = 0
            yield Graded(CAUSE, number, text)
        elif in_gradle and is_link(text) and bare[number].find(NESTED_MARK) > depth:
            other_lines, depth = 0, bare[number].find(NESTED_MARK)
            if not is_wrapper(text):
                yield Graded(CAUSE, number, shorten(text.removeprefix(NESTED_MARK)))
        elif not text.startswith(("at ", "... ")):
            other_lines += 1
            starts_another = is_link(text) or text == "* Try:" or patterns.CAUSES.match(text)
            if other_lines > MAX_LINES_IN_A_LINK or starts_another:
                return
