"""Which project a folder belongs to. Without pathlib, whose import every hook would pay for."""

import os
import sys

MEMORY_DIR = ".opencode/memory"
INBOX_FILE = f"{MEMORY_DIR}/.local/inbox.json"


def project_root(folder: str) -> str:
    """Return the nearest folder at or above this one with a memory or a checkout, else itself."""
    start = os.path.realpath(folder)
    # A memory in the home or temporary folder must not capture every folder below it.
    shared = {os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"), os.sep}
    candidate = start
    while not _is_project(candidate):
        candidate = os.path.dirname(candidate)
        if candidate in shared:
            return start
    return candidate


def personal_root() -> str:
    """Return the folder that is to the user's personal lessons what a project is to its own.

    It is in their data folder. platformdirs is not asked, since it takes longer than a hook may.
    """
    default = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME", "").strip() or os.path.expanduser(default)
    return f"{data}/reflexion/personal"


def _is_project(folder: str) -> bool:
    return os.path.isdir(f"{folder}/{MEMORY_DIR}") or os.path.exists(f"{folder}/.git")
