"""A copy of the project in a temporary folder, in which its check runs as in the original."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crew.workspace.copying import ProjectCopy, temporary_folder
from crew.workspace.sandbox import Sandbox
from crew.workspace.shell import Result, command_env
from crew.workspace.snapshots import Workspace, scratch_workspace
from memory_store.project import MEMORY_DIR


class Scratch:
    """A copy of `original` in `folder`. Installed dependencies are linked, not copied."""

    def __init__(self, original: Workspace, folder: Path, sandbox: Sandbox) -> None:
        self.original = original
        self.folder = folder
        self.sandbox = sandbox
        left_out = [original.project / MEMORY_DIR, *sandbox.hidden(original)]
        self._copy = ProjectCopy(original, folder, left_out, confined=bool(sandbox.name))
        self._copy.add(original.project)

    def run(self, check: str, timeout: float) -> Result:
        command, env = self._copy.redirected(check), self._copy.environment(command_env())
        return self.sandbox.run_in_copy(self.original, command, self.folder, timeout, env)


@contextmanager
def scratch_copy(project: Path, sandbox: Sandbox) -> Iterator[Scratch]:
    """Copy the project, and delete the copy afterwards. Its commands run in the sandbox."""
    with scratch_workspace(project) as original, temporary_folder(project) as parent:
        yield Scratch(original, parent / project.name, sandbox)
