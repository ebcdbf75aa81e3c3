"""Decides whether two failures are the same. A failure is a log, or its error lines."""

from collections.abc import Sequence
from itertools import product

from memory_store.logs.error_line import is_stock, names_a_test, same_line, shape
from memory_store.logs.excerpts import ERROR_LINES, error_lines
from memory_store.logs.grades import CAUSE, ENDING, WRAPPER
from memory_store.logs.grading import CAUSED_BY, grade_lines, is_link, strip_ansi
from memory_store.logs.patterns import SUBJECTS, SUMMARIES
from memory_store.logs.tables import Lazy
from memory_store.logs.wrappers import NESTED_MARK, is_wrapper, own_words

_AROUND_A_TEST_NAME = Lazy(
    r"^not ok \d+ - "  # its number in TAP
    r"| - .*"  # pytest's message
    r"| \([\d.]+m?s\)"  # its duration
)
_POSITION = Lazy(r"^\d+: +| line \d+")


def fingerprint(failure: str | Sequence[str]) -> str:
    """Return the failure's most decisive line, without names, paths and numbers."""
    lines = _as_error_lines(failure)
    return shape(lines[0]) if lines else ""


def same_failure(
    one: str | Sequence[str], other: str | Sequence[str], *, related_work: bool = False
) -> bool:
    """Whether two failures are surely of one kind. In doubt they are not.

    Equal lines such as `assert 1 == 2` say too little, unless they come from `related_work`.
    """
    ours = _as_error_lines(one)
    theirs = _as_error_lines(other)
    if related_work and ours == theirs:
        return not _is_a_guess(ours)
    # A hook compares the error lines of many builds, and this spares it the tables for most.
    are_lists = not (isinstance(one, str) or isinstance(other, str))
    may_share = not are_lists or any(same_line(a, b) for a, b in product(ours, theirs))
    if may_share and _share_a_cause(_Stated(one, ours), _Stated(other, theirs)):
        return True
    failed_in_both = failed_tests(ours) & failed_tests(theirs)
    return bool(failed_in_both) and fingerprint(ours) == fingerprint(theirs)


class _Stated:
    """What one failure gives as its causes."""

    def __init__(self, failure: str | Sequence[str], errors: Sequence[str]) -> None:
        lines = strip_ansi(failure).strip().splitlines() if isinstance(failure, str) else errors
        # Stored evidence opens with its decisive line, which may be told only by a lost heading.
        self.opening = _telling(lines[:1]) if len(lines) <= ERROR_LINES else []
        self.causes = _causes(errors)
        # The outer links of a chain count only against evidence that knows no deeper reason.
        self.links: list[str] = []
        if _is_chain(errors):
            self.causes = self.opening = list(errors[:1])
            self.links = [line.removeprefix(NESTED_MARK) for line in errors[1:]]
        subjects = filter(SUBJECTS.match, map(own_words, errors))
        self.subjects = {_POSITION.compiled.sub("", line) for line in subjects}


def _share_a_cause(one: _Stated, other: _Stated) -> bool:
    pairs = [
        *product(one.causes, other.causes + other.opening),
        *product(one.opening, other.causes + other.links),
        *product(one.links, other.opening),
    ]
    if one.subjects and other.subjects and one.subjects.isdisjoint(other.subjects):
        pairs = [(ours, theirs) for ours, theirs in pairs if not is_stock(ours)]
    return any(same_line(ours, theirs) for ours, theirs in pairs)


def _is_chain(lines: Sequence[str]) -> bool:
    """Whether the lines are a root and, below it, the link that it explains."""
    if not lines or is_link(lines[0]):
        return False
    return lines[0].startswith(CAUSED_BY) or any(map(is_link, lines[1:]))


def _as_error_lines(failure: str | Sequence[str]) -> list[str]:
    if not isinstance(failure, str):
        return list(failure)
    lines = failure.strip().splitlines()
    is_stored_chain = len(lines) <= ERROR_LINES and _is_chain(lines) and not is_wrapper(lines[0])
    return lines if is_stored_chain else error_lines(failure)


def _causes(errors: Sequence[str]) -> list[str]:
    """Return the stated causes, or else the first line unless it tells of no cause."""
    graded = [line.text for line in grade_lines(errors) if line.grade == CAUSE]
    stated = [line for line in graded if not is_wrapper(line)]
    return stated if stated or _is_a_guess(errors) else _telling(errors[:1])


def _is_a_guess(errors: Sequence[str]) -> bool:
    """Whether these are a wrapper's lines, with at most what happened to stand near them."""
    if all(map(is_wrapper, errors)):
        return True
    grades = {line.grade for line in grade_lines(errors)}
    return any(map(is_wrapper, errors)) and bool(grades) and grades <= {WRAPPER, ENDING}


def _telling(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not (SUMMARIES.match(line) or is_wrapper(line))]


def failed_tests(lines: Sequence[str]) -> set[str]:
    named = [line for line in map(own_words, lines) if names_a_test(line) and not is_wrapper(line)]
    return {_AROUND_A_TEST_NAME.compiled.sub("", line) for line in named}
