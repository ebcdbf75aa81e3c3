"""Runs commands for one project in the sandbox that was chosen."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from platformdirs import user_cache_path

from crew.workspace.caches import tool_caches
from crew.workspace.sandbox.grants import Grants
from crew.workspace.sandbox.layer import Layer
from crew.workspace.sandbox.mirror import Mirror
from crew.workspace.sandbox.overlay import Overlay
from crew.workspace.sandbox.policy import Launcher, Policy, is_in
from crew.workspace.sandbox.private import private_paths, without_secrets
from crew.workspace.secret_files import PROTECTED, holds_only_credentials
from crew.workspace.shell import Result, command_env, run_command
from crew.workspace.snapshots import Workspace
from memory_store.files import write_atomic
from memory_store.git import git_text
from memory_store.root import LOCAL_DIR

# Tools that must write their cache, by the variable that moves it.
_CACHES = (
    *("GOCACHE", "GOLANGCI_LINT_CACHE", "STATICCHECK_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR"),
    *("npm_config_cache", "YARN_CACHE_FOLDER", "CCACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"),
)


@dataclass(frozen=True)
class Kind:
    """A sandbox that this machine has."""

    name: str
    launch: Launcher
    has_overlay: bool = False


class Sandbox:
    """With no `kind`, it runs commands as they are. `folder` is its own, and empty."""

    def __init__(self, project: Path, grants: Grants, kind: Kind | None, folder: Path) -> None:
        self.project = project
        self.grants = grants
        self.name = kind.name if kind else None
        self._kind = kind
        self._folder = folder
        self._layer: Layer | None = None
        self._ignored: set[str] | None = None
        self._to_hide: list[Path] | None = None
        (folder / "tmp").mkdir()

    def run(
        self, workspace: Workspace, command: str, cwd: Path, timeout: float, log: Path | None = None
    ) -> Result:
        """Run a command in the project, of which `workspace` has just taken a snapshot."""
        if not self._kind:
            return run_command(command, cwd, timeout, log=log)
        layer = self._layer = self._layer or self._new_layer(workspace, self._kind)
        layer.prepare()
        cwd_seen = layer.root / cwd.relative_to(self.project)
        env = layer.environment(command_env())
        policy = self._policy(workspace, layer.redirected(command), cwd_seen, env)
        if isinstance(layer, Overlay):
            policy.overlays[self.project] = layer.folder
        else:
            policy.writable.append(layer.root)
        try:
            result = run_command(
                self._kind.launch(policy), cwd_seen, timeout, env=policy.env, log=log
            )
        finally:
            dropped = layer.bring_over()
        output = layer.restored(result.output).replace(f"{cwd}{os.sep}", "")
        if log and output != result.output:
            write_atomic(log, output)
        return replace(result, output=output, dropped=tuple(dropped))

    def written(self) -> set[str] | None:
        """Return the files that the latest command has changed, or None if it was not confined."""
        return self._layer.brought_over if self._layer else None

    def altered(self) -> list[str]:
        """Return those of the `written` files whose content is another now."""
        return self._layer.altered if self._layer else []

    def twin(self, workspace: Workspace) -> "Sandbox":
        """Return a sandbox with a layer of its own, so that two commands can run side by side."""
        twin = Sandbox(self.project, self.grants, self._kind, Path(mkdtemp(dir=self._folder)))
        twin._ignored = self._ignored_in(workspace)
        return twin

    def run_in_copy(
        self, original: Workspace, command: str, copy: Path, timeout: float, env: dict[str, str]
    ) -> Result:
        """Run a command that may write all of a throwaway copy, and none of the project."""
        if not self._kind:
            return run_command(command, copy, timeout, env=env)
        policy = self._policy(original, command, copy, env)
        policy.writable.append(copy)
        return run_command(self._kind.launch(policy), copy, timeout, env=policy.env)

    def hidden(self, workspace: Workspace) -> list[Path]:
        """Return the paths that no command may read, and that no copy may hold."""
        if not self._kind:
            return []
        if self._to_hide is None:
            self._to_hide = [*self._private, self.project / LOCAL_DIR, *self.grants.hidden]
            for folder in self._git_folders:
                self._to_hide += [folder / "reflexion", folder.parent / LOCAL_DIR]
            for name in self._ignored_in(workspace):
                if name.endswith(f"{LOCAL_DIR}/") or holds_only_credentials(name):
                    self._to_hide.append(self.project / name)
        # Which of them exist is asked each time: the person may log in somewhere during a run.
        return [part for path in _real(self._to_hide) for part in _around(path, self._needed)]

    def could_grant(self, path: Path) -> bool:
        """Whether commands cannot write there, and it is neither private nor the project's."""
        return not is_in(path, [*self._needed, *_real(self._private)])

    @property
    def _needed(self) -> list[Path]:
        granted = [*self.grants.writable, *self.grants.lent]
        return [self.project, *self._git_folders, self._folder, self._caches, *granted]

    def _policy(self, workspace: Workspace, command: str, cwd: Path, env: dict[str, str]) -> Policy:
        temporary = self._folder / "tmp"
        own = {name: str(self._caches / name) for name in _CACHES}
        own |= {"XDG_CACHE_HOME": str(self._caches), "TMPDIR": str(temporary), "PWD": str(cwd)}
        if not self.grants.network and (self.project / ".venv").exists():
            own["UV_NO_SYNC"] = "1"  # or any edit to pyproject.toml sends `uv run` to the network
        protected = [*self._git_folders, *_real(self._protected(workspace))]
        return Policy(
            command,
            cwd,
            without_secrets(env) | own,
            writable=[temporary, self._caches, *self.grants.writable],
            read_only=[self.project, self._folder, *protected],
            hidden=self.hidden(workspace),
            network=self.grants.network,
            overlays={},
        )

    def _new_layer(self, workspace: Workspace, kind: Kind) -> Layer:
        ignored = self._ignored_in(workspace)
        # git also lists a folder that no rule names, if all that it holds is ignored.
        holders = {str(folder) for name in ignored for folder in Path(name).parents}
        folders = {name.removesuffix("/") for name in ignored if name.endswith("/")} - holders
        folder, closed = self._folder / "layer", self._protected(workspace)
        if kind.has_overlay:
            return Overlay(workspace, folder, folders, closed)
        hidden, granted = self.hidden(workspace), self.grants.writable
        return Mirror(workspace, folder, folders, closed, hidden=hidden, granted=granted)

    def _ignored_in(self, workspace: Workspace) -> set[str]:
        """Return what git ignored before the first command."""
        if self._ignored is None:
            self._ignored = workspace.listing.ignored()
        return self._ignored

    def _protected(self, workspace: Workspace) -> list[Path]:
        """Return where in the project the protected files of each repository really are."""
        tops = {"", *workspace.repositories}
        paths = [self.project / top / name for top in tops for name in PROTECTED]
        real = [Path(os.path.realpath(path)) for path in (*paths, *self._git_folders)]
        return [path for path in real if self.project in path.parents]

    @cached_property
    def _git_folders(self) -> list[Path]:
        names = git_text(self.project, "rev-parse", "--git-dir", "--git-common-dir").splitlines()
        return _real([self.project / name for name in names])

    @cached_property
    def _private(self) -> list[Path]:
        return private_paths()

    @cached_property
    def _caches(self) -> Path:
        """The project's tool caches, which outlive a run. They link to the user's downloads."""
        folder = tool_caches(self.project)
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.touch()  # for `caches.sweep`
        for entry in user_cache_path().iterdir():
            if not entry.name.startswith("reflexion"):
                with suppress(FileExistsError):
                    os.symlink(entry, folder / entry.name)
        return folder.resolve()


def _real(paths: list[Path]) -> list[Path]:
    return sorted({path.resolve() for path in paths if os.path.exists(path)})


def _around(path: Path, needed: list[Path]) -> Iterator[Path]:
    """Yield the path, or else its parts that hold nothing needed, as when the project is in it."""
    if not any(each.is_relative_to(path) for each in needed):
        yield path
    elif path not in needed:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, needed)
