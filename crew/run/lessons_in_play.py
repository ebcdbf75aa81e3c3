"""The stored lessons during a run: which are recalled, whose guards fire, and how each fared."""

from collections import Counter
from collections.abc import Iterator

from crew.events import Event, Guarded, Judged, Recalled
from crew.execution.brief import MAX_LESSONS
from crew.learning.outcomes import LessonUse, outcome_of, record_outcome
from crew.models.prompts import quote
from crew.run.state import Run
from crew.workspace.navigate import named_in
from memory_store import Hit, Lesson
from memory_store.guards.checking import Finding, check
from memory_store.guards.diffs import added_lines

CANDIDATES = 10
STOPS_PER_GUARD = 2
FINDINGS_SHOWN = 3
MAX_LINE_CHARS = 300


class LessonsInPlay:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._given: dict[str, tuple[Lesson, int]] = {}  # with the number of builds before it
        self._stops: Counter[str] = Counter()

    def candidates(self) -> list[Hit]:
        run = self._run
        if not run.options.memory:
            return []
        files = named_in(run.brief.task, run.workspace.files())
        hits = run.memory.recall(run.brief.task, CANDIDATES, files=files, far=True)
        hits = [hit for hit in hits if hit.lesson.active]
        if run.brief.log:
            hits = self._matching_error() + hits
        strongest: dict[str, Hit] = {}
        for hit in hits:  # a match of the baseline's error comes first, and stands
            strongest.setdefault(hit.lesson.id, hit)
        kept = list(strongest.values())[:CANDIDATES]
        return sorted(kept, key=lambda hit: hit.lesson.is_from_elsewhere)  # the project's own first

    def note_given(self) -> None:
        for lesson in self._run.brief.all_lessons:
            self._given.setdefault(lesson.id, (lesson, len(self._run.builds)))

    def recall_by_error(self) -> Iterator[Event]:
        if found := [hit.lesson for hit in self._matching_error()]:
            brief = self._run.brief
            brief.give(found, self._run.project)
            new = [one for one in found if one in brief.lessons and one.id not in self._given]
            if new:
                yield Recalled("error", [lesson.summary() for lesson in new])

    def guard(self) -> list[Event]:
        """Stop an attempt that repeats a known mistake. In the end the build always decides."""
        run = self._run
        if not (run.options.guards and run.options.memory) or run.attempts_left <= 1:
            return []
        findings = [f for f in self._findings() if self._stops[f.id] < STOPS_PER_GUARD]
        if not findings:
            return []
        ids = {finding.id for finding in findings}
        fired = [lesson for lesson in run.memory.in_use() if lesson.id in ids]
        self._stops.update(lesson.id for lesson in fired)
        run.brief.give(fired, run.project)
        run.brief.log = ""
        run.brief.notes += [
            f"This line of {finding.path} breaks a rule, so rewrite it:\n"
            + quote(f"{finding.text.strip()[:MAX_LINE_CHARS]}\nRule: {finding.rule}")
            for finding in findings[:FINDINGS_SHOWN]
        ]
        return [
            Guarded([finding._asdict() for finding in findings]),
            Recalled("guard", [lesson.summary() for lesson in fired]),
        ]

    def settle(self) -> Iterator[Event]:
        """Record an outcome for each of the project's lessons that the result can be traced to."""
        run = self._run
        still_firing = {finding.id for finding in self._findings()} if self._given else set()
        for lesson, since in self._given.values():
            if lesson.origin:
                continue
            use = LessonUse(
                lesson,
                since,
                baseline_errors=run.baseline.errors if run.baseline else (),
                guard_stopped=lesson.id in self._stops,
                guard_still_fires=lesson.id in still_firing,
            )
            outcome = outcome_of(use, run.builds, green=run.green)
            if outcome and record_outcome(run.memory.store, lesson.id, outcome, run.id):
                yield Judged(lesson.id, outcome.name)

    def _matching_error(self) -> list[Hit]:
        run = self._run
        build = run.builds[-1] if run.builds else run.baseline
        if not (run.options.memory and build):
            return []
        own = {reflection.lesson for reflection in run.reflections}
        errors = "\n".join(build.errors)
        files = sorted(run.work.touched)
        hits = run.memory.recall(errors, MAX_LESSONS + len(own), files=files, far=True)
        if run.agent_is_weak:  # it follows a guess as blindly as a rule
            hits = [hit for hit in hits if hit.lesson.trusted]
        return [hit for hit in hits if hit.confident and hit.lesson.id not in own][:MAX_LESSONS]

    def _findings(self) -> list[Finding]:
        return check(self._run.memory.in_use(), added_lines(self._run.brief.diff))
