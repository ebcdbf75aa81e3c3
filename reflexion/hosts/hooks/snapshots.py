"""The snapshot of the tree at each of a conversation's builds."""

import hashlib
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from crew.workspace.limits import require_little_untracked_data, require_project_folder
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from reflexion.hosts.hooks.conversation import Conversation

MAX_FILES = 100_000
STORE_SECONDS = 7 * 24 * 3600


def store_of(project: str) -> Path:
    """Return the folder of the project's snapshots.

    It is outside the project, since git would obey settings that a clone had put inside it.
    """
    name = hashlib.sha256(bytes(Path(project))).hexdigest()[:16]
    return user_cache_path("reflexion") / "conversations" / name


def workspace_of(project: str) -> Workspace:
    return Workspace(Path(project), store_of(project))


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
    project, store = Path(conversation.project), store_of(conversation.project)
    require_project_folder(project)
    with suppress(OSError):
        age = time.time() - (store / "ignored").stat().st_mtime
        if age > STORE_SECONDS and not conversation.all("snapshot"):
            shutil.rmtree(store)
    (store / "index.lock").unlink(missing_ok=True)  # of a killed process, since we hold the lock
    workspace = workspace_of(conversation.project)
    if len(workspace.files()) > MAX_FILES:
        raise ReflexionError(f"the project has more than {MAX_FILES:,} files")
    require_little_untracked_data(workspace)
    return workspace.snapshot()
