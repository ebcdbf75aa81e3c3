"""Which GitHub repository a project is, where its API is, and the token for that API.

A cloned project chooses its remotes. So a remote gives only the repository's name, and the user's
environment alone says which host gets the token.
"""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memory_store.environment import user_env
from memory_store.errors import ReflexionError
from memory_store.git import git_text

DEFAULT_API = "https://api.github.com"
TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
GH_TIMEOUT_SECONDS = 30

_PREFERRED_REMOTES = ("upstream", "origin")  # a fork's pull requests are reviewed upstream
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REMOTE = re.compile(  # https://host/owner/name.git, ssh://git@host:22/owner/name, host:owner/name
    r"(?:[a-z+]+://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?(?::/?|/)"
    r"(?P<name>\w[\w.-]*/(?!\.+(?:git)?/?$)[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)
# The last two are aliases from an SSH config, such as github.com-work and github-work.
_GITHUB = re.compile(r"(?i)(?:www\.|ssh\.)?github\.com|github\.com-[\w-]+|[\w-]*github[\w-]*")
_TOKEN = re.compile(r"[!-~]+")


class Repository(NamedTuple):
    api: str
    name: str  # OWNER/NAME


def repository_of(project: Path) -> Repository:
    api = _api_address()
    names = git_text(project, "remote").split()
    ordered = [*(name for name in _PREFERRED_REMOTES if name in names), *names]
    addresses = [git_text(project, "remote", "get-url", "--", name) for name in ordered]
    remotes = list(filter(None, map(_REMOTE.fullmatch, addresses)))
    if not remotes:
        raise ReflexionError(
            "--reviews needs a git remote that names a GitHub repository. "
            "Add one with `git remote add origin URL`."
        )
    if api == DEFAULT_API:
        served = [remote for remote in remotes if _GITHUB.fullmatch(remote["host"])]
    else:
        served = [remote for remote in remotes if remote["host"] == _site_of(api)] or remotes
    if not served:
        raise ReflexionError(
            f"The git remote is on {remotes[0]['host']}, and --reviews reads only GitHub. "
            "For GitHub Enterprise, set GITHUB_API_URL to the address of its API."
        )
    return Repository(api, served[0]["name"])


def _api_address() -> str:
    address = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or DEFAULT_API
    try:
        parts = urlsplit(address)
        is_private = parts.scheme == "https" or parts.hostname in _LOOPBACK
        if parts.scheme in ("http", "https") and parts.hostname and is_private:
            return address
    except ValueError:
        pass
    raise ReflexionError(f"GITHUB_API_URL must be an https address, such as {DEFAULT_API}.")


def _site_of(api: str) -> str:
    """Return the host that `gh` and git remotes name: github.com for api.github.com."""
    return (urlsplit(api).hostname or "").removeprefix("api.")


def token_for(api: str) -> str:
    """Return the user's token, or "" if they have none. A public repository needs none."""
    for variable in TOKEN_VARIABLES:
        if token := os.environ.get(variable, "").strip():
            if not _TOKEN.fullmatch(token):
                raise ReflexionError(f"{variable} holds characters that no token has. Set it anew.")
            return token
    return _logged_in_token(_site_of(api))


def _logged_in_token(site: str) -> str:
    try:
        done = subprocess.run(
            ["gh", "auth", "token", "--hostname", site],
            env=user_env(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GH_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    token = done.stdout.decode(errors="replace").strip()
    return token if not done.returncode and _TOKEN.fullmatch(token) else ""
