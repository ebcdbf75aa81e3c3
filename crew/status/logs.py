"""Reads the logs of a project's runs and conversations. Each is read again only once it grows.

Conversations are those of all the clone's checkouts, since an agent can move between them.
"""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

from crew import event_log
from crew.journal import read_events, run_folders, run_id
from crew.status.conversations import events_of, seconds_of, summarise_conversation
from crew.status.runs import summarise_run
from crew.status.summary import Mark, Summary
from crew.upkeep.past_runs import REJECTION
from crew.workspace.work import UNDONE_PATCH
from memory_store.storage.worktrees import checkouts

MAX_RUNS = 500
NO_HOST = "check"  # `reflexion check` logs a failure too, which a lesson may come from
Record = dict[str, Any]
Sizes = dict[Path, int]  # of conversation logs


class LoggedRun(NamedTuple):
    folder: Path
    log_size: int
    summary: Summary

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()


class Logs:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._runs: dict[Path, LoggedRun] = {}
        self._conversations: dict[str, tuple[Sizes, Summary]] = {}
        self._parents: dict[Path, str] = {}

    def run(self, folder: Path) -> LoggedRun:
        size = (folder / "events.jsonl").stat().st_size
        if folder not in self._runs or self._runs[folder].log_size != size:
            summary = summarise_run(run_id(folder), read_events(folder))
            self._runs[folder] = LoggedRun(folder, size, summary)
        return self._runs[folder]

    def runs(self, since: Path | None = None) -> list[LoggedRun]:
        """Return the latest runs, or all from this one on, oldest first."""
        folders = run_folders(self._project)
        return self._marked(folders[folders.index(since) if since else -MAX_RUNS :])

    def runs_of_clone(self) -> list[LoggedRun]:
        folders = [folder for one in checkouts(self._project) for folder in run_folders(one)]
        return self._marked(sorted(folders, key=lambda folder: folder.name)[-MAX_RUNS:])

    def _marked(self, folders: list[Path]) -> list[LoggedRun]:
        runs = [self.run(folder) for folder in folders]
        continued = {run.summary.continues for run in runs}
        return [
            run._replace(summary=replace(run.summary, mark=_mark(run, continued))) for run in runs
        ]

    def conversations(self) -> list[Summary]:
        """Return them oldest first. A subagent is a part of its parent's."""
        for name, sizes in (families := self._families()).items():
            if name not in self._conversations or self._conversations[name][0] != sizes:
                host, _, id = name.partition("-")
                summary = summarise_conversation(id, host, self._records(sizes))
                summary.worked = summary.worked and host != NO_HOST
                self._conversations[name] = (sizes, summary)
        return sorted((self._conversations[name][1] for name in families), key=lambda one: one.at)

    def events(self, talk: Summary) -> list[Record]:
        sizes, _ = self._conversations[f"{talk.host}-{talk.id}"]
        return events_of(self._records(sizes), talk.id)

    def sizes(self) -> Sizes:
        sizes = {}
        for checkout in checkouts(self._project):
            for path in sorted(checkout.glob(f"{event_log.CONVERSATIONS}/*.jsonl")):
                with suppress(FileNotFoundError):  # a hook may just have removed it, as too old
                    sizes[path] = os.path.getsize(path)
        return sizes

    def _families(self) -> dict[str, Sizes]:
        families: dict[str, Sizes] = defaultdict(dict)
        for path, size in self.sizes().items():
            if path not in self._parents:
                with suppress(OSError), path.open("rb") as file:
                    if first := event_log.parsed(file.readline()):
                        self._parents[path] = first.get("parent", path.stem)
            families[self._parents.get(path, path.stem)][path] = size
        return families

    def _records(self, sizes: Sizes) -> dict[str, list[Record]]:
        logs: dict[str, list[Record]] = {}
        for path in sizes:
            id = path.stem.partition("-")[2]
            with suppress(OSError):
                logs[id] = list(merge(logs.get(id, []), event_log.read(path), key=seconds_of))
        return logs


def _mark(run: LoggedRun, continued: set[str]) -> Mark:
    if run.has(REJECTION):
        return "rejected"
    if run.has(UNDONE_PATCH):
        return "undone"
    return "continued" if run.summary.id in continued and run.summary.status != "green" else ""
