"""The gate itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from crew.gate.checks import Bench, CheckRun
from memory_store.guards.checking import Finding
from memory_store.guards.diffs import FileChange, Line
from memory_store.notation import globs


@dataclass(frozen=True)
class Work:
    changes: Sequence[FileChange]
    earlier: Callable[[], Mapping[str, bytes | None]]  # the changed files before it, if they were
    request: str = ""  # what the person asked for


@dataclass
class Review:
    findings: list[Finding] = field(default_factory=list)
    reasons: dict[Finding, str] = field(default_factory=dict)
    elsewhere: set[Finding] = field(default_factory=set)  # whose line is right, and calls for more
    notes: list[str] = field(default_factory=list)  # on all that was left out or dropped
    rules: set[str] = field(default_factory=set)  # the ids of those that the model read
    parts: int = 0

    def records(self) -> list[dict[str, object]]:
        return [one._asdict() | {"reason": self.reasons.get(one, "")} for one in self.findings]


@dataclass(frozen=True)
class Verdict:
    guarded: list[Finding]
    checks: list[CheckRun]
    review: Review

    @property
    def findings(self) -> list[Finding]:
        """The guards' and the reviewer's, each place once."""
        by_place = {
            (one.path, one.line, one.id): one for one in self.review.findings + self.guarded
        }
        return [by_place[place] for place in sorted(by_place)]

    @property
    def failures(self) -> list[CheckRun]:
        return [check for check in self.checks if check.is_the_works_fault]


def gate(
    work: Work,
    *,
    guards: Callable[[list[Line]], list[Finding]],
    checks: Mapping[str, Sequence[str]],
    bench: Bench,
    reviewer: Callable[[Work], Review],
) -> Verdict:
    """`checks` has each command's globs. Only those that the work calls for are run."""
    guarded = guards([line for change in work.changes for line in change.added])
    files = [change.path for change in work.changes]
    due = [run for run, when in checks.items() if globs.matching(when or ["**"], files)]
    runs = bench.run(due, work.earlier) if due else []
    return Verdict(guarded, runs, reviewer(work))
