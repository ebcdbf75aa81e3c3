"""Puts a turn's work to the gate. A red one speaks to the agent once, and then to the person."""

import signal
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from crew.gate.checks import Bench, CheckRun
from crew.gate.verdict import Review, Verdict, Work, gate
from crew.workspace.sandbox import Sandbox, grants_for, open_sandbox
from crew.workspace.snapshots import UnsnappedWorkspace, snapshot_store
from memory_store.errors import ReflexionError
from memory_store.guards.changes import between, content_at
from memory_store.guards.checking import Finding
from memory_store.guards.diffs import FileChange, Line
from memory_store.storage.local_state import SLOW_CHECKS, LocalState
from reflexion.hosts.hooks import findings, sources, telling, wording
from reflexion.hosts.hooks.conversation import Conversation
from reflexion.hosts.hooks.turn import ABSENT, Turn, content_of

GATE_SECONDS = 570  # within the hosts' timeout
MAX_FILES_READ = 300
MAX_FINDINGS = 10
PROMPTS_REVIEWED = 3
SLOW_FOR_SECONDS = 24 * 3600  # it may have been slow only for a cold cache


class Stop:
    def __init__(
        self, conversation: Conversation, turn: Turn, duties: dict[str, Any], tree: str
    ) -> None:
        self._conversation = conversation
        self._project = Path(conversation.project)
        self._turn = turn
        self._start = turn.load()
        self._duties = duties
        self._tree = tree
        store = snapshot_store(self._project, of_conversations=True)
        self._workspace = cache(partial(UnsnappedWorkspace, self._project, store))

    def judge(self, commit: str, files: list[str], *, may_speak: bool) -> str:
        """Return what the agent is told, or "" to let it stop."""
        signal.alarm(GATE_SECONDS)
        began, conversation = time.monotonic(), self._conversation
        for note in self._duties["notes"]:
            conversation.tell_the_person_once(note)
        work = self._work(commit, files)
        verdict = self._verdict(work, may_speak=may_speak)
        findings.settle(conversation, self._start.get("findings", []), work)
        for check in verdict.checks:
            self._note(check, may_speak=may_speak)
        found = findings.records(verdict, work)[:MAX_FINDINGS]
        speaks = may_speak and bool(found or verdict.failures)
        checks = [_record(check) for check in verdict.checks]
        told = found if speaks else []
        seconds = time.monotonic() - began
        conversation.add("gate", checks=checks, seconds=seconds, spoke=speaks, findings=told)
        self._save(verdict, told, speaks=speaks)
        return self._message(verdict, found) if speaks else ""

    def _work(self, commit: str, files: list[str]) -> Work:
        @cache
        def earlier(name: str) -> bytes | None:
            stamp = self._start["stamps"].get(name)
            if not stamp:
                return content_at(self._project, commit, name)
            if stamp == ABSENT:
                return None
            copy = content_of(self._turn.copy_of(name, stamp))
            return content_of(f"{self._project}/{name}") if copy is None else copy

        changes = []
        for number, name in enumerate(files):
            now = content_of(f"{self._project}/{name}")
            if number >= MAX_FILES_READ or (now is None and (self._project / name).exists()):
                changes.append(FileChange(name, [], [], [], binary=True))
            elif now != earlier(name):
                changes.append(between(name, earlier(name), now))
        prompts = [prompt["text"] for prompt in self._conversation.all("prompt")]
        request = "\n\n".join(prompts[-PROMPTS_REVIEWED:])
        return Work(changes, lambda: {name: earlier(name) for name in files}, request)

    def _verdict(self, work: Work, *, may_speak: bool) -> Verdict:
        reviews = may_speak and self._duties["reviews"]
        reviewer = partial(findings.reviewed, self._conversation, self._workspace)
        with ExitStack() as stack:
            bench = Bench(self._workspace, partial(self._sandbox, stack), self._duties["seconds"])
            ask = partial(
                gate,
                work,
                guards=self._guards,
                bench=bench,
                reviewer=reviewer if reviews else lambda _: Review(),
            )
            try:
                return ask(checks=self._checks())
            except (ReflexionError, OSError) as error:
                why = str(error).replace("pass --no-sandbox", "put `sandbox: off` in your settings")
                self._conversation.tell_the_person_once(f"The checks did not run. {why}")
                return ask(checks={})

    def _sandbox(self, stack: ExitStack) -> Sandbox:
        return stack.enter_context(open_sandbox(self._project, grants_for()))

    def _guards(self, lines: list[Line]) -> list[Finding]:
        if not (lines and self._duties["guards"]):
            return []
        answer = sources.ask(self._conversation.project, lines=lines)
        return [Finding(**finding) for finding in answer["findings"]]

    def _checks(self) -> dict[str, list[str]]:
        """Return the checks, but for those that have passed on this tree, or are too slow."""
        checks, limit = self._duties["checks"], self._duties["seconds"]
        stopped = LocalState(self._project).read(SLOW_CHECKS) if checks else {}
        now = time.time()
        slow = [run for run, (had, until) in stopped.items() if had >= limit and until > now]
        passed = [run for run, tree in self._start.get("passed", {}).items() if tree == self._tree]
        return {run: when for run, when in checks.items() if run not in slow + passed}

    def _note(self, check: CheckRun, *, may_speak: bool) -> None:
        """Tell the person what the agent is not told."""
        if check.outcome == "was stopped":
            pause = {check.command: [self._duties["seconds"], time.time() + SLOW_FOR_SECONDS]}
            LocalState(self._project).change(SLOW_CHECKS, lambda slow: slow.update(pause))
            self._conversation.tell_the_person_once(
                f"{check.text}\nStops skip it for a day, unless you raise `stop_seconds`."
            )
        elif check.outcome == "failed before" or (check.is_the_works_fault and not may_speak):
            self._conversation.tell_the_person_once(check.text)

    def _save(self, verdict: Verdict, found: list[dict[str, Any]], *, speaks: bool) -> None:
        passed = [check.command for check in verdict.checks if check.outcome == "passed"]
        start = dict(self._start, findings=found, seen="" if speaks else self._tree)
        start["passed"] = self._start.get("passed", {}) | dict.fromkeys(passed, self._tree)
        self._turn.save(start | {"has_spoken": speaks or start.get("has_spoken")})

    def _message(self, verdict: Verdict, found: list[dict[str, Any]]) -> str:
        conversation = self._conversation
        by_id: dict[str, dict[str, Any]] = {}
        for check in (one for one in verdict.failures if one.outcome == "failed"):
            question = sources.about_failure(
                conversation.project, check.command, check.result.output
            )
            by_id |= {lesson["id"]: lesson for lesson in question.answer()["lessons"]}
        lessons = list(by_id.values())[: telling.MATCHED_LESSONS]
        text = wording.red_gate([check.text for check in verdict.failures], found, lessons)
        return telling.tell(conversation, "stop", text, [*found, *lessons])


def _record(check: CheckRun) -> dict[str, object]:
    record = {name: getattr(check, name) for name in ("command", "outcome", "lines")}
    return record | {"seconds": round(check.result.seconds, 2)}
