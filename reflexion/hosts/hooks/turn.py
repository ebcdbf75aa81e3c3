"""How the checkout stood at the person's last prompt, so that git can say what has changed since.

It is kept in the git folder, where neither a clone nor a confined command can put anything.
"""

from __future__ import annotations

import json
import os
import time

from memory_store.git import started_git
from memory_store.logs.digest import digest
from memory_store.root import MEMORY_DIR, clone_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from reflexion.hosts.hooks.conversation import Record

    State = tuple[str, dict[str, str]]  # the commit, and a stamp for each file that differs from it

MAX_COPIES = 500
MAX_COPY_BYTES = 2_000_000
KEPT_SECONDS = 7 * 24 * 3600
ABSENT = "absent"
_STATUS = (
    "status --porcelain=v2 -z -uall --branch --no-ahead-behind --no-renames --ignore-submodules ."
)
_FIELDS_BEFORE_A_NAME = {"1": 8, "u": 10, "?": 1}


class Turn:
    def __init__(self, project: str, name: str) -> None:
        self.project = project
        clone, self._below = clone_folder(project)
        self.folder = f"{clone}/turns/{name}-{digest(project)}" if clone else ""
        self._file = f"{self.folder}/turn.json"

    @property
    def has_begun(self) -> bool:
        return bool(self.folder) and os.path.isfile(self._file)

    def state(self) -> Callable[[], State]:
        """Ask git how the checkout stands. The result waits for the answer."""
        status = started_git(self.project, *_STATUS.split())
        return lambda: self._read(status())

    def begin(self, state: State) -> None:
        """Keep a copy of each file that differs from the commit: that is the person's work."""
        commit, stamps = state
        if not self.has_begun:
            os.makedirs(self.folder, exist_ok=True, mode=0o700)
            _remove_old_turns(os.path.dirname(self.folder))
        copies = {_copy_name(name, stamps[name]): name for name in list(stamps)[:MAX_COPIES]}
        present = set(os.listdir(self.folder))
        for old in present - copies.keys() - {"turn.json"}:
            os.unlink(f"{self.folder}/{old}")
        for copy in copies.keys() - present:
            if (content := content_of(f"{self.project}/{copies[copy]}")) is not None:
                with open(f"{self.folder}/{copy}", "wb") as file:
                    file.write(content)
        self.save({"at": time.time(), "commit": commit, "stamps": stamps})

    def load(self) -> Record:
        with open(self._file, encoding="ascii") as file:
            return dict(json.load(file))

    def save(self, record: Record) -> None:
        with open(draft := f"{self._file}.{os.getpid()}", "w", encoding="ascii") as file:
            json.dump(record, file)
        os.replace(draft, self._file)

    def changed(self, start: Record, now: State) -> tuple[str, list[str]]:
        """Return the commit that the work started from, and the files that it has changed."""
        commit, stamps = now
        before = start["stamps"]
        names = {name for name in {*stamps, *before} if self._stamp(name) != before.get(name)}
        if commit != start["commit"]:
            commit, committed = self._own_commits(start, commit)
            names |= {name for name in committed if name not in before}
        return commit, sorted(name for name in names if not name.startswith(f"{MEMORY_DIR}/"))

    def copy_of(self, name: str, stamp: str) -> str:
        return f"{self.folder}/{_copy_name(name, stamp)}"

    def _own_commits(self, start: Record, head: str) -> tuple[str, list[str]]:
        """What a pull or a switch brings along was committed before the prompt."""
        earlier = [f"^{start['commit']}"] if start["commit"] else []
        style = ["-z", "--format=%x01%P", "--name-only", "--relative", "--no-renames"]
        which = ["--first-parent", "--no-merges", f"--since=@{int(start['at'])}", head, *earlier]
        commits = started_git(self.project, "log", *style, *which)().split("\x01")[1:]
        names = [name.lstrip("\n") for one in commits for name in one.split("\0")[1:] if name]
        return commits[-1].partition("\0")[0] if commits else head, names

    def _read(self, status: str) -> State:
        commit, stamps = "", {}
        for row in status.split("\0"):
            if row.startswith("# branch.oid ") and "(" not in row:
                commit = row.rpartition(" ")[2]
            elif count := _FIELDS_BEFORE_A_NAME.get(row[:1]):
                name = row.split(" ", count)[-1].removeprefix(f"{self._below}/")
                if not (name.endswith(("/", ".pyc")) or name.startswith(f"{MEMORY_DIR}/")):
                    stamps[name] = self._stamp(name)
        return commit, stamps

    def _stamp(self, name: str) -> str:
        try:
            found = os.lstat(f"{self.project}/{name}")
        except OSError:
            return ABSENT
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def content_of(path: str) -> bytes | None:
    """Return a file's bytes, or None for a link, a very large file, or no file."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > MAX_COPY_BYTES:
        return None
    with open(path, "rb") as file:
        return file.read()


def _copy_name(name: str, stamp: str) -> str:
    return digest(name) + digest(stamp)


def _remove_old_turns(folder: str) -> None:
    for entry in os.scandir(folder):
        if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
            import shutil

            shutil.rmtree(entry, ignore_errors=True)
