"""The snapshot of the tree at each of a conversation's builds."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from crew.workspace.limits import require_little_untracked_data, require_project_folder
from crew.workspace.snapshots import Workspace, snapshot_store
from memory_store.errors import ReflexionError
from reflexion.hosts.hooks.conversation import Conversation

MAX_FILES = 100_000
STORE_SECONDS = 7 * 24 * 3600


def workspace_of(project: str) -> Workspace:
    return Workspace(Path(project), snapshot_store(Path(project), of_conversations=True))


def take_snapshots(conversation: Conversation, builds: list[dict[str, Any]]) -> None:
    """Record a snapshot for each of these builds that has none. The caller holds the lock."""
    builds = [build for build in builds if not conversation.about("snapshot", build["id"])]
    if not builds:
        return
    try:
        tree, flaw = _snapshot(conversation), ""
    except (ReflexionError, OSError) as error:
        tree, flaw = "", str(error)
    for build in builds:
        conversation.add("snapshot", build=build["id"], tree=tree, flaw=flaw)


def _snapshot(conversation: Conversation) -> str:
    workspace = workspace_of(conversation.project)
    project, store = workspace.project, workspace.store
    require_project_folder(project)
    with suppress(OSError):
        age = time.time() - (store / "ignored").stat().st_mtime
        if age > STORE_SECONDS and not conversation.all("snapshot"):
            shutil.rmtree(store)
    files = workspace.files()
    if len(files) > MAX_FILES:
        raise ReflexionError(f"the project has more than {MAX_FILES:,} files")
    require_little_untracked_data(workspace, files)
    return workspace.snapshot_of(files)
