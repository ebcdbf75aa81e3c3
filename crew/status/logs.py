"""Reads the logs of a project's runs and conversations. Each is read again only once it grows."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from crew import event_log
from crew.journal import read_events, run_folders, run_id
from crew.status.conversations import events_of, summarise_conversation
from crew.status.runs import summarise_run
from crew.status.summary import Mark, Summary
from crew.upkeep.past_runs import REJECTION
from crew.workspace.work import UNDONE_PATCH

MAX_RUNS = 500
NO_HOST = "check"  # `reflexion check` logs a failure too, which a lesson may come from
Record = dict[str, Any]
Sizes = dict[str, int]  # of conversation logs, by name


class LoggedRun(NamedTuple):
    folder: Path
    log_size: int
    summary: Summary

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()


class Logs:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._folder = project / event_log.CONVERSATIONS
        self._runs: dict[Path, LoggedRun] = {}
        self._conversations: dict[str, tuple[Sizes, Summary]] = {}
        self._parents: dict[str, str] = {}

    def run(self, folder: Path) -> LoggedRun:
        size = (folder / "events.jsonl").stat().st_size
        if folder not in self._runs or self._runs[folder].log_size != size:
            summary = summarise_run(run_id(folder), read_events(folder))
            self._runs[folder] = LoggedRun(folder, size, summary)
        return self._runs[folder]

    def runs(self, since: Path | None = None) -> list[LoggedRun]:
        """Return the latest runs, or all from this one on, oldest first."""
        folders = run_folders(self._project)
        runs = [self.run(one) for one in folders[folders.index(since) if since else -MAX_RUNS :]]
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
        for path in sorted(self._folder.glob("*.jsonl")):
            with suppress(FileNotFoundError):  # a hook may just have removed it, as too old
                sizes[path.stem] = os.path.getsize(path)
        return sizes

    def _families(self) -> dict[str, Sizes]:
        families: dict[str, Sizes] = defaultdict(dict)
        for name, size in self.sizes().items():
            if name not in self._parents:
                with suppress(OSError), open(self._folder / f"{name}.jsonl", "rb") as file:
                    if first := event_log.parsed(file.readline()):
                        self._parents[name] = first.get("parent", name)
            families[self._parents.get(name, name)][name] = size
        return families

    def _records(self, sizes: Sizes) -> dict[str, list[Record]]:
        logs = {}
        for name in sizes:
            with suppress(OSError):
                logs[name.partition("-")[2]] = event_log.read(self._folder / f"{name}.jsonl")
        return logs


def _mark(run: LoggedRun, continued: set[str]) -> Mark:
    if run.has(REJECTION):
        return "rejected"
    if run.has(UNDONE_PATCH):
        return "undone"
    return "continued" if run.summary.id in continued and run.summary.status != "green" else ""
