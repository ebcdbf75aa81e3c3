"""What the earlier tasks of a batch have to say to a later one, and to the person."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from crew.batch.ledger import Ledger, Progress
from memory_store import Lesson
from memory_store.config import load_config
from memory_store.errors import Unavailable
from memory_store.logs.failure import same_failure
from memory_store.sharing.fetching import fetch
from memory_store.sharing.team_copy import TeamCopy
from memory_store.sharing.team_server import TeamServer
from memory_store.storage.in_use import InUse
from memory_store.storage.store import Store

MAX_LESSONS = 10
MAX_TRAPS = 3
REFLECTIONS_COMPARED = 60  # the latest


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
    """Return a line for each failure at which several tasks halted, and that no lesson covers."""
    halts = [(task, *one) for task in ledger.tasks for one in task.reflections.items()]
    halts = halts[-REFLECTIONS_COMPARED:]
    lines = []
    for group in _alike([errors for _, _, errors in halts]):
        tasks = {halts[at][0].number for at in group}
        # The diagnosis of a task that went on to pass is the likelier one.
        _, advice, errors = halts[max(group, key=lambda at: (halts[at][0].status == "green", at))]
        if len(tasks) > 1 and not any(same_failure(one.failure, errors) for one in lessons):
            lines.append(f"{len(tasks)} tasks failed with `{errors[0]}`: {advice}")
    return lines[:MAX_TRAPS]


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
