"""Snapshots of the user's tree, kept in a private git folder."""

import fcntl
import hashlib
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crew.workspace.listing import Listing, file_test, is_within
from memory_store.git import git, git_text, join_names, split_names
from memory_store.root import MEMORY_DIR, cache_folder

_AS_IS = "* -text -filter -ident -working-tree-encoding\n"


class Entry(NamedTuple):
    """A file in a snapshot."""

    mode: str
    blob: str


class Workspace:
    """A snapshot is a git tree id. Ignored files and the memory are in none of them."""

    def __init__(self, project: Path, store: Path) -> None:
        self.project = project
        self.store = store
        self.listing = Listing(project, store)
        self.repositories: list[str] = []  # as of the latest listing
        self._known: set[str] = set()  # every file that was listed, or taken into a snapshot
        if not (store / "ignored").exists():
            self._create_store()
        self._ignored = set(split_names((store / "ignored").read_bytes()))

    def _create_store(self) -> None:
        store = self.store
        store.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.git("init", "-q", "--template=")
        self.git("config", "core.compression", "1")
        self.git("config", "index.version", "4")
        (store / "project").write_bytes(bytes(self.project))
        if store == snapshot_store(self.project, of_conversations=True):
            self._borrow_objects()  # a run's store must outlast whatever happens to the repository
        (store / "info").mkdir(exist_ok=True)
        (store / "info/attributes").write_text(_AS_IS, encoding="utf-8")
        # Fixed now, or an edit to .gitignore would make a restore delete the user's .env.
        ignored = self.listing.ignored() | {f"{MEMORY_DIR}/"}
        if store.resolve().is_relative_to(self.project):
            ignored.add(f"{store.resolve().relative_to(self.project).as_posix()}/")
        (store / "ignored").write_bytes(join_names(ignored))

    def _borrow_objects(self) -> None:
        """Store nothing that the project's own repository has."""
        asked = ("--show-object-format", "--git-path", "objects")
        kind, _, objects = git_text(self.project, "rev-parse", *asked).partition("\n")
        if kind == "sha1":
            alternates = self.store / "objects/info/alternates"
            alternates.write_bytes(bytes((self.project / objects).resolve()) + b"\n")

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.project, *args, stdin=stdin, store=self.store)

    def git_on(self, snapshot: str, *args: str, stdin: bytes = b"") -> str:
        """Run git with the snapshot as its index, and return the snapshot that results."""

        def run(*args: str, stdin: bytes = b"") -> bytes:
            return git(self.project, *args, stdin=stdin, store=self.store, index=spare)

        spare = self.store / "spare-index"
        run("read-tree", snapshot)
        run(*args, stdin=stdin)
        return run("write-tree").decode().strip()

    def was_ignored(self, name: str) -> bool:
        """Whether it was ignored when the first snapshot was taken. A folder ends in a slash."""
        return name.startswith(f"{MEMORY_DIR}/") or is_within(name, self._ignored)

    def ignores(self, name: str) -> bool:
        """Whether the file is in no snapshot, so that a change to it cannot be undone."""
        if self.was_ignored(name):
            return True
        if name in self._known or not file_test(self.project)(name):
            return False
        return name not in self.files()

    def files(self) -> list[str]:
        found = self.listing.find()
        self.repositories = found.repositories
        names = {name for name in found.files if not self.was_ignored(name)}
        self._known |= names
        return sorted(names)

    def snapshot(self, also: Collection[str] = ()) -> str:
        """Take one. The files in `also` are taken although an ignore rule matches them."""
        return self.snapshot_of(self.files(), also)

    def snapshot_of(self, files: Collection[str], also: Collection[str] = ()) -> str:
        """Take one, of the `files` that were just listed."""
        listed = set(files)
        earlier = set(split_names(self.git("ls-files", "-z")))
        # A file that has only become ignored is still there, and stays in the snapshots.
        unlisted = (earlier | set(also)) - listed
        present = listed | set(filter(file_test(self.project), unlisted))
        self._known |= present
        gone = join_names(earlier - present)
        self.git("update-index", "-z", "--force-remove", "--stdin", stdin=gone)
        adding = "--add", "--remove", "--replace", "--stdin"
        self.git("update-index", "-z", *adding, stdin=join_names(present))
        return self.git("write-tree").decode().strip()

    def held(self) -> set[str]:
        """Return the files in the latest snapshot."""
        return set(split_names(self.git("ls-files", "-z")))

    def changed(self, before: str, after: str) -> list[str]:
        if before == after:
            return []
        return split_names(self.git("diff-tree", "-r", "-z", "--name-only", before, after))

    def patch(
        self, before: str, after: str, *style: str, only: Collection[str] | None = None
    ) -> bytes:
        if only is not None and not only:
            return b""
        return self.git("diff-tree", "-r", *style, before, after, "--", *sorted(only or ()))

    def diff(self, before: str, after: str, only: Collection[str] | None = None) -> str:
        return self.patch(before, after, "-p", only=only).decode("utf-8", "replace")

    def read(self, snapshot: str, name: str) -> str | None:
        """Return the file's text, or None if there is no file of that name."""
        entry = self.git("ls-tree", snapshot, "--", name)
        if entry.split()[1:2] != [b"blob"]:
            return None
        return self.git("cat-file", "blob", f"{snapshot}:{name}").decode("utf-8", "replace")

    def contents(self, snapshot: str, names: Collection[str]) -> dict[str, bytes | None]:
        """Return each file's bytes, or None for one that the snapshot lacks."""
        entries = self.entries(snapshot)
        blobs = {name: entries[name].blob for name in names if name in entries}
        return dict.fromkeys(names) | {x: self.git("cat-file", "blob", blobs[x]) for x in blobs}

    def entries(self, snapshot: str) -> dict[str, Entry]:
        found = {}
        for record in split_names(self.git("ls-tree", "-r", "-z", snapshot)):
            description, _, name = record.partition("\t")
            mode, _kind, blob = description.split()
            found[name] = Entry(mode, blob)
        return found

    def with_entries(self, snapshot: str, entries: Mapping[str, Entry | None]) -> str:
        """Return the snapshot with these files set. None takes a file out."""
        removed = Entry("0", snapshot)  # git wants an object's id, and ignores it
        records = [f"{' '.join(entry or removed)}\t{name}" for name, entry in entries.items()]
        return self.git_on(
            snapshot, "update-index", "-z", "--index-info", stdin=join_names(records)
        )

    def names_in(self, patch: bytes) -> list[str]:
        """Return the files that one of our patches changes."""
        records = split_names(self.git("apply", "--numstat", "-z", stdin=patch))
        return [record.split("\t", 2)[-1] for record in records]

    def reverse(self, patch: bytes) -> None:
        """Take a patch back out, wholly or not at all."""
        self.git("apply", "--reverse", "--whitespace=nowarn", stdin=patch)

    def forget_bytecode(self, names: Collection[str]) -> None:
        """Python would reuse it after a same-size edit within one second."""
        for path in (self.project / name for name in names if name.endswith(".py")):
            for stale in path.parent.glob("__pycache__/*.pyc"):
                if stale.name.startswith(f"{path.stem}."):
                    stale.unlink(missing_ok=True)

    def discard(self) -> None:
        shutil.rmtree(self.store, ignore_errors=True)


class UnsnappedWorkspace(Workspace):
    """Takes its snapshot only when a confined command's changes are about to replace a file."""

    def held(self) -> set[str]:
        self.snapshot()
        return super().held()

    def snapshot(self, also: Collection[str] = ()) -> str:
        with store_lock(self.store):
            return super().snapshot(also)


@contextmanager
def store_lock(store: Path) -> Iterator[None]:
    """Keep every other process and thread from the conversations' store."""
    store.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with store.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (store / "index.lock").unlink(missing_ok=True)  # of a killed process
        yield


def project_key(project: Path) -> str:
    """Return the name under which a project's state is kept outside it."""
    return hashlib.sha256(bytes(project)).hexdigest()[:16]


def snapshot_store(project: Path, *, of_conversations: bool = False) -> Path:
    """Outside the project, where no `git clean` reaches it, and no clone can put git settings.

    A run's store outlives only a killed run. The conversations' store lasts a week.
    """
    kind = "conversations" if of_conversations else "snapshots"
    return Path(cache_folder(), kind, project_key(project))


@contextmanager
def scratch_workspace(project: Path) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="reflexion-") as store:
        yield Workspace(project, Path(store))
