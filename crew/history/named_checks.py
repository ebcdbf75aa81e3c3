"""The lint and test commands that a project's task runner and CI name."""

import re
from collections.abc import Iterator
from pathlib import Path

from crew.learning.commands.anatomy import head_of, purpose_of
from crew.upkeep.other_cures import proposal_of_check
from memory_store.config import read_mapping
from memory_store.errors import ReflexionError
from memory_store.logs.builds import Command
from memory_store.logs.shell_words import launched
from memory_store.storage.inbox import Proposal, Sighting
from memory_store.storage.instruction_files import text_of

MAX_CHECKS = 4
MAX_DEPTH = 5  # of a step in a workflow
TASKS = ("lint", "typecheck", "test")

# A task runner's files, how they declare a task, and the command that starts it.
_RUNNERS = [
    (("justfile", "Justfile", ".justfile"), r"^@?TASK(?: [^:=\n]*=[^:\n]*| \*\w+)*:(?!=)", "just"),
    (("mise.toml", ".mise.toml"), r"""^\[tasks\.["']?TASK["']?\]""", "mise run"),
    (("Taskfile.yml", "Taskfile.yaml"), r"^ {2,4}TASK:", "task"),
    (("Makefile",), r"^TASK\s*:(?!=)", "make"),
    (("package.json",), r'"TASK"\s*:\s*"(?!echo \\"Error)', "npm run"),
]
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm run", "yarn.lock": "yarn run", "bun.lock": "bun run"}
_CI_FILES = (".github/workflows/*.y*ml", ".gitlab-ci.yml")


def named_checks(project: Path) -> list[Proposal]:
    """Return the runner's tasks, and what CI runs beside them."""
    found: dict[str, Proposal] = {}  # by task
    runner_files = ""
    for names, declaration, start in _RUNNERS:
        for name in names:
            text = text_of(str(project / name))
            runner = _package_runner(project) if name == "package.json" else start
            for task in TASKS:
                if task not in found and re.search(declaration.replace("TASK", task), text, re.M):
                    command = f"{runner} {task}"
                    found[task] = proposal_of_check(command, [Sighting(name, command)])
                    runner_files += f"{text}\n{command}\n"
    for name, line, tool in _builds_in_ci(project):
        if tool not in runner_files:
            found.setdefault(tool, proposal_of_check(line, [Sighting(name, line)]))
    return list(found.values())[:MAX_CHECKS]


def _package_runner(project: Path) -> str:
    return next((run for name, run in _LOCK_FILES.items() if (project / name).exists()), "npm run")


def _builds_in_ci(project: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the steps that lint or test and need nothing of CI, each with its file and tool."""
    for path in sorted(path for pattern in _CI_FILES for path in project.glob(pattern)):
        for line in _steps_in(_document(path)):
            command = Command(line, str(project))
            if len(command.builds) == 1 and set("$\\|&;").isdisjoint(line):
                words = launched(command.builds[0][1])
                if purpose_of(words) in ("lint", "types", "test"):
                    yield str(path.relative_to(project)), line, " ".join(head_of(words))


def _document(path: Path) -> object:
    try:
        return read_mapping(path)
    except ReflexionError:  # its own CI says what is wrong with it
        return None


def _steps_in(node: object, depth: int = 0) -> Iterator[str]:
    """Yield the lines that run at the repository's root."""
    if not isinstance(node, dict | list) or depth > MAX_DEPTH:
        return
    if isinstance(node, dict) and "working-directory" in str([*node, node.get("defaults")]):
        return
    for name, value in node.items() if isinstance(node, dict) else enumerate(node):
        if name in ("run", "script"):
            script = value if isinstance(value, list) else [value]
            yield from (line.strip() for text in script for line in str(text).splitlines())
        else:
            yield from _steps_in(value, depth + 1)
