"""What a clone knows outside git, in one SQLite file that its worktrees share.

The hook before every shell command asks for the `stamp`, so all else is imported when needed.
"""

from __future__ import annotations

import json
import os
import time

from memory_store.errors import ReflexionError
from memory_store.migrations import json_inbox
from memory_store.root import LOCAL_DIR, STATE_FILE, state_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import Any, TypeVar

    Records = dict[str, Any]  # by key, oldest first
    Result = TypeVar("Result")

PROPOSALS = "proposal"
SILENCED = "silenced"
BUILDS = "build"  # commands that have behaved as builds
READ = "read"  # the remarks that a model has read
FINDINGS = "findings"  # how many on each rule were fixed, and how many left
SLOW_CHECKS = "slow"  # the seconds that each had at a stop, and until when it is skipped
WAIT_SECONDS = 60

_CREATE = (
    "CREATE TABLE IF NOT EXISTS records (project, kind, key, value, UNIQUE (project, kind, key))"
)
_SELECT = "SELECT key, value FROM records WHERE project = ? AND kind = ? ORDER BY rowid"
_DELETE = "DELETE FROM records WHERE project = ? AND kind = ? AND key = ?"
_UPSERT = (
    "INSERT INTO records VALUES (?, ?, ?, ?) "
    "ON CONFLICT (project, kind, key) DO UPDATE SET value = excluded.value"
)


class LocalState:
    def __init__(self, project: str | os.PathLike[str]) -> None:
        self._project = os.path.realpath(project)
        self._json_inbox = f"{self._project}/{json_inbox.FILE}"
        self._without_git = f"{self._project}/{LOCAL_DIR}/{STATE_FILE}"

    @property
    def path(self) -> str:
        """It is looked up each time, since `git init` moves it."""
        return state_place(self._project)[0]

    def stamp(self) -> str:
        """Return a text that changes whenever a record does, or "" if there is no state."""
        paths = filter(os.path.isfile, [self.path, self._without_git, self._json_inbox])
        return " ".join(f"{one.st_ino}.{one.st_mtime_ns}" for one in map(os.stat, paths))

    def read(self, kind: str) -> Records:
        """Return the project's records of one kind. It creates nothing."""
        self._take_over()
        path, name = state_place(self._project)
        return _using(path, lambda db: _records(db, name, kind)) if os.path.isfile(path) else {}

    def change(self, kind: str, edit: Callable[[Records], Result]) -> Result:
        """Save what `edit` does to the records, in one transaction. Returns what it returns."""
        self._take_over()
        return self._change(kind, edit)

    def clear(self) -> bool:
        """Delete the project's records. Returns whether another package of the clone has some."""
        path, name = state_place(self._project)

        def delete(db: Connection) -> bool:
            db.execute(_CREATE)
            db.execute("DELETE FROM records WHERE project = ?", [name])
            return bool(db.execute("SELECT 1 FROM records").fetchone())

        return os.path.isfile(path) and _using(path, delete)

    def _change(self, kind: str, edit: Callable[[Records], Result]) -> Result:
        path, name = state_place(self._project)

        def transaction(db: Connection) -> Result:
            db.execute("BEGIN IMMEDIATE")
            db.execute(_CREATE)
            before, after = _records(db, name, kind), _records(db, name, kind)
            result = edit(after)
            db.executemany(_DELETE, [(name, kind, key) for key in before.keys() - after.keys()])
            changed = [key for key in after if after[key] != before.get(key)]
            db.executemany(_UPSERT, [(name, kind, key, json.dumps(after[key])) for key in changed])
            db.commit()
            return result

        self._make_folder()
        result = _using(path, transaction)
        os.utime(path, ns=(time.time_ns(),) * 2)  # the system's own stamp may tick too slowly
        return result

    def _make_folder(self) -> None:
        from pathlib import Path

        from memory_store.project import inside, local_dir

        if self.path == self._without_git:
            local_dir(Path(self._project))
            inside(Path(self._project), self.path)  # which refuses a link that leads out
        else:
            Path(self.path).parent.mkdir(0o700, exist_ok=True)  # it holds people's words

    def _take_over(self) -> None:
        """Move in what lies elsewhere: an older inbox, and the state from before `git init`."""
        if os.path.isfile(self._json_inbox):
            self._change(PROPOSALS, self._add_json_inbox)
            self._remove(self._json_inbox)
        if self.path != self._without_git and os.path.isfile(self._without_git):
            for kind in (PROPOSALS, SILENCED, BUILDS, READ, FINDINGS):
                self._add_from_before_git(kind)
            self._remove(self._without_git)

    def _add_json_inbox(self, records: Records) -> None:
        from pathlib import Path

        from memory_store.files import read_text

        json_inbox.add_proposals(read_text(Path(self._json_inbox)), records)

    def _add_from_before_git(self, kind: str) -> None:
        earlier = _using(self._without_git, lambda db: _records(db, ".", kind))
        self._change(kind, lambda records: records.update(earlier | records))

    def _remove(self, path: str) -> None:
        from pathlib import Path

        from memory_store.project import inside

        inside(Path(self._project), path).unlink(missing_ok=True)


def _records(db: Connection, project: str, kind: str) -> Records:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchone():
        return {}  # the first writer is still at work
    return {key: json.loads(value) for key, value in db.execute(_SELECT, (project, kind))}


def _using(path: str, work: Callable[[Connection], Result]) -> Result:
    import sqlite3
    from contextlib import closing

    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS, isolation_level=None)) as db:
            return work(db)
    except sqlite3.OperationalError as error:
        raise ReflexionError(f"{path} cannot be used: {error}. It is unchanged.") from None
    except sqlite3.DatabaseError as error:
        raise ReflexionError(
            f"{path} cannot be read ({error}). Move it away to start afresh."
        ) from None
