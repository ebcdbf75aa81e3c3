"""Where lessons are: in which project, in the user's own folder, or with a team.

Without pathlib or platformdirs, whose import every hook would pay for.
"""

import os
import sys

MEMORY_DIR = ".opencode/memory"
INBOX_FILE = f"{MEMORY_DIR}/.local/inbox.json"
LESSON_FILES = ("patterns.md", "anti_patterns.md")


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


def data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", "~/.local/share")


def personal_root() -> str:
    """Return the folder that is to the user's personal lessons what a project is to its own."""
    return f"{data_folder()}/personal"


def has_lesson_files(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{MEMORY_DIR}/{name}") for name in LESSON_FILES)


def may_have_a_team() -> bool:
    """Whether the user's settings seem to name a Chroma server. YAML takes too long to parse."""
    if os.environ.get("REFLEXION_CHROMA_URL"):
        return True
    usual = f"{_user_folder('XDG_CONFIG_HOME', '~/.config')}/config.yaml"
    try:
        with open(os.environ.get("REFLEXION_CONFIG") or usual, "rb") as config:
            settings = [line.partition(b"#")[0].lower() for line in config]
    except OSError:
        return False
    return any(b"chroma" in line and b"url" in line for line in settings)


def _user_folder(variable: str, default: str) -> str:
    """Return our folder below one of the user's. A relative one would lead into the project."""
    chosen = os.environ.get(variable, "").strip()
    if os.path.isabs(chosen):
        return f"{chosen}/reflexion"
    if sys.platform == "darwin":
        default = "~/Library/Application Support"
    return f"{os.path.expanduser(default)}/reflexion"


def _is_project(folder: str) -> bool:
    return os.path.isdir(f"{folder}/{MEMORY_DIR}") or os.path.exists(f"{folder}/.git")
