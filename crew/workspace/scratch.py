"""A copy of the project in a temporary folder, in which its check runs as in the original."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from crew.workspace.copying import ProjectCopy, temporary_folder
from crew.workspace.sandbox import Sandbox
from crew.workspace.shell import Result, command_env
from crew.workspace.snapshots import Workspace, scratch_workspace
from memory_store.files import write_atomic
from memory_store.root import MEMORY_DIR


class Scratch:
    """A copy of `original` in `folder`. Installed dependencies are linked, not copied."""

    def __init__(self, original: Workspace, folder: Path, sandbox: Sandbox) -> None:
        self.original = original
        self.folder = folder
        self.sandbox = sandbox
        left_out = [original.project / MEMORY_DIR, *sandbox.hidden(original)]
        self._copy = ProjectCopy(original, folder, left_out, confined=bool(sandbox.name))
        self._copy.add(original.project)

    def put_back(self, files: Mapping[str, bytes | None]) -> None:
        """Give these files of the copy their earlier content. None deletes one."""
        for name, content in files.items():
            path = self.folder / name
            if path.is_symlink() or path.is_dir() or path.parent.resolve() != path.parent:
                continue  # a link may lead into the project itself
            if content is None:
                path.unlink(missing_ok=True)
            else:
                write_atomic(path, content)

    def run(self, check: str, timeout: float) -> Result:
        command, env = self._copy.redirected(check), self._copy.environment(command_env())
        return self.sandbox.run_in_copy(self.original, command, self.folder, timeout, env)


@contextmanager
def scratch_copy(project: Path, sandbox: Sandbox) -> Iterator[Scratch]:
    """Copy the project, and delete the copy afterwards. Its commands run in the sandbox."""
    with scratch_workspace(project) as original, temporary_folder(project) as parent:
        yield Scratch(original, parent / project.name, sandbox)
