"""The `search` tool: matching lines in their context, within a limit."""

from typing import Any

import re2

from crew.workspace import navigate
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from memory_store.notation import globs
from memory_store.redact import redact

MAX_CONTEXT = 50
MAX_LINE_CHARS = 300
MAX_PATHS = 20
MAX_OTHER_FILES = 40


def search_files(
    workspace: Workspace, pattern: str, glob: str, context: int, max_chars: int
) -> str:
    """Return the matches as grep prints them. Files that do not fit are named, with a count."""
    files = globs.matching([glob], workspace.files())
    if not files:
        raise ReflexionError(f"No file matches the glob {glob!r}.")
    regex, remark = _compiled(pattern)
    context = min(max(context, 0), MAX_CONTEXT)
    rows = [name for name in files if regex.search(name)][:MAX_PATHS]
    chars_left = max_chars - sum(map(len, rows))
    left_out: dict[str, int] = {}
    for name, text in navigate.texts(workspace, files):
        if not regex.search(text):
            continue
        lines = redact(text).removesuffix("\n").split("\n")
        hits = [at for at, line in enumerate(lines) if regex.search(line)]
        for number, block in enumerate(_blocks(name, lines, hits, context)):
            chars_left -= len(block) + 1
            if chars_left < 0:
                left_out[name] = len(hits) - number
                break
            rows.append(block)
    found = "\n".join(filter(None, [*rows, _summary(left_out)])) or "No matches."
    return f"{remark}{found}"


def _compiled(pattern: str) -> tuple[Any, str]:
    """Return the expression, and what the agent should know about how it was read."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options), ""
    except re2.error:
        return re2.compile(re2.escape(pattern)), "[Not valid RE2, so taken as plain text.]\n"


def _blocks(name: str, lines: list[str], hits: list[int], context: int) -> list[str]:
    """Return the rows that each hit adds. No line is shown twice.

    With context, the file is named once, above its lines.
    """
    blocks: list[str] = []
    shown_to, is_hit = 0, set(hits)
    for hit in hits:
        start, end = max(hit - context, shown_to), min(hit + context + 1, len(lines))
        rows = []
        if context and not blocks:
            rows.append(f"-- {name}")
        elif context and start > shown_to:
            rows.append("--")
        for at in range(start, end):
            mark = ":" if at in is_hit else "-"
            place = f"{at + 1}" if context else f"{name}:{at + 1}"
            rows.append(f"{place}{mark} {lines[at][:MAX_LINE_CHARS]}")
        blocks.append("\n".join(rows))
        shown_to = end
    return blocks


def _summary(left_out: dict[str, int]) -> str:
    if not left_out:
        return ""
    counts = [f"{name} ({count})" for name, count in left_out.items()]
    if len(counts) > MAX_OTHER_FILES:
        counts[MAX_OTHER_FILES:] = [f"and {len(counts) - MAX_OTHER_FILES} more files"]
    return f"[More matches, not shown: {', '.join(counts)}. Narrow the search.]"
