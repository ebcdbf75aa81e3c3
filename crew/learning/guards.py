"""Tries the guard that a model offers: it must fire on the mistake, and on nothing else."""

import builtins
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from crew.learning.commands.forms import read_form
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from memory_store.guards.changes import file_lines, files_under
from memory_store.guards.checking import Guard, parse_guard
from memory_store.guards.diffs import Line, added_lines, removed_lines
from memory_store.lesson import Lesson, forbidden_command
from memory_store.notation import globs
from memory_store.notation.code_spans import code_spans

MIN_PATTERN_CHARS = 3
_NAME = re.compile(r"^[\w.]+\(|^\w+(?:\.\w+)+$")


def tried_guard(workspace: Workspace, diff: str, offered: str, *texts: str) -> Guard | None:
    """Return a guard in the widest scope in which the fixed project does not set it off.

    The model's pattern is tried, and then the calls and dotted names that the texts quote.
    """
    offered = offered.strip()
    patterns = [offered, _as_pattern(offered)] if len(offered) >= MIN_PATTERN_CHARS else []
    quoted = [code for text in texts for code in code_spans(text)]
    patterns += [_as_pattern(name) for code in quoted for name in _NAME.findall(code)]
    if not patterns:
        return None
    removed = removed_lines(diff)
    suffixes = {PurePosixPath(line.path).suffix for line in removed}
    names = [name for name in workspace.files() if PurePosixPath(name).suffix in suffixes]
    fixed = [*added_lines(diff), *file_lines(workspace.project, names)]
    for pattern in patterns:
        with suppress(ReflexionError):  # no pattern, or it holds a secret
            if Guard(pattern).fires(_ordinary_code()):
                continue
            for guard in _scopes(pattern, removed):
                if not guard.fires(fixed):
                    return guard
    return None


def offered_guard(project: Path, field: str) -> str:
    """Return the guard that a model offers with a rule. Raises if it would stop good work."""
    if read_form(forbidden_command(field)):
        return field
    guard = parse_guard(field)
    names = globs.matching(guard.globs, files_under(project, "."))
    ordinary = Guard(guard.pattern).fires(_ordinary_code())
    for line in (ordinary or guard.fires(file_lines(project, names)))[:1]:
        place = "ordinary code" if ordinary else f"{line.path}:{line.number}"
        raise ReflexionError(f"The guard fires on {place}. Mend that or narrow it, or give none.")
    return guard.text


def _as_pattern(code: str) -> str:
    """Return a pattern for this code, but not for a longer name that ends in it."""
    escaped = re.escape(code).replace("\\ ", " ")
    return rf"\b{escaped}" if code[0].isalnum() else escaped


def stops_ordinary_code(lesson: Lesson) -> bool:
    with suppress(ReflexionError, KeyError):  # `doctor` names a guard that cannot be read
        return bool(Guard(parse_guard(lesson.fields["guard"]).pattern).fires(_ordinary_code()))
    return False


def _ordinary_code() -> list[Line]:
    """Return keywords, and calls of core types and their methods. A young project has few yet."""
    types = [name for name, value in vars(builtins).items() if isinstance(value, type)]
    methods = [name for kind in (str, list, dict, set) for name in dir(kind)]
    rows = [f"{word} x" for word in keyword.kwlist]
    rows += [f"y = {name}(z)" for name in (*types, "len", "sum", "min", "max", "sorted")]
    rows += [f"y = x.{name}(z)" for name in methods]
    return [Line("ordinary", number, row) for number, row in enumerate(rows, 1)]


def _scopes(pattern: str, removed: list[Line]) -> Iterator[Guard]:
    """Yield guards for files of the mistake's type, from the whole project down to its folder."""
    for line in Guard(pattern).fires(removed)[:1]:
        path = PurePosixPath(line.path)
        same_type = f"*{path.suffix}" if path.suffix else path.name
        for folder in reversed(path.parents):
            guard = Guard(pattern, str(folder / "**" / same_type))
            if guard.fires([line]):
                yield guard
