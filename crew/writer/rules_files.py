"""Which instruction files a binding rule must stand in, so that each host loads it once."""

import os
from pathlib import Path

from crew.writer.markers import PAGE_SUFFIXES, sides_of
from memory_store.errors import ReflexionError
from memory_store.storage.instruction_files import (
    AGENTS,
    CLAUDE_FILES,
    OVERRIDE,
    real_path,
    text_of,
    with_imports,
)

# Signs of Codex or OpenCode, which read AGENTS.md. `.opencode/` alone only holds the lessons.
OTHER_HOSTS = (
    ".codex",
    "opencode.json*",
    ".opencode/opencode.json*",
    *(f".opencode/{folder}*/" for folder in ("plugin", "agent", "command", "skill")),
)


def rules_files(project: Path) -> list[str]:
    """Return the files that take the binding rules. Two of them may be links to one."""
    claude = tuple(name for name in CLAUDE_FILES if _is_own(project, name))
    is_imported = real_path(str(project), AGENTS) in with_imports(str(project), claude)
    has_other_host = any(any(project.glob(sign)) for sign in OTHER_HOSTS)
    names = []
    if not claude or is_imported or has_other_host or _is_own(project, AGENTS):
        names.append(AGENTS)
    if _is_own(project, OVERRIDE) and _has_own_text(project / OVERRIDE):
        names.append(OVERRIDE)
    if claude and not is_imported:
        names.append(claude[0])
    return names


def first_lines(project: Path, name: str) -> str:
    """Return what an instruction file starts with when it is created, or "".

    A host that falls back on CLAUDE.md stops doing so once there is an AGENTS.md.
    """
    others = [one for one in rules_files(project) if one in CLAUDE_FILES] if name == AGENTS else []
    if not others or not _has_own_text(project / others[0]):
        return ""
    return f"Read `{others[0]}` too. It holds this project's instructions.\n"


def _is_own(project: Path, name: str) -> bool:
    """Whether the file is there, and is no link to anything but a page of the project."""
    path = Path(real_path(str(project), name))
    is_page = path.is_relative_to(project.resolve()) and path.suffix.lower() in PAGE_SUFFIXES
    return is_page and os.path.lexists(project / name)


def _has_own_text(file: Path) -> bool:
    text = text_of(str(file))
    try:
        return bool(sides_of(text, file.name).ours.outside.strip())
    except ReflexionError:  # said when the file is read as a target
        return True
