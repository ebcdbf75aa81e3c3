"""A fix as its proof holds it: the agent's lines, and nothing that a person has not committed."""

import re
from collections.abc import Sequence

from crew.learning.episodes import Build
from crew.workspace.snapshots import Workspace
from memory_store.git import git_text

_HUNK_HEADING = re.compile(r"(?m)^(@@ [^@\n]* @@) .*")  # git repeats a line from further up


def shareable_diff(
    workspace: Workspace, red: Build, green: Build, files: Sequence[str], without_agent: str
) -> str:
    """Return the diff of these files. One loses its context if that shows uncommitted work."""
    parts = []
    for name in files:
        committed = _lines(git_text(workspace.project, "show", f"HEAD:./{name}"))
        private = _lines(workspace.read(without_agent, name) or "") - committed
        if private and workspace.read(green.tree, name) is None:
            continue  # its removal would spell it out
        diff = workspace.diff(red.tree, green.tree, [name])
        if private & _lines("\n".join(row for row in diff.split("\n") if row.startswith(" "))):
            patch = workspace.patch(red.tree, green.tree, "-p", "--unified=0", only=[name])
            diff = patch.decode("utf-8", "replace")
        parts.append(_HUNK_HEADING.sub(r"\1", diff) if private else diff)
    return "".join(parts)


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}
