"""Sorts the failed builds of runs and conversations into kinds, to find the repeats. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nsmallest

from crew.status.summary import FailedBuild, Summary
from memory_store.logs.failure import fingerprint, same_failure
from memory_store.logs.grades import CAUSE
from memory_store.logs.grading import grade_lines

KINDS_COMPARED = 8  # the nearest in words; to compare each with all would take minutes
_WORD = re.compile(r"[^\W\d]\w*")


@dataclass
class Failure:
    """One kind of error."""

    errors: list[str]  # as it was first met
    words: frozenset[str]  # of those lines
    met: dict[str, FailedBuild] = field(default_factory=dict)  # its first build, by the log's id


def repeated_failures(logs: Sequence[Summary]) -> list[Failure]:
    """Return the kinds that were met in several logs. Errors that only come together are one."""
    by_fingerprint: dict[str, list[Failure]] = {}
    by_lines: dict[tuple[str, ...], list[Failure]] = {}
    builds = [(build, log.id) for log in logs for build in log.failed_builds]
    builds.sort(key=lambda pair: pair[0].at)  # conversations go on side by side
    for build, id in builds:
        lines = tuple(build.errors)
        if lines not in by_lines:
            by_lines[lines] = [
                _find_or_add(errors, by_fingerprint.setdefault(fingerprint(errors), []))
                for errors in _each_error(build.errors)
            ]
        for failure in by_lines[lines]:
            failure.met.setdefault(id, build)
    by_builds: dict[tuple[object, ...], Failure] = {}
    for failure in (one for alike in by_fingerprint.values() for one in alike):
        builds_met = tuple((id, *build.errors) for id, build in failure.met.items())
        by_builds.setdefault(builds_met, failure)
    return [failure for failure in by_builds.values() if len(failure.met) > 1]


def _each_error(lines: list[str]) -> list[list[str]]:
    """Split a build's error lines by cause. Other lines, such as a test's name, go with each."""
    causes = [line.number for line in grade_lines(lines) if line.grade == CAUSE]
    rest = [line for number, line in enumerate(lines) if number not in causes]
    return [[lines[number], *rest] for number in causes] or [lines]


def _find_or_add(errors: list[str], alike: list[Failure]) -> Failure:
    # Every `assert 1 == 2` has one fingerprint, so that alone would count false repeats.
    words = frozenset(_WORD.findall("\n".join(errors)))
    for failure in nsmallest(KINDS_COMPARED, alike, key=lambda one: len(one.words ^ words)):
        if same_failure(failure.errors, errors):
            return failure
    alike.append(Failure(errors, words))
    return alike[-1]
