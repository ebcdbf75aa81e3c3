"""Leaves out the errors that a build survived, by where they stand in its log."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from memory_store.logs.grades import (
    CAUSE,
    COMPLAINT,
    DETAIL,
    ENDING,
    RELAYED,
    SUMMARY,
    WRAPPER,
    Graded,
)
from memory_store.logs.tables import Lazy, Table

OUTLIVED_AFTER = 8  # lines of further output

_STEP_START = Table(
    r"\$ \S",  # the echo of Travis, GitLab or Yarn
    r"Step \d+(?:/\d+)? : ",  # Docker
    r"##\[(?:group\]Run|section\]Starting:) ",  # GitHub Actions, Azure
    r"Post job cleanup",
    # A test runner's report. Above it is whatever the tests have printed.
    r"(?:Failures:| *\d+ failing)$",  # RSpec, Mocha
    r".* <<< (?:FAILURE|ERROR)!",  # Surefire
)
_BUILDKIT_LINE = Lazy(r"(?:.{0,120} )?#(\d+) (?:(DONE \d|CACHED|CANCELED)|(ERROR)|\d+\.\d)")
# A helper such as `find` complains without these, and the script that ran it often goes on.
_SERIOUS = Lazy(r"(?i).*(?:error|exception|panic|assert|\*\*\*|\.\w+[:(]\[?\d|\+0x|\bld\b)")


def of_failed_step(lines: Sequence[str], bare: Sequence[str], graded: list[Graded]) -> list[str]:
    """Return the `bare` lines, which have no prefixes, with those of the other steps left blank."""
    finished = _finished_in_buildkit(lines)
    step_of = list(accumulate(1 if _STEP_START.match(line) else 0 for line in bare))
    grades: dict[int, set[str]] = defaultdict(set)
    for line in graded:
        if line.number not in finished:
            grades[step_of[line.number]].add(line.grade)
    failed = _last_to_fail(grades)
    return [
        line if number not in finished and failed in (None, step_of[number]) else ""
        for number, line in enumerate(bare)
    ]


def _last_to_fail(grades: dict[int, set[str]]) -> int | None:
    """Return the last step that says that it failed, and why. If none says so, any may have."""
    failed = [step for step in grades if grades[step] & {WRAPPER, ENDING, SUMMARY, RELAYED}]
    for telling in ({CAUSE, RELAYED}, {COMPLAINT}):
        if steps := [step for step in failed or grades if grades[step] & telling]:
            return steps[-1]
    return None


def _finished_in_buildkit(lines: Sequence[str]) -> set[int]:
    """BuildKit runs steps side by side, and puts the step's number before each line."""
    finished = set()
    has_passed: dict[str, bool] = {}
    for number, line in reversed(list(enumerate(lines))):
        if "#" in line and (found := _BUILDKIT_LINE.match(line)):
            step, passed, failed = found.groups()
            if passed or failed:
                has_passed[step] = bool(passed)
            if has_passed.get(step):
                finished.add(number)
    return finished


def without_outlived(bare: Sequence[str], graded: list[Graded]) -> list[Graded]:
    """Grade a cause as a complaint if the build went on after it, to fail of something else."""
    stated = [line for line in graded if line.grade in (CAUSE, RELAYED)]
    mild = {
        one.number for one in stated[:-1] if one.grade == CAUSE and not _SERIOUS.match(one.text)
    }
    stops = [one.number for one in graded if one.grade not in (COMPLAINT, DETAIL)]
    stops = [number for number in stops if number not in mild]
    # An indented line may be a part of the error, such as its stack.
    progress = list(accumulate(1 if line[:1].strip() else 0 for line in bare))

    def is_outlived(number: int) -> bool:
        stop: int = stops[bisect_right(stops, number)]
        return progress[stop] - progress[number] > OUTLIVED_AFTER

    outlived = set(filter(is_outlived, mild))
    return [line._replace(grade=COMPLAINT) if line.number in outlived else line for line in graded]
