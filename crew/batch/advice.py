"""What the earlier tasks of a batch have to say to a later one, and to the person."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from crew.batch.ledger import Ledger, Progress
from memory_store import Lesson
from memory_store.config import load_config
from memory_store.errors import Unavailable
from memory_store.git import git_text
from memory_store.logs.failure import same_failure
from memory_store.redact import redact
from memory_store.root import MEMORY_DIR
from memory_store.sharing.fetching import fetch
from memory_store.sharing.team_copy import TeamCopy
from memory_store.sharing.team_server import TeamServer
from memory_store.storage.in_use import InUse
from memory_store.storage.store import Store

MAX_LESSONS = 10
MAX_TRAPS = 6
FAILURES_COMPARED = 60  # the latest


class Lessons:
    """Those that the batch has learned. They bear on its tasks, so no search has to find them."""

    def __init__(self, ledger: Ledger, project: Path) -> None:
        self._ledger = ledger
        self._store = Store(project)
        self._in_use = InUse(project)
        self._from_the_server: dict[str, Lesson] = {}  # in the order in which they appeared

    def now(self) -> list[Lesson]:
        here = {one.id: one for one in self._in_use.follow(self._store.lessons())}
        own = [here[id] for id in self._ledger.learned if id in here and here[id].active]
        known = {*here, *self._in_use.hidden, *(one.id for one in self._store.retired())}
        others = [one for one in self._of_other_shards() if one.id not in known]
        return [*others, *own][-MAX_LESSONS:]

    def _of_other_shards(self) -> list[Lesson]:
        """Return this project's lessons on the team's server."""
        config = load_config()
        if not (self._ledger.plan.sharded and config.chroma_url):
            return []
        with closing(TeamServer(self._store.project, config)) as team:
            try:
                fetch(team)
            except Unavailable as error:
                self._ledger.add(note=f"{error} Meanwhile the shards share no lessons.")
            found = {x.key: x.lesson for x in TeamCopy(config).entries() if x.project == team.name}
        kept = {key: one for key, one in self._from_the_server.items() if key in found}
        self._from_the_server = kept | found
        return list(self._from_the_server.values())


def traps(ledger: Ledger, lessons: Sequence[Lesson]) -> list[str]:
    """Return a line for each way in which earlier tasks' builds failed, unless a lesson covers it.

    A diagnosis is only a guess, so one is added only where several tasks have failed alike.
    """
    failed = [(task, errors) for task in ledger.tasks for errors in task.failures]
    failed = failed[-FAILURES_COMPARED:]
    lines = []
    for group in _alike([errors for _, errors in failed]):
        tasks = {failed[at][0].number for at in group}
        _, errors = failed[group[-1]]
        if any(same_failure(lesson.failure, errors) for lesson in lessons):
            continue
        line = errors[0]
        if len(tasks) > 1:
            line += f" (in {len(tasks)} tasks)"
            if advice := _diagnosis([failed[at] for at in group]):
                line += f" Unproven diagnosis: {advice}"
        lines.append(line)
    return lines[:MAX_TRAPS]


def _diagnosis(failed: Sequence[tuple[Progress, list[str]]]) -> str:
    """Return the latest reflection on these failures, if possible of a task that then passed."""
    found = [
        (task.status == "green", task.number, advice)
        for task, errors in failed
        for advice, about in task.reflections.items()
        if about == errors
    ]
    return max(found)[-1] if found else ""


def example(ledger: Ledger) -> str:
    """Return the diff of the last task that has landed, if all the tasks are of one kind."""
    landed = [
        task for task in ledger.having("green") if task.commit and ledger.task_of(task).subject
    ]
    if not landed:
        return ""
    lessons = f":(exclude){MEMORY_DIR}"
    showing = "diff-tree", "-p", "--no-commit-id", "--relative", landed[-1].commit, "--", lessons
    return redact(git_text(ledger.plan.checkout, "--no-literal-pathspecs", *showing))


def what_they_share(tasks: Sequence[Progress]) -> str:
    endings = [task.errors or [task.reason] for task in tasks]
    largest, *_ = _alike(endings)
    if len(largest) == 1:
        return "No two of them end on the same error."
    return f"{len(largest)} of them end on: {endings[largest[0]][0]}"


def _alike(failures: Sequence[list[str]]) -> list[list[int]]:
    """Return the places of the failures in groups of one kind, the largest first."""
    groups: list[list[int]] = []
    for at, errors in enumerate(failures):
        for group in groups:
            if failures[group[0]] == errors or same_failure(failures[group[0]], errors):
                group.append(at)
                break
        else:
            groups.append([at])
    return sorted(groups, key=len, reverse=True)
