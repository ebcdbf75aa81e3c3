"""Which files were edited since an earlier record of a conversation."""

from __future__ import annotations

import os

from memory_store.git import started_git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Conversation, Record


def edited_since(conversation: Conversation, earlier: Record) -> set[str]:
    """Return what the agent's tools have edited, or else what a script has, as git shows it."""
    later = conversation.records[conversation.records.index(earlier) + 1 :]
    edits = [record for record in later if record["kind"] in ("edited", "changed")]
    return {name for edit in edits for name in edit["files"]} or _written_after(
        conversation.project, earlier["at"]
    )


def _written_after(project: str, moment: float) -> set[str]:
    names = started_git(project, "ls-files", "-z", "-m", "-o", "--exclude-standard")().split("\0")
    own = (name for name in names if not (name.startswith(".opencode/") or name.endswith(".pyc")))
    paths = {name: f"{project}/{name}" for name in own}
    return {
        name
        for name, path in paths.items()
        if os.path.isfile(path) and os.path.getmtime(path) > moment
    }
