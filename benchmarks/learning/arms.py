"""The runs. Arms get the same tree, task, check and attempts; only memory and switches differ."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.harness import NO_MEMORY, PLAIN_RETRY, Bench, lay_out
from benchmarks.learning.suite import Project, Task
from memory_store import Memory

ATTEMPTS = ("--max-attempts", "3")
# The first task halts at its first failure. Otherwise a mistake that one retry fixes would leave
# no lesson, and the arms with memory would have nothing to differ by.
LEARNING = ("--max-attempts", "4", "--halt-after", "1")
LEARN = "learn"
MEMORY = Path(".opencode/memory")
KEPT = ("patterns.md", "anti_patterns.md", "proofs/*")


@dataclass(frozen=True)
class Arm:
    title: str
    switches: tuple[str, ...]
    lessons_from: Literal["nowhere", "this project", "other projects"]


ARMS = {
    "retry": Arm("Plain retry", PLAIN_RETRY, "nowhere"),
    "reflexion": Arm("Reflexion, no memory", NO_MEMORY, "nowhere"),
    "memory": Arm("Memory", ("--no-guards",), "this project"),
    "guards": Arm("Memory with guards", (), "this project"),
    "irrelevant": Arm("Irrelevant lessons", ("--no-guards",), "other projects"),
}


def learn(bench: Bench, project: Project) -> dict[str, str]:
    """The memory files that the project's first task left. The row keeps them, for resuming."""
    row = _run_once(bench, project, project.lesson_task, LEARN, LEARNING, {})
    return row["memory"]


def follow_up(bench: Bench, project: Project, task: Task, arm: str, suite: list[Project]) -> None:
    teachers = {
        "nowhere": [],
        "this project": [project],
        "other projects": [other for other in suite if other != project],
    }[ARMS[arm].lessons_from]
    memory: dict[str, str] = {}
    for teacher in teachers:
        # Lesson files can be joined end to end, as a union merge joins them.
        for name, text in learn(bench, teacher).items():
            memory[name] = f"{memory[name]}\n{text}" if name in memory else text
    _run_once(bench, project, task, arm, ATTEMPTS + ARMS[arm].switches, memory)


def _run_once(
    bench: Bench,
    project: Project,
    task: Task,
    arm: str,
    switches: tuple[str, ...],
    memory: dict[str, str],
) -> dict:
    key = {"model": bench.model, "project": project.name, "task": task.name, "arm": arm}
    if row := bench.results.find(**key):
        return row
    with bench.workspace(project.name) as folder:
        if row := bench.results.find(**key):  # another shard ran it while this one waited
            return row
        lay_out(folder, project.files | memory)
        label = f"{project.name}/{task.name}-{arm}"
        report = bench.run(folder, task.task, task.check, switches, label)
        row = key | _measure(project, report) | (_learned(folder) if arm == LEARN else {})
        row = _without_paths(row, folder)
        bench.results.add(row)
    return row


def _measure(project: Project, report: dict) -> dict:
    attempts = [
        {name: attempt[name] for name in ("build", "ok", "errors", "guards")}
        | {"mistake": project.made_mistake(attempt["errors"])}
        for attempt in report["attempts"]
    ]
    names = ("status", "builds", "reflections", "tokens", "recalled", "learned")
    return {name: report[name] for name in names} | {"attempts": attempts}


def _learned(folder: Path) -> dict:
    paths = sorted(path for pattern in KEPT for path in (folder / MEMORY).glob(pattern))
    with Memory(folder) as memory:
        proven = [lesson for lesson in memory.lessons() if lesson.count("proved")]
    return {
        "proved_lesson": bool(proven),
        "proved_guard": any("guard" in lesson.fields for lesson in proven),
        "memory": {p.relative_to(folder).as_posix(): p.read_text(encoding="utf-8") for p in paths},
    }


def _without_paths(row: dict, folder: Path) -> dict:
    text = json.dumps(row).replace(f"file://{folder}/", "").replace(f"{folder}/", "")
    for path, name in ((folder, "."), (sys.prefix, "PYTHON"), (sys.base_prefix, "PYTHON")):
        text = text.replace(str(path), name)
    return json.loads(text)
