"""Where a batch stands: its plan, and a log that all its processes add to and read.

It lies in the user's own folder, since it names the model and the checks.
"""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal

from platformdirs import user_state_path
from pydantic import TypeAdapter

from crew import event_log
from crew.batch.tasks import Task
from crew.run.options import RunOptions
from crew.workspace.snapshots import project_key
from memory_store.files import write_atomic

Status = Literal["waiting", "working", "green", "decision", "unsolved"]
PARKED = ("decision", "unsolved")
_OPTIONS = TypeAdapter(RunOptions)


@dataclass(frozen=True)
class Plan:
    id: str
    at: float
    checkout: Path  # the person's project
    base: str  # the commit that the branch starts from
    tasks: list[Task]
    sharded: bool

    @property
    def branch(self) -> str:
        return f"reflexion-batch-{self.id}"


_PLAN = TypeAdapter(Plan)


@dataclass
class Progress:
    """Of one task. A record in the log sets some of these fields."""

    number: int
    status: Status = "waiting"
    worker: int = 0  # the id of the process that it last had
    crashed: bool = False  # such a process has died on it
    worktree: str = ""  # the project's folder in that process's
    run: str = ""  # the id of its latest run
    log: str = ""  # the folder of that run
    message: str = ""  # the person's, for its next run
    commit: str = ""  # on the branch, once it is green. Before that, work that is yet to land
    check_log: str = ""  # the file with the output of its latest check
    clash: str = ""  # why its work could not land, until it has been done again
    reason: str = ""  # why it is parked
    warnings: list[str] = field(default_factory=list)
    builds: list[bool] = field(default_factory=list)  # whether each passed, over all its runs
    errors: list[str] = field(default_factory=list)  # of its latest build
    failures: list[list[str]] = field(default_factory=list)  # the errors of each failed one
    learned: dict[str, str] = field(default_factory=dict)  # each lesson's rule, by its id
    reflections: dict[str, list[str]] = field(default_factory=dict)  # each one's error lines


@dataclass(frozen=True)
class Stop:
    """Why no further task starts."""

    reason: str
    exit_status: int = 1


INTERRUPTED = Stop("Interrupted.", 130)


class Ledger:
    """Each attribute is as of the last `refresh`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plan = _PLAN.validate_python(event_log.read(folder / "plan.json")[0])
        self.tasks = [Progress(number) for number in range(1, len(self.plan.tasks) + 1)]
        self.requests = 0
        self.tokens = 0
        self.known_cost = 0.0  # in dollars, of the calls that had a price
        self.unpriced = 0  # how many had none
        self.paused_until = 0.0  # by the provider's wish
        self.docs: list[str] | None = None  # what the writer said, unless work has landed since
        # Since the batch was last started or continued:
        self.options = RunOptions("")
        self.jobs = 1
        self.yes = False  # the agent's commands may run without a sandbox
        self.started_at = self.plan.at
        self.ended: list[Progress] = []  # in the order in which they did
        self.stop: Stop | None = None
        self.notes: list[str] = []
        self._log = folder / "events.jsonl"
        self.size = 0  # of the log, as far as it is read
        self.refresh()

    @classmethod
    def create(cls, plan: Plan) -> "Ledger":
        folder = _home(plan.checkout) / f"{plan.at:.6f}-{plan.id}"
        folder.mkdir(parents=True, mode=0o700)
        (folder / "events.jsonl").touch(0o600)
        # As ASCII, which can hold a file name that is not UTF-8.
        document = _PLAN.dump_python(plan) | {"checkout": str(plan.checkout)}
        write_atomic(folder / "plan.json", json.dumps(document))
        return cls(folder)

    def refresh(self) -> None:
        with self._log.open("rb") as log:
            log.seek(self.size)
            for line in log:
                if not line.endswith(b"\n"):
                    break  # it is being written
                self.size += len(line)
                self._apply(event_log.parsed(line) or {})

    def end_last_line(self) -> None:
        """A crash may have left half of one, which would swallow the next record."""
        with self._log.open("ab") as log:
            log.write(b"\n")

    def begin(self, options: RunOptions, jobs: int, *, yes: bool) -> None:
        self.add(begun=time.time(), options=_OPTIONS.dump_python(options), jobs=jobs, yes=yes)

    def update(self, task: Progress, **fields: object) -> None:
        self.add(task=task.number, fields=fields)

    def halt(self, stop: Stop) -> None:
        self.add(stop=stop.reason, exit_status=stop.exit_status)

    def add(self, **record: object) -> None:
        event_log.append(self._log, record)
        self.refresh()

    def having(self, *statuses: str) -> list[Progress]:
        return [task for task in self.tasks if task.status in statuses]

    def task_of(self, progress: Progress) -> Task:
        return self.plan.tasks[progress.number - 1]

    @property
    def learned(self) -> dict[str, str]:
        """Each lesson's rule by its id."""
        return {id: rule for task in self.tasks for id, rule in task.learned.items()}

    @contextmanager
    def locked(self, purpose: str, *, wait: bool = True) -> Iterator[IO[str]]:
        """Hold one of the batch's locks. Without `wait`, a taken one raises BlockingIOError."""
        with (self.folder / f"{purpose}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.refresh()
            yield lock

    def is_running(self) -> bool:
        try:
            with self.locked("running", wait=False):
                return False
        except BlockingIOError:
            return True

    def _apply(self, record: dict[str, Any]) -> None:
        match record:
            case {"task": number, "fields": fields}:
                task = self.tasks[number - 1]
                vars(task).update(fields)
                if fields.get("status") in ("green", *PARKED):
                    self.ended.append(task)
                if fields.get("status") == "green":
                    self.docs = None
            case {"tokens": tokens, "cost": cost}:
                self.requests += 1
                self.tokens += tokens
                self.known_cost += cost or 0
                self.unpriced += cost is None
            case {"paused_until": moment}:
                self.paused_until = max(self.paused_until, moment)
            case {"stop": reason, "exit_status": exit_status}:
                stop = Stop(reason, exit_status)
                self.stop = stop if stop == INTERRUPTED else self.stop or stop
            case {"note": note} if note not in self.notes:
                self.notes.append(note)
            case {"docs": messages}:
                self.docs = messages
            case {"begun": moment, "options": options, "jobs": jobs, "yes": yes}:
                self.options, self.jobs, self.yes = _OPTIONS.validate_python(options), jobs, yes
                self.started_at, self.ended, self.stop, self.notes = moment, [], None, []


def batch_folders(project: Path) -> list[Path]:
    """Oldest first. A folder's name is its batch's time and id."""
    return sorted(plan.parent for plan in _home(project).glob("*/plan.json"))


def _home(project: Path) -> Path:
    return user_state_path("reflexion") / "batches" / project_key(project)
