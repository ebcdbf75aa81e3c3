"""Carries out the tools that read and change files."""

from pathlib import Path, PurePosixPath
from typing import Any

from crew.execution.instructions import Instructions
from crew.workspace import edits, navigate
from crew.workspace.edits.quotes import numbered, replace
from crew.workspace.restoring import remove_empty_folders
from crew.workspace.searching import search_files
from crew.workspace.work import Work
from memory_store.errors import ReflexionError

PAGE_LINES = 1_000
_PATHS = ("path", "new_path")  # the arguments that name a file


class FileTools:
    def __init__(self, work: Work, instructions: Instructions, folder: str, max_chars: int) -> None:
        """`folder` is where commands run. A path that they print may start there."""
        self.work = work
        self._workspace = work.workspace
        self._instructions = instructions
        self._folder = folder
        self._max_chars = max_chars

    def use(self, tool: str, arguments: dict[str, Any]) -> str:
        """Return the result for the model, with any instructions that now apply."""
        paths = {key: self._from_root(arguments[key]) for key in _PATHS if arguments.get(key)}
        result: str = getattr(self, tool)(**arguments | paths)
        if tool == "list_files":
            return result
        return "\n\n".join([result, *self._instructions.newly_in_scope(paths.values())])

    def list_files(self, path: str = "") -> str:
        found = navigate.listing(self._workspace.files(), path)
        if not found:
            raise ReflexionError(f"There are no files under {path!r}.")
        return f"Files:\n{found}"

    def search(self, pattern: str, glob: str = "", context: int = 0) -> str:
        return search_files(self._workspace, pattern, glob, context, self._max_chars)

    def read_file(self, path: str, start_line: int = 1, end_line: int = 0) -> str:
        self.work.look()
        text = edits.view(self._existing(path))
        self.work.unread.discard(self._name(path))
        if not text:
            return f"{path} is empty."
        lines = text.removesuffix("\n").split("\n")
        first = max(start_line, 1)
        if first > len(lines):
            raise ReflexionError(f"{path} has only {len(lines)} lines.")
        last = end_line if end_line >= first else first + PAGE_LINES - 1
        page = numbered(lines[first - 1 : last], first)
        if len(page) > self._max_chars:
            page = page[: self._max_chars].rpartition("\n")[0]
        last = first + page.count("\n")
        return f"{page}\n[Lines {first} to {last} of {len(lines)}]"

    def edit_file(self, path: str, old: str, new: str, replace_all: bool = False) -> str:
        with self.work.acting([self._name(path)]):
            before = edits.view(self._existing(path))
            after = replace(before, old, new, everywhere=replace_all)
            edits.save(self._workspace, path, after)
        if replace_all:
            return f"Edited {path}. Places: {before.count(old) or 1}."
        return f"Edited {path}."

    def write_file(self, path: str, content: str) -> str:
        with self.work.acting([self._name(path)]):
            if self._name(path) in self.work.unread and self._changeable(path).exists():
                raise ReflexionError(
                    f"Someone else has changed {path}. Read it before you replace it."
                )
            edits.save_whole(self._workspace, path, content)
        return f"Wrote {path}."

    def move_file(self, path: str, new_path: str) -> str:
        source = PurePosixPath(path)
        inside = [name for name in self._workspace.files() if name.startswith(f"{source}/")]
        moves = {name: f"{new_path}/{PurePosixPath(name).relative_to(source)}" for name in inside}
        moves = moves or {path: new_path}
        for old, new in moves.items():
            self._existing(old)
            if self._changeable(new).exists():
                raise ReflexionError(f"{new} exists already. Delete it first, if it is to go.")
        places = {self._changeable(old): self._changeable(new) for old, new in moves.items()}
        with self.work.acting([self._name(name) for move in moves.items() for name in move]):
            for old_place, new_place in places.items():
                new_place.parent.mkdir(parents=True, exist_ok=True)
                old_place.rename(new_place)
                self._tidy_after(old_place)
        return f"Moved {path} to {new_path}."

    def delete_file(self, path: str) -> str:
        self._existing(path)
        place = self._changeable(path)
        with self.work.acting([self._name(path)]):
            place.unlink()
            self._tidy_after(place)
        return f"Deleted {path}."

    def _from_root(self, path: str) -> str:
        """Return the path from the project's root, also if it was given from the folder."""
        project = self._workspace.project
        if not self._folder or (project / path).exists() or path.startswith(f"{self._folder}/"):
            return path
        below = project / self._folder / path
        if below.parent.exists() or not (project / path).parent.exists():
            return str(PurePosixPath(self._folder, path))
        return path

    def _name(self, path: str) -> str:
        return edits.resolve(self._workspace, path).relative_to(self._workspace.project).as_posix()

    def _existing(self, path: str) -> Path:
        place = edits.readable(self._workspace, path)
        if not place.exists():
            raise ReflexionError(f"There is no file {path}. Find it with search or list_files.")
        return place

    def _changeable(self, path: str) -> Path:
        """Return the place of a file that may be moved or deleted."""
        if (self._workspace.project / path).is_symlink():
            raise ReflexionError(f"{path} is a link. Use a command to move or delete it.")
        return edits.changeable(self._workspace, path)

    def _tidy_after(self, removed: Path) -> None:
        project = self._workspace.project
        remove_empty_folders(project, removed.relative_to(project).as_posix())
