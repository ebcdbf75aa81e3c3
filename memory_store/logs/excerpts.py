"""Cuts a log down: to the lines that decide it, or to an excerpt around them."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator, Sequence

from memory_store.logs.error_line import is_bare, names_a_test, shape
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
from memory_store.logs.grading import grade_lines, strip_ansi
from memory_store.logs.prefixes import without_prefix
from memory_store.logs.tables import Lazy
from memory_store.logs.wrappers import is_wrapper

ERROR_LINES = 6
ERRORS_IN_EXCERPT = 8
CAUSES_COMPARED = 200
DETAILS_OF_FIRST_CAUSE = 2
DETAIL_REACH = 6  # lines below a cause
ENDING_REACH = 10  # lines above a wrapper's line
CONTEXT_REACH = 40  # lines above an error
LONG_LOG_LINES = 60
_GAP = "[...]\n"
_MESSAGE = Lazy(
    r"(?![A-Z]+:|(?i:warning|note)|[A-Z][a-z]+ing )"  # neither a remark nor progress
    r"(?:[\w./-]\S* ?[:\uff1a] ?\S+ \S"  # who: what
    r"|[A-Z][a-z]+ \S+ \S)"  # a sentence
)

Reduced = namedtuple("Reduced", "errors excerpt has_cause")


def error_lines(log: str, limit: int = ERROR_LINES) -> list[str]:
    """Return the decisive lines, most decisive first. Each is a piece of the log, verbatim."""
    lines = strip_ansi(log).splitlines()
    errors = _decisive(lines, grade_lines(lines), limit)
    return list(errors.values())


def excerpt(log: str, max_chars: int) -> str:
    """Return at most `max_chars` of the log: its errors with the lines around them, and its end."""
    log = strip_ansi(log).strip("\n")
    if len(log) <= max_chars:
        return log
    lines = log.splitlines()
    errors = _decisive(lines, grade_lines(lines), ERRORS_IN_EXCERPT)
    return _excerpt(lines, errors, max_chars)


def reduce_log(text: str, max_chars: int) -> Reduced:
    """Return the error lines and an excerpt, in one pass. Both are empty if `text` is no log."""
    lines = strip_ansi(text).strip().splitlines()
    graded = grade_lines(lines)
    if not _is_log(lines, graded):
        return Reduced([], "", has_cause=False)
    errors = _decisive(lines, graded, ERROR_LINES)
    around = _excerpt(lines, errors, max_chars)
    around = "\n".join(map(without_prefix, around.splitlines()))
    return Reduced(list(errors.values()), around, _has_cause(graded))


def states_a_cause(log: str) -> bool:
    """Whether any line says what went wrong, and not only that something did."""
    return _has_cause(grade_lines(strip_ansi(log).splitlines()))


def looks_like_log(text: str) -> bool:
    """Whether a tool wrote this, and not a person asking or describing."""
    lines = strip_ansi(text).strip().splitlines()
    return _is_log(lines, grade_lines(lines))


def _has_cause(graded: Iterable[Graded]) -> bool:
    return any(line.grade in (CAUSE, RELAYED) for line in graded)


def _is_log(lines: Sequence[str], graded: Iterable[Graded]) -> bool:
    grades = {line.grade for line in graded}
    if grades & {CAUSE, RELAYED, WRAPPER}:
        return True
    if SUMMARY in grades and len(lines) > 1:
        return True
    # Dozens of lines are a log even if no rule knows the tool, and its complaint may be anywhere.
    return bool(grades & {COMPLAINT, ENDING}) and len(lines) > LONG_LOG_LINES


def _decisive(lines: Sequence[str], graded: Iterable[Graded], limit: int) -> dict[int, str]:
    """Return the decisive lines by number. Weaker grades stand in only where no cause is stated."""
    by_grade = _distinct_by_grade(graded)
    if by_grade[CAUSE]:
        found = _causes_first(by_grade, limit)
    else:
        found = _without_a_cause(lines, by_grade, limit)
    chosen = list(dict.fromkeys(found))[:limit]
    return {line.number: line.text for line in chosen}


def _distinct_by_grade(graded: Iterable[Graded]) -> dict[str, list[Graded]]:
    by_grade: dict[str, list[Graded]] = defaultdict(list)
    seen = set()
    for line in graded:
        if line.text not in seen:
            seen.add(line.text)
            by_grade[line.grade].append(line)
    return by_grade


def _causes_first(by_grade: dict[str, list[Graded]], limit: int) -> list[Graded]:
    """Return the causes and what explains them, most decisive first. A line may come twice."""
    causes = by_grade[CAUSE]
    details = by_grade[DETAIL]
    first = causes[0]

    # Fifty errors of one kind must not crowd out the one of another kind.
    first_of_kind: dict[str, Graded] = {}
    for line in causes[:CAUSES_COMPARED]:
        first_of_kind.setdefault(shape(line.text), line)
    max_kinds = max(1, limit - DETAILS_OF_FIRST_CAUSE)
    found = list(first_of_kind.values())[:max_kinds]

    near_first = [line for line in details if line.number - first.number <= DETAIL_REACH]
    found += near_first[:DETAILS_OF_FIRST_CAUSE]
    if is_bare(first.text):  # then the test's name is all that tells this failure from another
        failed_tests = [line for line in by_grade[SUMMARY] if names_a_test(line.text)]
        found += failed_tests[:1]
    return found + causes[:limit] + details[:limit]


def _without_a_cause(
    lines: Sequence[str], by_grade: dict[str, list[Graded]], limit: int
) -> list[Graded]:
    """Return the lines that come nearest to a cause. Those of wrappers come last."""
    if by_grade[RELAYED]:
        first, *others = by_grade[RELAYED][:limit]
        return [first, *by_grade[DETAIL][:DETAILS_OF_FIRST_CAUSE], *others]
    endings = by_grade[WRAPPER] or by_grade[ENDING]
    found = _just_above_an_ending(lines, by_grade) + by_grade[COMPLAINT] + by_grade[SUMMARY]
    if not found and not by_grade[WRAPPER]:
        return endings[:1] + _last_lines_first(lines, limit)
    return found[:limit] + endings[:limit]


def _just_above_an_ending(lines: Sequence[str], by_grade: dict[str, list[Graded]]) -> list[Graded]:
    """Return the complaints there, or else the last line if it reads as a message."""
    ends = sorted(line.number for line in by_grade[WRAPPER] + by_grade[ENDING])
    reached = {end - lines_up for end in ends for lines_up in range(1, ENDING_REACH + 1)}
    near = [line for line in by_grade[COMPLAINT] if line.number in reached]
    if near or not ends or ends[0] == 0:
        return near
    text = _own_text(lines[ends[0] - 1])
    is_message = _MESSAGE.match(text) and not is_wrapper(text)
    return [Graded(UNGRADED, ends[0] - 1, text)] if is_message else []


def _last_lines_first(lines: Sequence[str], limit: int) -> list[Graded]:
    numbers = [number for number, line in enumerate(lines) if line.strip()][-limit:]
    return [Graded(UNGRADED, number, _own_text(lines[number])) for number in reversed(numbers)]


def _own_text(line: str) -> str:
    return shorten(without_prefix(line)) or shorten(line)


def _excerpt(lines: Sequence[str], errors: dict[int, str], max_chars: int) -> str:
    """Return the errors and the log's end, each grown line by line while there is room."""
    kept: dict[int, str] = {}
    chars_left = max_chars - len(_GAP)
    for number in _by_priority(errors, len(lines)):
        joins_kept = number - 1 in kept or number + 1 in kept
        is_last = number == len(lines) - 1
        if not (number in errors or joins_kept or is_last):
            continue
        text = lines[number][:MAX_LINE]
        if number in errors and len(lines[number]) > min(MAX_LINE, chars_left):
            text = errors[number]  # the same line without its indentation
        cost = len(text) + len("\n")
        if not joins_kept:
            cost += len(_GAP)
        if cost <= chars_left:
            kept[number] = text
            chars_left -= cost
    first_error = next(iter(errors.values()), "")
    shown = _with_gaps(kept) or first_error
    return shown[:max_chars]


def _by_priority(errors: dict[int, str], line_count: int) -> Iterator[int]:
    """Yield line numbers once each: the errors, then ever farther from them and from the end."""
    numbers = list(errors)
    for reach in range(1, CONTEXT_REACH + 1):
        for centre in (*errors, line_count):
            # What leads up to an error says more than what follows it.
            numbers += [centre - reach, centre + reach // 2]
    return (number for number in dict.fromkeys(numbers) if 0 <= number < line_count)


def _with_gaps(kept: dict[int, str]) -> str:
    shown = []
    for number, text in sorted(kept.items()):
        follows_gap = number > 0 and number - 1 not in kept
        shown.append(_GAP + text if follows_gap else text)
    return "\n".join(shown)
