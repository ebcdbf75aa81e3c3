"""The state of one run: the agent's work, its builds, and what was made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from crew.events import Answered, Edited, Event, Reflected, Refused
from crew.execution.brief import BRIEF_CHARS, Brief
from crew.execution.instructions import Instructions
from crew.execution.wrong_commands import WrongCommands
from crew.gate.checks import CheckRun
from crew.gate.verdict import Review
from crew.journal import Journal
from crew.learning.baseline_failures import Comparison
from crew.learning.episodes import Build, closing_pass, failures_in_a_row
from crew.learning.proving import Fix, find_fix
from crew.models.budget import Budget
from crew.models.choose import Models
from crew.models.roles import Roles
from crew.research.results import Trail
from crew.run.options import Person, RunOptions
from crew.run.original_tests import OriginalTests, OriginalTestsResult
from crew.settings import Settings
from crew.upkeep.past_runs import PastRun
from crew.workspace.checks import ProjectCheck
from crew.workspace.judges import mentions
from crew.workspace.sandbox import Sandbox
from crew.workspace.shell import Result
from crew.workspace.snapshots import Workspace
from crew.workspace.work import Work
from memory_store import Lesson, Memory
from memory_store.files import write_atomic
from memory_store.project import memory_dir

# What the failures of the baseline have to do with the task.
Relation = Literal["unclear", "to fix", "unrelated"]


@dataclass(frozen=True)
class Checked:
    """The latest run of the check."""

    build: Build  # which is `ok` also when its failures are known and no concern of the task
    result: Result
    comparison: Comparison | None  # with the baseline, if both failed
    tree_after: str

    @property
    def passed(self) -> bool:
        return self.result.ok

    @property
    def only_known(self) -> bool:
        """Whether it failed, and shows nothing that did not fail at the baseline."""
        return bool(self.comparison and not self.comparison.new)


@dataclass(frozen=True)
class Earlier:
    """The run that this one continues, and what the person has said to it."""

    run: PastRun
    message: str  # as the agent gets it
    words: str  # the part of it that the person wrote
    patch: bytes  # its work, if that is no longer in the tree


@dataclass(frozen=True)
class Assignment:
    """What a batch adds to the run of one of its tasks. A run by itself has an empty one."""

    batch: str = ""  # its id
    checkout: Path | None = None  # the person's, which keeps the run's log
    subject: str = ""  # the file that the task is about. It does not judge the work
    lessons: Sequence[Lesson] = ()  # that the batch has learned
    traps: Sequence[str] = ()  # what its earlier tasks ran into
    example: str = ""  # the diff of one of them
    clash: str = ""  # why the earlier run's work could not land
    models: Models | None = None  # which stay open from task to task
    budget: Budget | None = None  # which counts what the whole batch spends


@dataclass
class Reviews:
    """Where the work stands at the gate."""

    tree: str = ""  # that was last put to it
    failures: list[CheckRun] = field(default_factory=list)
    latest: Review | None = None
    trouble: str = ""  # why there is no `latest`
    broken: set[str] = field(default_factory=set)  # the rules that the agent was told to mend
    awaits_fix: bool = False


@dataclass
class Run:
    options: RunOptions
    settings: Settings
    check: ProjectCheck
    brief: Brief
    work: Work
    sandbox: Sandbox
    original_tests: OriginalTests
    instructions: Instructions
    memory: Memory
    roles: Roles
    journal: Journal
    person: Person
    commands: WrongCommands
    assignment: Assignment
    earlier: Earlier | None = None
    baseline: Build | None = None
    relation: Relation = "unclear"
    builds: list[Build] = field(default_factory=list)
    checked: Checked | None = None
    stale: bool = False  # a command may have changed what no snapshot holds, such as packages
    retested: OriginalTestsResult | None = (
        None  # of the second run, on the work as it was last finished
    )
    review: Reviews = field(default_factory=Reviews)
    halted: list[Build] = field(default_factory=list)  # those at which the agent had to halt
    diagnoses: list[tuple[Build, Reflected]] = field(default_factory=list)
    excused: int = 0  # how many of the builds lie before a diagnosis of "not my mistake"
    research: Trail = field(default_factory=Trail)
    collected: str = ""  # the snapshot at which the edits were last collected
    accepted: set[str] = field(default_factory=set)  # the allowances that the person said yes to
    stated_rules: list[str] = field(default_factory=list)  # the ids of those kept from the person
    warnings: list[str] = field(default_factory=list)  # for the summary
    asked_for_a_change: bool = False
    failed_attempts: int = 0
    green: bool = False

    @property
    def id(self) -> str:
        return self.journal.run

    @property
    def workspace(self) -> Workspace:
        return self.work.workspace

    @property
    def project(self) -> Path:
        return self.workspace.project

    @property
    def reflections(self) -> list[Reflected]:
        return [reflected for _, reflected in self.diagnoses]

    @property
    def attempts_left(self) -> int:
        return self.settings.max_attempts - self.failed_attempts

    @property
    def timeout(self) -> float:
        """The seconds that the next build may take."""
        return min(self.settings.timeout, self.roles.budget.seconds_left())

    @property
    def is_built(self) -> bool:
        """Whether the check has run on the tree as it is."""
        return bool(self.checked and self.checked.tree_after == self.work.tree and not self.stale)

    @property
    def agent_is_weak(self) -> bool:
        """Whether the one who edits can only retry, and cannot tell the person why it stops."""
        outside = self.roles.models.config.executor
        return not outside and self.roles.profile("brief").is_small

    def fix(self) -> Fix:
        """Return the change that closed the failure which was diagnosed last.

        An agent seldom repeats its own command, so another failure of the same row will do.
        """
        red, _ = self.diagnoses[-1]
        row = failures_in_a_row(self.builds[: self.builds.index(red) + 1])
        passes = (closing_pass(self.builds, one) for one in reversed(row))
        green = next(filter(None, passes), None)
        if not green:
            return Fix(
                red, [], "", "The build that failed was not run again, so nothing is proven."
            )
        return self.fix_before(green)

    def fix_before(self, green: Build) -> Fix:
        """Return what closed the failures before this pass, in files that are the agent's alone."""
        assert self.baseline
        work = self.work
        others = set(self.workspace.changed(self.baseline.tree, work.base))
        # A person may have saved a file while a command ran. Then no call of the agent's names it.
        replies = (event for event in self.journal.events if isinstance(event, Answered))
        calls = "\n".join(text for reply in replies for text in (reply.reply, *reply.calls))
        others |= {name for name in work.unsure if not mentions(calls, name)}
        own = work.touched - others
        subject = self.assignment.subject
        return find_fix(
            self.workspace, self.builds, green, own, without_agent=work.base, subject=subject
        )

    def publish_brief(self) -> None:
        text = self.brief.render(self.roles.prompts, BRIEF_CHARS)
        write_atomic(memory_dir(self.project) / "active_context.md", f"# Run {self.id}\n\n{text}\n")

    def collect_edits(self) -> list[Event]:
        """Bring the brief up to date with what the executor has done."""
        work, brief = self.work, self.brief
        work.look()
        new = self.workspace.diff(self.collected or work.base, work.tree, work.touched)
        self.collected = work.tree
        brief.attempts += 1
        brief.stuck = not new
        brief.diff = work.diff()
        brief.instructions += self.instructions.newly_in_scope(work.files())
        return [*map(Refused, brief.notes), Edited(brief.attempts, new)]

    def refuse(self, reason: str) -> Refused:
        self.brief.notes.append(reason)
        self.failed_attempts += 1
        return Refused(reason)
