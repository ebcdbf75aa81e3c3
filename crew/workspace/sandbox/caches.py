"""The tool caches of one project's confined commands. They outlive a run, so builds stay warm."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

# Tools that must write their cache, by the variable that moves it.
_WRITTEN = (
    *("GOCACHE", "GOLANGCI_LINT_CACHE", "STATICCHECK_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR"),
    *("npm_config_cache", "YARN_CACHE_FOLDER", "CCACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"),
)


def tool_caches(project: Path) -> Path:
    """Make the folder. It links to what the user's tools have downloaded, such as browsers."""
    name = hashlib.sha256(bytes(project)).hexdigest()[:16]
    folder = user_cache_path("reflexion-sandbox") / name
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    for entry in user_cache_path().iterdir():
        if not entry.name.startswith("reflexion"):
            with suppress(FileExistsError):
                os.symlink(entry, folder / entry.name)
    return folder.resolve()


def cache_variables(folder: Path) -> dict[str, str]:
    return {"XDG_CACHE_HOME": str(folder)} | {name: str(folder / name) for name in _WRITTEN}
