"""The list of a batch: from a glob or from a file, and one shard of it."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from markdown_it import MarkdownIt
from pydantic import BaseModel, ConfigDict

from crew.consent import visible
from crew.runner import MAX_TASK_CHARS
from crew.settings import validated
from memory_store.config import parse_yaml, setting_name
from memory_store.errors import ReflexionError
from memory_store.git import git, head_of, split_names
from memory_store.notation.globs import expanded
from memory_store.project import in_memory_dir

MAX_TASKS = 10_000
PLACEHOLDER = "{}"
_CUT_BY_A_COMMENT = re.compile(r"""(?i)(?:- +)?task: +[^"'|> ][^#]* #\S""")  # as "Fix bug #12" is
_YAML_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Task:
    text: str
    check: str = ""  # else the batch's
    subject: str = ""  # the file that it is about, from the project's root


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    task: str
    check: str = ""


def for_each(
    project: Path, here: Path, globs: Sequence[str], text: str, check: str, package: str = ""
) -> list[Task]:
    """Return a task for each committed file that matches from `here`. Checks run in `package`."""
    if PLACEHOLDER not in text:
        raise ReflexionError("With --each, put {} in the task where the file's name goes.")
    if not all(glob.strip() for glob in globs):
        raise ReflexionError("--each is empty. Give a glob, such as 'src/**/*.py'.")
    committed = git(project, "ls-tree", "-r", "-z", "--name-only", head_of(project))
    specs = [f":(glob){one}" for glob in globs for one in expanded(glob)]
    matching = split_names(git(here, "--no-literal-pathspecs", "ls-files", "-z", "--", *specs))
    subjects = {os.path.relpath(here / name, project) for name in matching}
    tasks = []
    for subject in sorted(subjects.intersection(split_names(committed))):
        if not in_memory_dir(subject):
            name = os.path.relpath(project / subject, project / package)
            task = text.replace(PLACEHOLDER, visible(subject))
            tasks.append(Task(task, with_file(check, name), subject))
    if not tasks:
        raise ReflexionError(f"No committed file in {here} matches {' or '.join(globs)}.")
    return tasks


def with_file(command: str, name: str) -> str:
    """Return the command with the name for each {}, as one word that is no option."""
    word = f"./{name}" if name.startswith("-") else name
    filled, *pieces = command.split(PLACEHOLDER)
    for piece in pieces:
        quote = "" if shlex.quote(word) == word else _open_quote(filled)
        filled += f"{quote}{shlex.quote(word)}{quote}{piece}"
    return filled


def _open_quote(start: str) -> str:
    """Return the quotation mark that the start of a command leaves open, or ""."""
    for mark in ("", "'"):
        with suppress(ValueError):
            shlex.split(start + mark)
            return mark
    return '"'


def from_file(path: Path, text: str) -> list[Task]:
    """Read a YAML list of tasks, a Markdown list, or one task a line."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and line.split()[0].strip("#") not in ("", "---")]
    if not lines:
        raise ReflexionError(f"{path} holds no task.")
    starts_an_entry = [line.lower().split()[:2] == ["-", "task:"] for line in lines]
    if path.suffix.lower() not in _YAML_SUFFIXES and not any(starts_an_entry):
        require_within_limit(len(lines))
        items = _list_items(text) if path.suffix.lower() == ".md" else []
        return [Task(x.removeprefix("[ ] ")) for x in items or lines if x[:3].lower() != "[x]"]
    require_within_limit(sum(starts_an_entry))  # parsing a huge file would take long
    if cut := next(filter(_CUT_BY_A_COMMENT.match, lines), None):
        raise ReflexionError(f"{path}: YAML would drop all from the # on. Quote the task: {cut}")
    entries = parse_yaml(text, path)
    if not isinstance(entries, list):
        raise ReflexionError(f"{path} must hold `- task: ...` entries, each with any `check:`.")
    return [_task_of(entry, f"{path}, task {number}") for number, entry in enumerate(entries, 1)]


def _list_items(text: str) -> list[str]:
    """Return the text of each outermost item, with all that is nested in it."""
    lines = text.splitlines()
    items = []
    for token in MarkdownIt().parse("\n".join(lines)):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            item = "\n".join(lines[slice(*token.map)])
            items.append(item.partition(token.markup)[2].strip())
    return items


def _task_of(entry: object, source: str) -> Task:
    named = entry if isinstance(entry, dict) else {"task": entry}
    found = validated(_Entry, {setting_name(name): one for name, one in named.items()}, source)
    return Task(found.task, found.check)


def require_within_limit(count: int) -> None:
    if count > MAX_TASKS:
        raise ReflexionError(f"A batch takes at most {MAX_TASKS:,} tasks, and this has {count:,}.")


def ready(tasks: list[Task], shard: tuple[int, int], check: str) -> list[Task]:
    """Return the shard's tasks, each with a check. Shard (2, 3) has the 2nd, the 5th and so on."""
    if not tasks:
        raise ReflexionError("The list holds no task.")
    require_within_limit(len(tasks))
    for number, task in enumerate(tasks, 1):
        if not 0 < len(task.text.strip()) <= MAX_TASK_CHARS:
            raise ReflexionError(f"Task {number} must have 1 to {MAX_TASK_CHARS:,} characters.")
    place, shards = shard
    return [replace(task, check=task.check or check) for task in tasks[place - 1 :: shards]]
