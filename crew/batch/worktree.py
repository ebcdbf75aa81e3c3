"""A git worktree in which one task after another starts afresh, on borrowed dependencies."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from crew.batch.ledger import Ledger, Plan
from crew.run.options import RunOptions
from crew.settings import PROMPT_FILES, SETTINGS_FILE
from crew.workspace.caches import caches_of
from crew.workspace.copying import ProjectCopy, link_neighbours, remove_folder
from crew.workspace.listing import NEVER_SOURCE
from crew.workspace.sandbox import Grants, grants_for
from crew.workspace.secret_files import holds_only_credentials, is_protected
from crew.workspace.snapshots import Workspace, snapshot_store
from memory_store.files import write_atomic
from memory_store.git import GitError, git, git_text, join_names, split_names, top_of
from memory_store.project import in_memory_dir, inside
from memory_store.root import LESSON_FILES, MEMORY_DIR, cache_folder

_AUTHOR = {"user.name": "Reflexion Crew", "user.email": "reflexion@localhost"}  # if git has none


class Worktree:
    """`top` stands for the top of the person's repository, and `project` for their project."""

    def __init__(self, plan: Plan, holder: Path) -> None:
        self.checkout = plan.checkout
        self.source, self.top, self.project = _places(plan, holder)
        link_neighbours(self.source, self.source.parent, self.top.parent)
        git(self.source, "worktree", "add", "--detach", "--no-checkout", str(self.top), plan.base)
        self._git("reset", "--quiet", "--hard", "--no-recurse-submodules")
        original = Workspace(self.source, holder / "source.git")
        self._own = Workspace(self.top, holder / "own.git")
        self.copy = ProjectCopy(original, self.top, (), confined=True)
        self._lent = list(self._borrow(original))
        self._kept = self._own.listing.ignored()

    def _borrow(self, original: Workspace) -> Iterator[Path]:
        """Link or copy what git ignores, and the submodules. Yields what is still needed there."""
        submodules = [name for name in original.listing.find().repositories if name]
        for name in sorted([*original.listing.ignored(), *submodules]):
            theirs, ours = self.source / name, self.top / name
            with suppress(OSError):
                ours.rmdir()  # git leaves an empty folder for a submodule
            if os.path.lexists(ours) or is_protected(name) or holds_only_credentials(name):
                continue
            ours.parent.mkdir(parents=True, exist_ok=True)
            self.copy.add(theirs)
            if ours.is_symlink() or ours.is_dir():
                yield theirs

    def grants(self, options: RunOptions) -> Grants:
        """Return what the user grants. Of their checkout, only what is borrowed can be read."""
        grants = grants_for(options.sandbox, options.allow_network, options.allow_write)
        return replace(grants, hidden=(self.source,), lent=tuple(self._lent))

    def variables(self) -> dict[str, str]:
        """Return those with which programs load this worktree's code, and not the checkout's."""
        paths = {name: os.environ.get(name, "") for name in ("PYTHONPATH", "NODE_PATH")}
        variables = self.copy.environment(paths)
        del variables["PWD"]
        return variables | {"PATH": self.copy.redirected(os.environ.get("PATH", os.defpath))}

    def reset(self, commit: str) -> None:
        """Hold that commit, the borrowed files, and the settings as the person has them now."""
        self._git("reset", "--quiet", "--hard", "--no-recurse-submodules", commit)
        self._git("clean", "--quiet", "--force", "-d", *(f"-e{name}/" for name in NEVER_SOURCE))
        for name in self._own.listing.ignored() - self._kept:
            if is_protected(name):
                continue  # the index of the lessons is worth keeping
            if name.endswith("/"):
                remove_folder(self.top / name)
            else:
                (self.top / name).unlink(missing_ok=True)
        for name in (SETTINGS_FILE, *PROMPT_FILES):
            if (self.checkout / name).is_file():
                write_atomic(inside(self.project, name), (self.checkout / name).read_bytes())

    def commit(self, parent: str, files: Collection[str], message: str) -> str:
        """Commit the changes to these files of the project and to the lessons, or return ""."""
        self._git("reset", "--quiet", parent)
        listing = git(
            self.project, "ls-files", "-z", "--modified", "--others", "--exclude-standard"
        )
        changed = split_names(listing)
        has_lessons = any(f"{MEMORY_DIR}/{name}" in changed for name in LESSON_FILES)
        wanted = [one for one in changed if one in files or (has_lessons and in_memory_dir(one))]
        if not wanted:
            return ""
        now_folders = {str(folder) for name in changed for folder in Path(name).parents}
        wanted = [name for name in wanted if name not in now_folders]  # --replace takes them out
        adding = "--add", "--remove", "--replace", "--stdin"
        git(self.project, "update-index", "-z", *adding, stdin=join_names(wanted))
        return self._commit_index(parent, message.encode(errors="replace"))

    def ignored_among(self, files: Collection[str]) -> list[str]:
        listing = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"
        return split_names(git(self.project, *listing, *files)) if files else []

    def rebase(self, commit: str, tip: str) -> list[str]:
        """Make HEAD the commit's change on top of `tip`, or return the files that conflict."""
        if self._git("rev-parse", f"{commit}^") == tip:
            self.reset(commit)
            return []
        self.reset(tip)
        if conflicts := self._pick(commit):
            return conflicts
        self._commit_index(tip, git(self.top, "cat-file", "commit", commit).partition(b"\n\n")[2])
        return []

    def take_lessons(self, commit: str, tip: str) -> None:
        """Hold `tip`, with the commit's changes to the lessons and to nothing else."""
        self.reset(tip)
        self._pick(commit)
        changed = git(self.top, "diff", "-z", "--name-only", "--no-renames", "--cached", tip)
        self._restore([name for name in split_names(changed) if not in_memory_dir(name)])

    @property
    def head(self) -> str:
        return self._git("rev-parse", "HEAD")

    def _pick(self, commit: str) -> list[str]:
        try:
            self._git("cherry-pick", "--no-commit", commit)
        except GitError:
            unmerged = git(self.top, "diff", "-z", "--name-only", "--diff-filter=U")
            if not (conflicts := split_names(unmerged)):
                raise
            self._restore([name for name in conflicts if in_memory_dir(name)])  # two proofs of one
            return [name for name in conflicts if not in_memory_dir(name)]
        return []

    def _restore(self, names: list[str]) -> None:
        if names:
            both = "--source=HEAD", "--staged", "--worktree"
            listed = "--pathspec-from-file=-", "--pathspec-file-nul"
            git(self.top, "restore", *both, *listed, stdin=join_names(names))

    def _commit_index(self, parent: str, message: bytes) -> str:
        unset = {key: one for key, one in _AUTHOR.items() if not git_text(self.top, "config", key)}
        author = [word for key, value in unset.items() for word in ("-c", f"{key}={value}")]
        tree = self._git("write-tree")
        commit = git(self.top, *author, "commit-tree", tree, "-p", parent, stdin=message)
        self._git("reset", "--quiet", "--soft", commit.decode().strip())
        return self.head

    def _git(self, *args: str) -> str:
        return git(self.top, *args).decode().strip()


@contextmanager
def open_worktree(ledger: Ledger) -> Iterator[Worktree]:
    """Yield a new one, and remove it afterwards. Git's own list of them is not safe to share."""
    home = _home(ledger.plan)
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    holder = Path(tempfile.mkdtemp(dir=home)).resolve()
    try:
        with ledger.locked("worktrees"):
            worktree = Worktree(ledger.plan, holder)
        yield worktree
    finally:
        with ledger.locked("worktrees"):
            _remove(ledger.plan, holder)


def remove_leftovers(plan: Plan) -> None:
    """Remove the worktrees of killed workers."""
    for holder in _home(plan).glob("*"):
        _remove(plan, holder.resolve())
    with suppress(OSError):
        _home(plan).rmdir()


def _remove(plan: Plan, holder: Path) -> None:
    source, top, project = _places(plan, holder)
    for folder in (holder, snapshot_store(project), *caches_of(project)):
        remove_folder(folder)
    git_text(source, "worktree", "remove", "--force", "--force", str(top))


def _places(plan: Plan, holder: Path) -> tuple[Path, Path, Path]:
    """Return the top of the person's checkout, that of the worktree, and the project in it."""
    source = top_of(plan.checkout)
    top = holder / "tree" / source.name
    return source, top, top / plan.checkout.relative_to(source)


def _home(plan: Plan) -> Path:
    """Beside our cache, which the sandbox hides."""
    return Path(f"{cache_folder()}-batches", plan.id)
