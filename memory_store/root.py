"""Which project a folder belongs to. Without pathlib, whose import every hook would pay for."""

import os

MEMORY_DIR = ".opencode/memory"


def project_root(folder: str) -> str:
    """The nearest folder at or above this one with a memory or a git checkout, else itself."""
    folder = candidate = os.path.realpath(folder)
    # A memory in the home or temporary folder must not capture every folder below it.
    shared = {os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"), os.sep}
    while not (os.path.isdir(f"{candidate}/{MEMORY_DIR}") or os.path.exists(f"{candidate}/.git")):
        candidate = os.path.dirname(candidate)
        if candidate in shared:
            return folder
    return candidate
