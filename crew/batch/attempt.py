"""Takes one task through the run loop, and lands its work or parks it."""

from dataclasses import replace
from pathlib import Path
from textwrap import fill

from crew import events
from crew.batch import branch
from crew.batch.advice import Lessons, example, traps
from crew.batch.checking import new_failures
from crew.batch.ledger import INTERRUPTED, Ledger, Progress
from crew.batch.spending import SharedBudget
from crew.batch.worktree import Worktree
from crew.consent import visible
from crew.learning.persons_words import without_copies
from crew.models.choose import Models
from crew.models.prompt_text import first_few
from crew.run.deciding import with_answer
from crew.run.options import Decision, Person, RunOptions
from crew.run.setting_up import settings_for
from crew.run.state import Assignment, Earlier
from crew.runner import start_run
from crew.upkeep.past_runs import read_run
from crew.workspace.sandbox import open_sandbox
from crew.workspace.snapshots import scratch_workspace
from memory_store.git import GitError
from memory_store.redact import redact, redact_for_sharing
from memory_store.root import LOCAL_DIR

MAX_BODY_LINES = 20  # of a commit's message
BODY_WIDTH = 72


class Attempt:
    def __init__(
        self,
        ledger: Ledger,
        progress: Progress,
        worktree: Worktree,
        models: Models,
        lessons: Lessons,
    ) -> None:
        self._ledger = ledger
        self._progress = progress
        self._task = ledger.task_of(progress)
        self._worktree = worktree
        self._models = models
        self._lessons = lessons
        self._gave_up = False

    @property
    def options(self) -> RunOptions:
        check = self._worktree.copy.redirected(self._task.check)
        return replace(self._ledger.options, task=self._task.text, check=check, promote=False)

    def carry_out(self) -> None:
        ledger, progress = self._ledger, self._progress
        if not progress.commit:
            self._worktree.reset(branch.tip(ledger.plan))
            self._work()
        if not progress.commit or ledger.stop == INTERRUPTED:
            return
        with ledger.locked("landing"):
            if not self._land():
                # Nothing else lands meanwhile, so it cannot clash a second time.
                self._work()
                if progress.commit:
                    self._land()

    def _land(self) -> bool:
        """Put the work on the branch. If it clashes, leave the worktree ready for another run."""
        worktree, progress = self._worktree, self._progress
        commit, tip = progress.commit, branch.tip(self._ledger.plan)
        clash = ""
        if conflicts := worktree.rebase(commit, tip):
            clash = f"It was green, but conflicts with work that landed: {first_few(conflicts)}."
        elif worktree.head != commit:
            rebased = worktree.head
            if errors := new_failures(worktree, self.options, Path(progress.check_log)):
                clash = f"It was green, but fails on top of work that landed: {errors[0]}"
            worktree.reset(rebased)
        if clash:
            worktree.take_lessons(commit, tip)
            self._update(commit="", clash=clash)
            return False
        branch.advance(self._ledger.plan, worktree.top)
        self._update(status="green", commit=worktree.head)
        return True

    def _work(self) -> None:
        """Run the loop. Green work becomes a commit, which is on no branch yet."""
        worktree, ledger = self._worktree, self._ledger
        start, options, earlier = worktree.head, self.options, self._earlier()
        if earlier:
            asked = earlier.run.task
            task = with_answer(asked, earlier.run.needs, earlier.words) if earlier.words else asked
            options = replace(options, task=task)
        budget = SharedBudget(ledger, settings_for(worktree.project, options))
        lessons = self._lessons.now() if options.memory else []
        assignment = Assignment(
            ledger.plan.id,
            ledger.plan.checkout,
            self._task.subject,
            lessons,
            traps(ledger, lessons) if options.memory else [],
            example(ledger) if options.memory else "",
            self._progress.clash,
            self._models,
            budget,
        )
        person = Person((lambda _: True) if ledger.yes else None, self._note_decision)
        with open_sandbox(worktree.project, worktree.grants(options)) as sandbox:
            end = start_run(sandbox, options, self._note, person, earlier, assignment)
        if end.status == "green":
            self._commit(start, end, options.task)
        elif end.status == "unsolved" and not budget.is_spent:
            status = "decision" if end.needs and not self._gave_up else "unsolved"
            self._update(status=status, reason=redact(end.needs or end.reason))

    def _earlier(self) -> Earlier | None:
        """Return the task's last run, with its work if that still applies."""
        progress = self._progress
        log = Path(progress.log)
        past = read_run(log) if progress.log and log.is_dir() else None
        if not past or not (past.saved_work or progress.message):
            return None
        patch = past.saved_work
        with scratch_workspace(self._worktree.project) as workspace:
            try:
                workspace.git("apply", "--check", "--whitespace=nowarn", stdin=patch)
            except GitError:
                patch = b""
        return Earlier(past, progress.message, progress.message, patch)

    def _commit(self, start: str, end: events.Finished, task: str) -> None:
        files: list[str] = []
        if end.patch:
            with scratch_workspace(self._worktree.project) as workspace:
                files = workspace.names_in(Path(end.patch).read_bytes())
        worktree, warnings = self._worktree, list(end.warnings)
        commit = worktree.commit(start, files, self._message(files, end.message, task))
        if ignored := first_few(worktree.ignored_among(files)):
            worktree.reset(worktree.head)
            if new_failures(worktree, self.options, Path(self._progress.check_log)):
                reason = f"It passes only with {ignored}, which git ignores. Say what to do."
                self._update(status="decision", reason=reason)
                return
            warnings.append(f"Left out, since git ignores it: {ignored}")
        self._update(commit=commit, clash="", warnings=list(map(redact, warnings)))
        if not commit:
            self._update(status="green")

    def _message(self, files: list[str], agents_words: str, task: str) -> str:
        """Return the commit's message. The task is the person's words, which stay out of git."""
        number = self._progress.number
        subject = f"Task {number}: {visible(self._task.subject or first_few(files) or 'lessons')}"
        lines = redact_for_sharing(agents_words).splitlines()[:MAX_BODY_LINES]
        body = "\n".join(fill(without_copies(line, [task]), BODY_WIDTH) for line in lines)
        return f"{subject}\n\n{body}\n\n{branch.mark_of(self._ledger.plan, number)}\n"

    def _note(self, event: events.Event) -> None:
        progress = self._progress
        match event:
            case events.Started(run):
                [log] = (self._ledger.plan.checkout / LOCAL_DIR).glob(f"runs/*-{run}")
                self._update(run=run, log=str(log), message="", errors=[])
            case events.Built(number) if number:
                passed = event.ok or bool(event.known)
                errors = [] if passed else event.errors
                self._update(builds=[*progress.builds, passed], errors=errors)
                if errors and errors not in progress.failures:
                    self._update(failures=[*progress.failures, errors])
                if not event.command:
                    self._update(check_log=event.log)
            case events.Reflected() if progress.errors:
                reflection = {redact(event.heuristic): progress.errors}
                self._update(reflections=progress.reflections | reflection)
            case events.Refuted():
                dead_end = redact(event.heuristic)
                kept = {x: one for x, one in progress.reflections.items() if x != dead_end}
                self._update(reflections=kept)
            case events.Learned(lesson, rule):
                self._update(learned=progress.learned | {lesson: rule})

    def _note_decision(self, decision: Decision, _diff: str) -> str:
        self._gave_up = decision.gave_up
        return ""  # nobody is there

    def _update(self, **fields: object) -> None:
        self._ledger.update(self._progress, **fields)
