"""A copy of the project in which another program can work as it would in the original."""

import shutil
from contextlib import suppress
from pathlib import Path

from crew.workspace.copying import ProjectCopy, link_neighbours
from crew.workspace.shell import command_env, project_variables
from crew.workspace.snapshots import Workspace
from memory_store.git import GitError, git, git_text, join_names, split_names, top_of
from memory_store.root import LOCAL_DIR, MEMORY_DIR

# What git needs for status, diff and log, beside the objects. No hook is among it.
_GIT_STATE = ("HEAD", "config", "index", "sharedindex.*", "*refs", "reftable", "shallow", "info")


class WorkingCopy(ProjectCopy):
    """It lies among links to the project's neighbours, so that paths such as `../lib` hold.

    `holder` is an empty folder. It stands for the one that holds the project's repository.
    """

    def __init__(self, original: Workspace, holder: Path) -> None:
        project = original.project
        self._top = project
        if "" in original.repositories:
            self._top = top_of(project)
        self._holder = holder
        self._links = link_neighbours(project, self._top.parent, holder)
        for path in self._links:
            if path.name in (".git", ".gitignore", ".gitattributes"):
                self._mirrored(path).unlink()  # git needs its own files here
                if path.name != ".git" and path.is_file():
                    shutil.copy(path, self._mirrored(path))
        super().__init__(original, self._mirrored(project), [project / MEMORY_DIR], confined=False)
        self.add(project)

    @property
    def env(self) -> dict[str, str]:
        """The user's environment with their keys, in which the project's imports lead here."""
        return self.environment(command_env(keys=True) | project_variables)

    def with_original_paths(self, text: str) -> str:
        return text.replace(str(self._holder), str(self._top.parent).rstrip("/"))

    def refresh(self) -> None:
        """Bring up to date what no snapshot holds: git's own state, and the lesson files."""
        project = self.original.project
        for prefix in self.original.repositories:
            source = project / prefix if prefix else self._top
            _copy_repository(source, self._mirrored(source))
        if self._top != project:
            self._hide_neighbours_from_git()
        if (project / MEMORY_DIR).is_dir():
            memory = self.folder / MEMORY_DIR
            shutil.rmtree(memory, ignore_errors=True)
            no_logs = shutil.ignore_patterns(Path(LOCAL_DIR).name)
            with suppress(OSError):  # the brief holds the lessons that matter most
                shutil.copytree(project / MEMORY_DIR, memory, symlinks=True, ignore=no_logs)

    def _mirrored(self, path: Path) -> Path:
        return self._holder / path.relative_to(self._top.parent)

    def _hide_neighbours_from_git(self) -> None:
        """For a project below its repository's top. Git would take each link for a change."""
        top = self._mirrored(self._top)
        tracked = split_names(git(top, "ls-files", "-z"))
        others = [name for name in tracked if not (top / name).is_relative_to(self.folder)]
        with suppress(GitError):  # as in a merge with conflicts
            git(top, "update-index", "--skip-worktree", "-z", "--stdin", stdin=join_names(others))
        inside = [path for path in self._links if path.is_relative_to(self._top)]
        (top / ".git/info").mkdir(exist_ok=True)
        with (top / ".git/info/exclude").open("a", errors="surrogateescape") as excluded:
            excluded.writelines(f"\n/{path.relative_to(self._top)}" for path in inside)


def _copy_repository(source: Path, copy: Path) -> None:
    """Give the copy a git folder of its own, which borrows the original's objects."""
    target = copy / ".git"
    shutil.rmtree(target, ignore_errors=True)
    (target / "refs").mkdir(parents=True, exist_ok=True)
    shared = source / git_text(source, "rev-parse", "--git-common-dir")
    own = source / git_text(source, "rev-parse", "--git-dir")  # another one, in a linked worktree
    for folder in dict.fromkeys([shared, own]):
        for path in (path for pattern in _GIT_STATE for path in folder.glob(pattern)):
            if path.is_dir():
                shutil.copytree(path, target / path.name, dirs_exist_ok=True)
            else:
                shutil.copy2(path, target / path.name)
    (target / "objects/info").mkdir(parents=True, exist_ok=True)
    (target / "objects/info/alternates").write_bytes(bytes(shared.resolve() / "objects") + b"\n")
    config = "config", "--file", str(target / "config")
    git(copy.parent, *config, "core.bare", "false")
    with suppress(GitError):  # only a submodule has it, and it would lead back to the original
        git(copy.parent, *config, "--unset-all", "core.worktree")
